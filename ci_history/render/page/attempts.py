"""The list of attempts that were cut short."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from ci_history.app.cut_short import MOST_ATTEMPTS, CutShort
from ci_history.app.page_details import PageDetails
from ci_history.app.report import Report
from ci_history.causes.vocabulary import TIMEOUTS, Basis, Cause
from ci_history.render.page.causes import REPLACEMENT_NAMES
from ci_history.render.page.parts import CAUSE_NAMES, SERIES_OF, Cell
from ci_history.render.page.tags import HIDDEN_TIMEOUT, UNLISTED, Tags
from ci_history.times import MINUTE
from ci_history.words import duration

_SHORT_SHA = 7
_ENDINGS = {"success": "passed", "failure": "failed", "timed_out": "timed out"}


@dataclass(frozen=True)
class Row:
    tags: str
    created: str
    url: str
    attempt: int
    cause: str
    series: str
    detail: str
    workflow: str
    where: str
    afterwards: Cell
    minutes: int | None


@dataclass(frozen=True)
class AttemptList:
    rows: list[Row]
    total: int
    left_out: str | None
    choices: dict[str, list[tuple[str, str]]]  # Each menu has its options: a filter, and its name.


def attempt_list(report: Report, details: PageDetails, tags: Tags) -> AttemptList:
    labels = {(ranked.repo, ranked.workflow.id): ranked.workflow.label for ranked in details.workflows}
    rows = [_row(one, report, tags, labels[one.attempt.repo, one.attempt.workflow_id]) for one in details.cut_short]
    total = report.figures.totals.count(*Cause)
    return AttemptList(rows, total, _left_out(report, details), _choices(report, details, tags))


def _row(one: CutShort, report: Report, tags: Tags, workflow: str) -> Row:
    attempt = one.attempt
    where = [attempt.repo if report.has_several_repos else "", attempt.branch_label, _short(attempt.head_sha)]
    return Row(
        tags=tags.of(one),
        created=attempt.created_at[: len("2026-03-04 12:00")],
        url=attempt.url,
        attempt=attempt.attempt,
        cause=CAUSE_NAMES[one.cause] + (" (inferred)" if attempt.basis == Basis.INFERRED else ""),
        series=SERIES_OF[one.cause].name,
        detail=_detail(one, tags),
        workflow=workflow,
        where=" · ".join(filter(None, where)),
        afterwards=_afterwards(one),
        minutes=None if attempt.run_seconds is None else round(attempt.run_seconds / MINUTE),
    )


def _detail(one: CutShort, tags: Tags) -> str:
    if replacement := tags.replacement(one):
        return REPLACEMENT_NAMES[replacement]
    jobs = [job for job in one.jobs if job.cause == one.cause]
    if not jobs:
        return f'GitHub says "{one.attempt.conclusion}"' if one.cause is Cause.UNREAD else ""
    first = jobs[0]
    limit = f", at {duration(first.limit_seconds)}" if one.cause in TIMEOUTS and first.limit_seconds else ""
    others = f", and {len(jobs) - 1:,} more" if len(jobs) > 1 else ""
    return first.name + limit + others


def _afterwards(one: CutShort) -> Cell:
    if one.is_hidden_timeout:
        return Cell("Passed on a re-run", "GitHub now shows it green")
    successor = one.successor
    if successor is None:
        return Cell(note="Successor not known") if one.cause is Cause.CONCURRENCY else Cell()
    workflow = f"{successor.workflow} on " if successor.workflow != one.attempt.workflow else ""
    ending = successor.final_conclusion
    note = f"That run: {_ENDINGS.get(ending, ending)}" if ending else ""
    return Cell(f"Replaced by {workflow}{_short(successor.head_sha) or 'a run'}", note, url=successor.url)


def _short(sha: str | None) -> str:
    return (sha or "")[:_SHORT_SHA]


def _left_out(report: Report, details: PageDetails) -> str | None:
    listed = Counter(one.cause for one in details.cut_short)
    oldest = {one.cause: datetime.fromisoformat(one.attempt.created_at) for one in details.cut_short}
    parts = [
        f"{CAUSE_NAMES[cause]}: the newest {number:,} of {total:,}, back to {oldest[cause].day} {oldest[cause]:%b %Y}."
        for cause, number in listed.items()
        if number < (total := report.figures.totals.count(cause))
    ]
    if not parts:
        return None
    return f"This page lists at most {MOST_ATTEMPTS:,} attempts. {' '.join(parts)} The command cihist runs lists all."


def _choices(report: Report, details: PageDetails, tags: Tags) -> dict[str, list[tuple[str, str]]]:
    listed = details.cut_short
    present = {one.cause for one in listed}
    causes = [(str(cause), name) for cause, name in CAUSE_NAMES.items() if cause in present]
    if any(one.is_hidden_timeout for one in listed):
        causes.append((HIDDEN_TIMEOUT, "Timeout hidden by a re-run"))
    workflows = [
        (tag, one.workflow.label + (f" ({one.repo})" if report.has_several_repos else ""))
        for one in details.workflows
        if (tag := tags.workflow(one.repo, one.workflow.id)) != UNLISTED
    ]
    repos = [(tags.repo(name), name) for name in sorted({one.attempt.repo for one in listed})]
    menus = {"Cause": causes, "Repository": repos, "Workflow": workflows}
    return {title: options for title, options in menus.items() if len(options) > 1}
