"""The words of a report."""

from ci_history.analysis.finding import Finding, Place
from ci_history.analysis.mutes import muted_sentence
from ci_history.analysis.replacements import Replacement
from ci_history.app.report import Report
from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.queries.by import By
from ci_history.queries.totals import Totals
from ci_history.render import notices, report_tables
from ci_history.render.blocks import Block, Card, Line, Outline, Source
from ci_history.times import MINUTE
from ci_history.words import ago, count, counts, percent, span

TOP_FINDINGS = 3
TOP_UNJUDGED = 1
TOP_LIMITS = 8
TOP_GROUPS = 20
MOST_NAMED_REPOS = 3
MOST_QUOTED_LINES = 8

_REPLACEMENTS = {
    Replacement.ROUTINE: "routine (a newer commit on the pull request or branch)",
    Replacement.DEFAULT_BRANCH: "lost a result on the default branch",
    Replacement.SAME_COMMIT: "lost a result to a second run of the same commit",
    Replacement.OTHER_RUN: "lost a result to an unrelated run",
    Replacement.UNCLEAR: "unclear",
}


def outline(report: Report, *, show_all: bool) -> Outline:
    sections = [
        opening(report),
        causes(report),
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


def opening(report: Report) -> list[Block]:
    totals = report.figures.totals
    warnings = notices.notices(report)
    return [
        *(Line(warning, "notice") for warning in warnings),
        *(Line(sentence, "headline") for sentence in _headline(report)),
        Line(context(report), "quiet"),
        *([Line(retention, "notice")] if (retention := notices.retention_notice(totals)) else []),
    ]


def causes(report: Report) -> list[Block]:
    if not report.figures.totals.attempts:
        return []
    return [report_tables.cause_table(report.figures), *(Line(note, "quiet") for note in _notes(report))]


def findings(report: Report, *, show_all: bool) -> list[Block]:
    advice, totals = report.advice, report.figures.totals
    active = [finding for finding in advice.findings if finding.active]
    shown = advice.findings if show_all else active[:TOP_FINDINGS]
    if not (totals.attempts or shown):
        return []
    heading = "Needs attention" if active else "Nothing needs attention."
    if not active and (advice.unjudged or not totals.complete or not _is_all_fetched(report)):
        heading = "No findings in what is known."
    unjudged = advice.unjudged if show_all else advice.unjudged[:TOP_UNJUDGED]
    blocks: list[Block] = [Line(heading, "heading")]
    blocks += [_card(number, finding, report) for number, finding in enumerate(shown, 1)]
    blocks += [Line(f"Not judged: {_in_repo(doubt.repo, report)}{doubt.reason}", "quiet") for doubt in unjudged]
    hidden = {
        "more active": len(active) - len(shown),
        "no longer active": len(advice.findings) - len(active),
        "more not judged": len(advice.unjudged) - len(unjudged),
    }
    if not show_all and (rest := counts(hidden)):
        blocks.append(Line(f"--all shows {rest}.", "quiet"))
    if advice.muted:
        blocks.append(Line(muted_sentence(advice.muted), "quiet"))
    return blocks


def groups(report: Report, *, show_all: bool) -> list[Block]:
    figures, by = report.figures, report.figures.by
    if by is None or not figures.groups:
        return []
    blocks: list[Block] = [Line(f"By {by}", "heading")]
    if by.counts_jobs and not figures.totals.jobs_complete:
        blocks.append(Line("Only the jobs fetched so far are counted, so these shares may be far off.", "notice"))
    most = None if show_all or by in (By.DAY, By.WEEK) else TOP_GROUPS
    return [*blocks, report_tables.group_table(by, figures.groups, most, name_repos=report.has_several_repos)]


def time_limits(report: Report, *, show_all: bool) -> list[Block]:
    limits = report.advice.time_limits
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


def _is_all_fetched(report: Report) -> bool:
    totals = report.figures.totals
    is_stale = any(notices.is_stale(coverage, report) for coverage in totals.coverage)
    return totals.is_listed and not is_stale and not report.unlisted_owners


def _headline(report: Report) -> list[str]:
    totals = report.figures.totals
    if not totals.attempts:
        if not _is_all_fetched(report):
            return ["Nothing to count: no ended run of this period has been fetched."]
        why = _left_out(totals)
        matching = " that matches" if report.figures.selection.filters else ""
        has_unseen_end = any(coverage.seconds_after_sync(coverage.period) >= MINUTE for coverage in totals.coverage)
        when = "in this period, up to the last sync" if has_unseen_end else "in this period"
        return [f"No run{matching} ran and ended {when}" + (f" (attempts left out: {why})." if why else ".")]
    at_least = "at least " if totals.unread or totals.unfetched else ""
    cancelled, timeouts = totals.causes[Cause.CONCURRENCY].attempts, totals.timeouts
    lines = [
        f"Concurrency cancelled {at_least}{cancelled:,} of {count(totals.attempts, 'attempt')}"
        f" ({percent(totals.share(cancelled))}); {at_least}{timeouts:,} timed out ({percent(totals.share(timeouts))})."
    ]
    if timeouts:
        jobs = sum(totals.causes[cause].jobs for cause in TIMEOUTS)
        lower_bound = "" if totals.jobs_complete else "at least "
        parts = [f"{lower_bound}{count(jobs, 'job')} hit a time limit".capitalize()]
        if disguised := totals.timeouts_shown_as_cancelled:
            parts.append(f'GitHub shows {count(disguised, "timed-out attempt")} as "cancelled"')
        if hidden := report.figures.hidden_timeouts:
            parts.append(f"A green re-run hides {hidden:,}")
        lines.append(". ".join(parts) + ".")
    return lines


def _notes(report: Report) -> list[str]:
    figures, replacements = report.figures, report.advice.replacements
    totals, notes = figures.totals, []
    if replacements:
        parts = [f"{replacements[kind]:,} {what}" for kind, what in _REPLACEMENTS.items() if replacements[kind]]
        inferred = totals.causes[Cause.CONCURRENCY].inferred
        by_timing = f" The cause of {inferred:,} is inferred from timing." if inferred else ""
        notes.append(f"Concurrency: {'; '.join(parts)}.{by_timing}")
    if outside := _left_out(totals):
        notes.append(f"Attempts left out: {outside}.")
    if totals.jobs_complete:
        notes.append(f"All jobs together ran for {totals.seconds / 60:,.0f} min.")
    elif totals.complete:
        command = notices.sync_command(report)
        remedy = f" For those that GitHub still has: {command}" if command else ""
        notes.append(f"≥: some jobs are not read.{remedy}")
    if figures.before.awaits_sync:
        notes.append(f"Before: no comparison yet. To get one: {notices.sync_command(report, with_period_before=True)}")
    elif figures.before.totals is None:
        notes.append("Before: no comparison, since runs of the period before may be missing for good.")
    return notes


def _left_out(totals: Totals) -> str:
    return counts({"never ran": totals.not_run, "still running": totals.running})


def _card(number: int, finding: Finding, report: Report) -> Card:
    wording = finding.wording
    state = "last seen" if finding.active else "no longer active, last seen"
    return Card(
        number=number,
        title=f"{_in_repo(finding.key.repo, report)}{wording.title}",
        label=f"{finding.key.kind}, {state} {ago(finding.last_seen_at, report.now)}",
        paragraphs=[wording.figures, wording.fix],
        yaml=wording.yaml,
        caveat=wording.caveat,
        url=finding.url,
        source=_source(finding.place) if finding.place else None,
    )


def _source(place: Place) -> Source:
    lines = place.setting.split("\n") if place.setting else []
    if len(lines) > MOST_QUOTED_LINES:
        lines[MOST_QUOTED_LINES:] = ["…"]
    return Source(f"{place.path}:{place.line}", place.url, "\n".join(lines) or None)


def _in_repo(repo: str, report: Report) -> str:
    return f"{repo}: " if report.has_several_repos else ""
