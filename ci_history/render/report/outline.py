"""A report for a terminal or Markdown: the headline, the causes, and what to do."""

from ci_history.analysis.finding import Finding
from ci_history.app.report.build import Report
from ci_history.causes.vocabulary import Cause
from ci_history.queries.by import By
from ci_history.render.report import headline, tables
from ci_history.render.words import findings, notices
from ci_history.render.writers.blocks import Block, Code, Line, Outline
from ci_history.times import DAY
from ci_history.words import ago, counts

TOP_FINDINGS = 3
TOP_REPOS = 5
TOP_UNJUDGED = 1
TOP_GROUPS = 20
MOST_QUOTED_LINES = 8
_MARGIN = 3
_WORTH_DATING = 2 * DAY  # What was seen more recently is simply still happening.
_HOW_TO_MUTE = 'To mute a finding, add --ignore ID, or put id = "ID" under [[ignore]] in .github/cihist.toml.'


def outline(report: Report, *, show_all: bool, quotes_files: bool) -> Outline:
    return [
        _opening(report),
        _causes(report, show_all),
        _ranking(report, show_all),
        *_findings(report, show_all, quotes_files),
        _groups(report, show_all),
    ]


def advice_lines(finding: Finding, *, quotes_file: bool = False, indent: int = _MARGIN) -> list[Block]:
    """Says what to change, and where."""
    place = finding.place
    blocks: list[Block] = [Line("What changed:", "quiet", indent, finding.changes_url)] if finding.changes_url else []
    if place and quotes_file:
        blocks.append(Line(f"{place.path}:{place.line}{' says:' if place.setting else ''}", "quiet", indent, place.url))
        if lines := (place.setting or "").splitlines():
            lines[MOST_QUOTED_LINES:] = ["…"] if lines[MOST_QUOTED_LINES:] else []
            blocks.append(Code("\n".join(lines), indent=indent + 2))
    where = f" See {place.path}:{place.line}" if place and not quotes_file else ""
    blocks.append(Line(finding.fix + where, indent=indent))
    return [*blocks, Code(finding.yaml, indent=indent + 2)] if finding.yaml else blocks


def _opening(report: Report) -> list[Block]:
    sentences = headline.shares(report), headline.hidden_timeouts(report), headline.time_lost(report)
    change = headline.comparison(report)
    return [
        *notices.notices(report),
        *(Line(sentence, "headline") for sentence in sentences if sentence),
        *([change] if change else []),
        Line(notices.context(report), "quiet"),
    ]


def _causes(report: Report, show_all: bool) -> list[Block]:
    totals = report.figures.totals
    blocks: list[Block] = [table] if (table := tables.cause_table(report)) else []
    outside = headline.left_out(totals) if show_all else counts({"still running": totals.running})
    return [*blocks, Line(f"Not counted: {outside}.", "quiet")] if outside and totals.attempts else blocks


def _ranking(report: Report, show_all: bool) -> list[Block]:
    """A breakdown that was asked for takes its place."""
    troubled = [repo for repo in report.ranking if repo.avoidable_attempts or repo.active_findings]
    if not report.has_several_repos or report.figures.by or not troubled:
        return []
    shown = troubled if show_all else troubled[:TOP_REPOS]
    more = [Line(f"--all shows {len(troubled) - len(shown):,} more.", "quiet")] if troubled[len(shown) :] else []
    return [tables.ranking_table(report, shown), *more]


def _findings(report: Report, show_all: bool, quotes_files: bool) -> Outline:
    advice, most = report.advice, None if show_all else TOP_FINDINGS
    if not (report.figures.totals.attempts or advice.findings):
        return []
    first: list[Block] = [Line(findings.heading(report), "heading")]
    for number, finding in enumerate(advice.active[:most], 1):
        first += _finding(number, finding, report, quotes_files)
    loose_ends, every_loose_end = (findings.loose_ends(report, show_all=every) for every in (show_all, True))
    ended = [finding for finding in advice.findings if not finding.is_active]
    unjudged = findings.unjudged(report)
    rest: list[Block] = [*loose_ends[:most]]
    for finding in ended[:most]:
        detail = f" {findings.figures(finding, report)}" if finding.is_fixed or show_all else ""
        text = f"{findings.title(finding, report)}.{detail}{f' ({finding.id})' if show_all else ''}"
        rest.append(Line(text, "item", url=finding.url if show_all else None))
    for doubt in unjudged[: most and TOP_UNJUDGED]:
        rest.append(Line(f"Not judged: {notices.in_repo(doubt.about.repo, report)}{doubt.reason}", "quiet"))
    hidden = {
        "more to fix": len(advice.active[TOP_FINDINGS:]),
        "more with no pattern": len(every_loose_end) - len(loose_ends[:most]),
        "more that ended": len(ended[TOP_FINDINGS:]),
        "more not judged": len(unjudged[TOP_UNJUDGED:]),
    }
    if not show_all and counts(hidden):
        rest.append(Line(f"--all shows {counts(hidden)}.", "quiet"))
    rest += [Line(findings.muted_sentence(advice.muted), "quiet")] if advice.muted else []
    rest += [Line(_HOW_TO_MUTE, "quiet")] if show_all and advice.active else []
    return [first, rest] if advice.active else [first + rest]


def _finding(number: int, finding: Finding, report: Report, quotes_files: bool) -> list[Block]:
    last_seen_at = finding.life.last_seen_at
    when = f", last seen {ago(last_seen_at, report.now)}" if report.now - last_seen_at >= _WORTH_DATING else ""
    return [
        Line(f"{number}. {findings.title(finding, report)}", "title", _MARGIN),
        Line(findings.figures(finding, report), indent=_MARGIN),
        *advice_lines(finding, quotes_file=quotes_files),
        Line(finding.id + when, "quiet", _MARGIN, finding.url),
    ]


def _groups(report: Report, show_all: bool) -> list[Block]:
    figures, by = report.figures, report.figures.by
    shown = counted = [group for group in figures.folded_groups if group.total]
    if not show_all and by not in (By.DAY, By.WEEK):
        shown = [group for group in counted if group.count(*Cause)][:TOP_GROUPS]
    if by is None or not shown:
        return []
    blocks: list[Block] = [Line(f"By {by}", "heading")]
    if by.counts_jobs and not figures.totals.jobs_complete:
        blocks.append(Line("Only the jobs fetched so far are counted, so these shares may be far off.", "notice"))
    return [*blocks, tables.group_table(report, by, shown, counted[len(shown) :])]
