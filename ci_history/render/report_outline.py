"""The words of a report."""

from dataclasses import replace

from ci_history.analysis.finding import Finding, Place
from ci_history.analysis.mutes import mute_lines, muted_sentence
from ci_history.analysis.replacements import Replacement
from ci_history.app.report import Report
from ci_history.causes.vocabulary import Cause
from ci_history.queries.by import By
from ci_history.render import cost_words, finding_words, headline, notices, report_tables
from ci_history.render.blocks import Block, Card, Line, Outline, Source
from ci_history.words import ago, count, counts, span

TOP_FINDINGS = 3
TOP_REPOS = 5
TOP_UNJUDGED = 1
TOP_LIMITS = 8
TOP_GROUPS = 20
MOST_NAMED_REPOS = 3
MOST_QUOTED_LINES = 8

_REPLACEMENTS = {
    Replacement.ROUTINE: "routine (outdated by a newer commit)",
    Replacement.DEFAULT_BRANCH: "lost a result on the default branch",
    Replacement.SAME_COMMIT: "lost a result to a second run of the same commit",
    Replacement.OTHER_RUN: "lost a result to an unrelated run",
    Replacement.UNCLEAR: "unclear",
}


def outline(report: Report, *, show_all: bool) -> Outline:
    sections = [
        opening(report, show_all=show_all),
        causes(report, show_all=show_all),
        ranking(report, show_all=show_all),
        findings(report, show_all=show_all),
        groups(report, show_all=show_all),
        time_limits(report, show_all=show_all),
    ]
    return [section for section in sections if section]


def subject(report: Report) -> str:
    return ", ".join(report.repos) if len(report.repos) <= MOST_NAMED_REPOS else f"{len(report.repos)} repositories"


def context(report: Report, *, with_runs: bool = True) -> str:
    figures = report.figures
    selection = figures.selection
    parts = [f"{subject(report)} (simulated)" if report.simulated else subject(report)]
    parts += [f"{name} {' or '.join(values)}" for name, values in selection.filters.items()]
    parts.append(f"{span(selection.since, selection.until)} UTC")
    parts += [count(figures.runs, "run")] if with_runs and figures.totals.attempts else []
    return " · ".join([*parts, _last_sync(report)])


def opening(report: Report, *, show_all: bool) -> list[Block]:
    totals = report.figures.totals
    warnings = notices.notices(report)
    return [
        *(Line(warning, "notice") for warning in warnings),
        *(Line(sentence, "headline") for sentence in headline.headline(report)),
        *([Line(change, "headline")] if (change := headline.change_sentence(report)) else []),
        Line(context(report, with_runs=show_all), "quiet"),
        *([Line(retention, "notice")] if (retention := notices.retention_notice(totals)) else []),
    ]


def causes(report: Report, *, show_all: bool) -> list[Block]:
    if not report.figures.totals.attempts:
        return []
    table = report_tables.cause_table(report)
    notes: list[Block] = [Line(note, "quiet") for note in _notes(report, show_all=show_all)]
    return [table, *notes] if table else notes


def findings_heading(report: Report) -> str:
    if any(finding.active for finding in report.advice.findings):
        return "Needs attention"
    if report.advice.unjudged or not report.figures.totals.complete or not report.is_all_fetched:
        return "No findings so far, but some things could not be checked."
    return "Nothing needs attention."


def findings(report: Report, *, show_all: bool) -> list[Block]:
    advice, totals = report.advice, report.figures.totals
    active = [finding for finding in advice.findings if finding.active]
    shown = advice.findings if show_all else active[:TOP_FINDINGS]
    if not (totals.attempts or shown):
        return []
    unjudged = advice.unjudged if show_all else advice.unjudged[:TOP_UNJUDGED]
    blocks: list[Block] = [Line(findings_heading(report), "heading")]
    blocks += [replace(card, is_brief=not show_all) for card in _cards(shown, report, with_mutes=show_all)]
    fixed = [finding for finding in advice.findings if finding.is_fixed]
    if not show_all:
        blocks += [Line(f"Fixed: {finding_words.fixed_title(finding, report)}.") for finding in fixed[:TOP_FINDINGS]]
    for doubt in unjudged:
        blocks.append(Line(f"Not judged: {finding_words.in_repo(doubt.repo, report)}{doubt.reason}", "quiet"))
    hidden = {
        "more to look at": max(0, len(active) - len(shown)),
        "more fixed": len(fixed[TOP_FINDINGS:]),
        "that stopped running": len(advice.findings) - len(active) - len(fixed),
        "more not judged": len(advice.unjudged) - len(unjudged),
    }
    if not show_all and (rest := counts(hidden)):
        blocks.append(Line(f"--all shows {rest}.", "quiet"))
    if advice.muted:
        blocks.append(Line(muted_sentence(advice.muted), "quiet"))
    return blocks


def ranking(report: Report, *, show_all: bool) -> list[Block]:
    """A breakdown that was asked for takes its place."""
    troubled = [repo for repo in report.ranking if repo.avoidable_attempts or repo.active_findings]
    if not report.has_several_repos or report.figures.by or not troubled:
        return []
    shown = troubled if show_all else troubled[:TOP_REPOS]
    blocks: list[Block] = [report_tables.ranking_table(shown)]
    if hidden := len(troubled) - len(shown):
        blocks.append(Line(f"--all shows {hidden:,} more.", "quiet"))
    return blocks


def groups(report: Report, *, show_all: bool) -> list[Block]:
    figures, by = report.figures, report.figures.by
    counted = [group for group in figures.folded_groups if group.total]
    if by is None or not counted:
        return []
    blocks: list[Block] = [Line(f"By {by}", "heading")]
    if by.counts_jobs and not figures.totals.jobs_complete:
        blocks.append(Line("Only the jobs fetched so far are counted, so these shares may be far off.", "notice"))
    shown = counted
    if not show_all and by not in (By.DAY, By.WEEK):
        shown = [group for group in counted if group.count(*Cause)][:TOP_GROUPS]
    if not shown:
        return []
    rest = counted[len(shown) :]
    return [*blocks, report_tables.group_table(by, shown, rest, name_repos=report.has_several_repos)]


def time_limits(report: Report, *, show_all: bool) -> list[Block]:
    limits = sorted(report.advice.time_limits, key=lambda limit: not limit.active)
    if not limits:
        return []
    shown = limits if show_all else limits[:TOP_LIMITS]
    table = report_tables.limits_table(shown, name_repos=report.has_several_repos)
    more = [Line(f"--all shows {len(limits) - len(shown)} more.", "quiet")] if len(shown) < len(limits) else []
    return [Line("Time limits", "heading"), table, *more]


def _last_sync(report: Report) -> str:
    """Goes by the repository that has waited longest. The notices name those that were never reached."""
    unfinished = [coverage.repo for coverage in report.figures.totals.coverage if not coverage.is_finished]
    if not unfinished:
        return "finished history"
    syncs = [repo.synced_at for repo in unfinished if repo.synced_at]
    return f"synced {ago(min(syncs), report.now)}" if syncs else "not synced"


def _notes(report: Report, *, show_all: bool) -> list[str]:
    totals = report.figures.totals
    cost = _cost_note(report) if show_all else cost_words.brief_cost_sentence(report)
    notes = [_replacements_note(report), cost, _missing_jobs_note(report), comparison_note(report)]
    if outside := headline.left_out(totals) if show_all else counts({"still running": totals.running}):
        notes.append(f"Not counted: {outside}.")
    return [note for note in notes if note]


def _replacements_note(report: Report) -> str | None:
    replacements = report.advice.replacements
    if not replacements:
        return None
    parts = [f"{replacements[kind]:,} {what}" for kind, what in _REPLACEMENTS.items() if replacements[kind]]
    inferred = report.figures.totals.causes[Cause.CONCURRENCY].inferred
    which = "That is" if inferred == replacements.total() else f"{inferred:,}"
    by_timing = f" {which} inferred, as GitHub gave no reason." if inferred else ""
    return f"Concurrency: {'; '.join(parts)}.{by_timing}"


def _cost_note(report: Report) -> str:
    return " ".join(filter(None, [cost_words.cost_sentence(report), cost_words.prices_note(report)]))


def _missing_jobs_note(report: Report) -> str | None:
    """Where more than jobs are missing, the notices have said so."""
    totals = report.figures.totals
    if totals.jobs_complete or not totals.complete or not totals.count(*Cause):
        return None
    command = notices.sync_command(report)
    remedy = f" For those that GitHub still has: {command}" if command else ""
    return f"≥: some jobs are not fetched.{remedy}"


def comparison_note(report: Report) -> str | None:
    before = report.figures.before
    if report.comparison or before.totals:
        return headline.no_change_sentence(report)
    if not before.awaits_sync:
        return "No comparison: runs of the period before may be missing for good."
    if report.figures.awaits_sync:  # One command at a time is enough, and the notices have given one.
        return None
    return f"No comparison yet. Run {notices.sync_command(report, with_period_before=True)}"


def _cards(findings: list[Finding], report: Report, *, with_mutes: bool) -> list[Card]:
    cards = []
    caveats = finding_words.caveats(findings)
    for number, (finding, caveat) in enumerate(zip(findings, caveats, strict=True), 1):
        card = _card(number, finding, caveat, report)
        cards.append(replace(card, mute=mute_lines(finding)) if with_mutes and finding.active else card)
    return cards


def _card(number: int, finding: Finding, caveat: str | None, report: Report) -> Card:
    wording, cost = finding.wording, finding_words.cost_sentence(finding, report)
    card = Card(
        number=number,
        title=finding_words.title(finding, report),
        label=f"{finding.key.kind}, {finding_words.state(finding, report)}",
        paragraphs=[f"{wording.figures} {cost}" if cost else wording.figures, wording.fix],
        yaml=wording.yaml,
        caveat=caveat,
        url=finding.url,
        source=_source(finding.place) if finding.place else None,
    )
    if not finding.is_fixed:
        return card
    # What is fixed needs no advice.
    past = f"Before: {wording.title}. {card.paragraphs[0]}"
    title = f"Fixed: {finding_words.fixed_title(finding, report)}"
    return replace(card, title=title, paragraphs=[past], yaml=None, source=None)


def _source(place: Place) -> Source:
    lines = place.setting.split("\n") if place.setting else []
    if len(lines) > MOST_QUOTED_LINES:
        lines[MOST_QUOTED_LINES:] = ["…"]
    return Source(f"{place.path}:{place.line}", place.url, "\n".join(lines) or None)
