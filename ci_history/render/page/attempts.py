"""The list of attempts that were cut short. Each row has tags, which the page's menus and addresses name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ci_history.analysis.advice import Harm
from ci_history.app.report.build import Report
from ci_history.app.report.costs import AVOIDABLE_CAUSES
from ci_history.app.report.page_details import MOST_ATTEMPTS, PageDetails
from ci_history.causes.model import AttemptKey
from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.queries.attempt_list import ListedAttempt
from ci_history.queries.breakdown import BreakdownRow
from ci_history.render.explain.one_run import fate
from ci_history.render.limits import job_label, job_tag
from ci_history.render.report.tables import group_label, group_tag
from ci_history.render.report.views import AVOIDABLE, HIDDEN, SERIES, SERIES_OF, workflow_tag
from ci_history.render.runs import created, outcome
from ci_history.render.words.vocabulary import CAUSES, HARMS
from ci_history.render.writers.blocks import BLANK, Cell, Table
from ci_history.times import MINUTE
from ci_history.words import duration, listed, short_sha

_CAUSE_MENU: dict[str, str] = {
    AVOIDABLE: "All that went wrong",
    **{series.name: series.label for series in SERIES},
    **{cause: words.label for cause, words in CAUSES.items()},
    **{harm: f"{CAUSES[Cause.CONCURRENCY].label}: {words}" for harm, words in HARMS.items()},
    HIDDEN: "Timeout hidden by a re-run",
}


@dataclass(frozen=True)
class AttemptList:
    table: Table
    tags: list[str]  # Each row has its own, with spaces between them.
    left_out: str | None
    causes: dict[str, str]  # This and the next are menus: each tag has its label.
    subsets: dict[str, str]


def attempt_list(report: Report, details: PageDetails, groups: Sequence[BreakdownRow]) -> AttemptList:
    harms = {attempt.key: harm for by_attempt in report.advice.harms.values() for attempt, harm in by_attempt.items()}
    labels = {(one.repo, one.workflow.id): one.workflow.label for one in details.workflows if one.workflow}
    subsets, in_subsets = {}, defaultdict(list)
    for tag, label, keys in _subsets(report, details, groups):
        for key in keys:
            subsets[tag] = label
            in_subsets[key].append(tag)
    rows, tags = [], []
    for attempt in details.attempts:
        harm = harms.get(attempt.key)
        rows.append(_row(attempt, labels[attempt.repo, attempt.workflow_id], harm, report, details))
        where = attempt.repo, workflow_tag(attempt.repo, attempt.workflow_id), *in_subsets[attempt.key]
        tags.append(list(dict.fromkeys([*_cause_tags(attempt, harm, details), *where])))
    used = {tag for of_row in tags for tag in of_row}
    return AttemptList(
        table=Table.of(rows, words=["Cause", "Workflow", "Afterwards"]),
        tags=[" ".join(of_row) for of_row in tags],
        left_out=_left_out(report, details),
        causes={tag: label for tag, label in _CAUSE_MENU.items() if tag in used},
        subsets=subsets,
    )


def _subsets(
    report: Report, details: PageDetails, groups: Sequence[BreakdownRow]
) -> Iterable[tuple[str, str, set[AttemptKey]]]:
    for finding in report.advice.findings:
        yield finding.id, finding.title, {sighting.key for sighting in finding.sightings}
    for row in details.jobs:
        yield job_tag(row), f"Timeouts of {job_label(report, row)}", {(run.run_id, run.attempt) for run in row.timeouts}
    for by, of_kind in ((report.figures.by or details.calendar_by, groups), (details.calendar_by, details.calendar)):
        for group in of_kind:
            keys = {key for group_id in group.ids for key in details.stopped_in[by].get(group_id, ())}
            yield group_tag(by, group), f"{by.capitalize()}: {group_label(report, by, group)}", keys


def _cause_tags(attempt: ListedAttempt, harm: Harm | None, details: PageDetails) -> list[str]:
    cause = attempt.cause or Cause.UNKNOWN
    tags = [cause, SERIES_OF[cause].name, *([harm] if harm else [])]
    tags += [AVOIDABLE] if cause in AVOIDABLE_CAUSES or harm is Harm.LOST else []
    return [*tags, HIDDEN] if _is_hidden(attempt, details) else tags


def _is_hidden(attempt: ListedAttempt, details: PageDetails) -> bool:
    return attempt.cause in TIMEOUTS and details.runs[attempt.run_id].final_conclusion == "success"


def _row(
    attempt: ListedAttempt, workflow: str, harm: Harm | None, report: Report, details: PageDetails
) -> dict[str, Cell]:
    jobs = [
        name + (f", at {duration(limit_seconds)}" if limit_seconds else "")
        for name, limit_seconds in details.jobs_at_fault.get(attempt.key, ())
    ]
    where = [attempt.repo if report.has_several_repos else "", attempt.branch_label, short_sha(attempt.head_sha)]
    return {
        "Run created": created(attempt),
        "Cause": Cell(
            outcome(attempt), HARMS[harm] if harm else listed(jobs, 1), swatch=SERIES_OF[attempt.cause or ""].name
        ),
        "Workflow": Cell(workflow, " · ".join(filter(None, where))),
        "Afterwards": _afterwards(attempt, details),
        "Minutes run": BLANK if attempt.run_seconds is None else Cell(f"{attempt.run_seconds / MINUTE:,.0f}"),
    }


def _afterwards(attempt: ListedAttempt, details: PageDetails) -> Cell:
    if _is_hidden(attempt, details):
        return Cell("Passed on a re-run", "GitHub now shows it green")
    successor = details.runs.get(attempt.replaced_by or 0)
    if successor is None:
        return BLANK
    workflow = f"{successor.workflow} on " if successor.workflow_id != attempt.workflow_id else ""
    return Cell(f"Replaced by {workflow}{short_sha(successor.head_sha)}", f"That run: {fate(successor)}", successor.url)


def _left_out(report: Report, details: PageDetails) -> str | None:
    parts = [
        f"{CAUSES[cause].label}: the newest {number:,} of {total:,}."
        for cause, number in Counter(Cause(attempt.cause or "") for attempt in details.attempts).items()
        if number < (total := report.figures.totals.count(cause))
    ]
    return f"This page lists at most {MOST_ATTEMPTS:,} attempts. {' '.join(parts)}" if parts else None
