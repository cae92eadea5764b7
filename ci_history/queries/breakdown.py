"""The counts by cause, broken down by workflow, job, day and so on."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ci_history.causes.model import AttemptKey
from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.queries.billing import BILLED_MINUTES, Usage
from ci_history.queries.by import By
from ci_history.queries.coverage import Coverage, Span, deciding
from ci_history.queries.selection import BRANCH_LABEL, RAN, Selection
from ci_history.queries.totals import Tally
from ci_history.queries.workflows import workflows_by_repo
from ci_history.times import DAY, WEEK, utc

# A breakdown lumps these causes together, in its table and in its chart alike.
OTHER_CAUSES = tuple(cause for cause in Cause if cause not in (Cause.CONCURRENCY, Cause.UNREAD, *TIMEOUTS))

_FIRST_MONDAY = 4 * DAY  # The epoch began on a Thursday.
_KEYS = {
    By.REPO: "repo",
    By.WORKFLOW: "workflow",
    By.JOB: "job",
    By.BRANCH: BRANCH_LABEL,
    By.EVENT: "event",
    By.GROUP: "concurrency_group",
    By.RUNNER: "nullif(coalesce(runner, '(not fetched)'), '')",
    By.DAY: "substr(created_at, 1, 10)",
    By.WEEK: "date(created_at, '-6 days', 'weekday 1')",
}
_PER_WORKFLOW = (By.WORKFLOW, By.JOB)
_PER_REPO = (*_PER_WORKFLOW, By.REPO, By.BRANCH, By.GROUP)


class GroupId(NamedTuple):
    repo: str | None
    workflow_id: int | None
    key: str | None


@dataclass
class BreakdownRow:
    repo: str | None  # This is None where a group spans repositories.
    key: str | None
    counts_jobs: bool
    total: int = 0  # This counts jobs if `counts_jobs`, and attempts otherwise.
    causes: dict[Cause, Tally] = field(default_factory=lambda: defaultdict(Tally))
    ids: list[GroupId] = field(default_factory=list)  # There are several where concurrency groups are folded into it.

    def count(self, *causes: Cause) -> int:
        tallies = [self.causes[cause] for cause in causes if cause in self.causes]
        return sum(tally.jobs if self.counts_jobs else tally.attempts for tally in tallies)

    def usage(self, *causes: Cause) -> Usage:
        return sum((self.causes[cause].usage for cause in causes if cause in self.causes), Usage())


def break_down(db: sqlite3.Connection, selection: Selection, by: By, coverages: list[Coverage]) -> list[BreakdownRow]:
    """A row for each group. Days and weeks come in order, and the other groups worst first."""
    workflows = workflows_by_repo(db)
    groups: dict[GroupId, BreakdownRow] = {}

    def group_for(repo: str | None, workflow_id: int | None, key: str | None) -> BreakdownRow:
        group_id = GroupId(repo, workflow_id, key)
        if group_id not in groups:
            label = key
            if repo and workflow_id is not None:
                label = workflows[repo][workflow_id].label + (f" / {key}" if by is By.JOB else "")
            groups[group_id] = BreakdownRow(repo, label, by.counts_jobs, ids=[group_id])
        return groups[group_id]

    def rows(view: str, condition: str) -> sqlite3.Cursor:
        runner = "runner" if view == "job_outcomes" else "NULL"
        query = f"""
            SELECT {_id_columns(by)}, cause, CASE WHEN cause NOT NULL THEN {runner} END,
                count(*), total(basis = 'inferred'), total(run_seconds), {BILLED_MINUTES}
            FROM {view} WHERE {selection.where} AND {condition} GROUP BY 1, 2, 3, 4, 5
        """
        return db.execute(query, selection.params)

    for repo, workflow_id, key, cause, runner, count, inferred, seconds, billed in rows(_counted_view(by), RAN):
        group = group_for(repo, workflow_id, key)
        group.total += count
        if not cause:
            continue
        tally = group.causes[Cause(cause)]
        tally.inferred += int(inferred)
        if by.counts_jobs:
            tally.add_jobs(runner, count, int(seconds), billed)
        else:
            tally.attempts += count
    if not by.counts_jobs:
        for repo, workflow_id, key, cause, runner, count, _, seconds, billed in rows("job_outcomes", "cause NOT NULL"):
            group_for(repo, workflow_id, key).causes[Cause(cause)].add_jobs(runner, count, int(seconds), billed)

    if by in (By.DAY, By.WEEK):
        for day in _listed_days(selection, deciding(coverages), DAY if by is By.DAY else WEEK):
            group_for(None, None, day)
        return sorted(groups.values(), key=lambda group: group.key or "")
    for coverage in coverages:
        if by is By.REPO and coverage.listed:  # A quiet repository gets a row of zeros.
            group_for(coverage.repo.name, None, coverage.repo.name)
    return sorted(groups.values(), key=worst_first)


def stopped_attempts(db: sqlite3.Connection, selection: Selection, by: By) -> dict[GroupId, set[AttemptKey]]:
    """For each group of `break_down`, finds the attempts that its causes are from."""
    query = f"""
        SELECT {_id_columns(by)}, run_id, attempt FROM {_counted_view(by)} WHERE {selection.where} AND cause NOT NULL
    """
    found = defaultdict(set)
    for repo, workflow_id, key, run_id, attempt in db.execute(query, selection.params):
        found[GroupId(repo, workflow_id, key)].add((run_id, attempt))
    return dict(found)


def _id_columns(by: By) -> str:
    repo_column = "repo" if by in _PER_REPO else "NULL"
    workflow_column = "workflow_id" if by in _PER_WORKFLOW else "NULL"
    return f"{repo_column}, {workflow_column}, {_KEYS[by]}"


def _counted_view(by: By) -> str:
    return "job_outcomes" if by.counts_jobs else "attempt_outcomes"


def worst_first(group: BreakdownRow) -> tuple[int, int, int, str, str]:
    return -group.count(*TIMEOUTS), -group.count(*Cause), -group.total, group.repo or "", group.key or ""


def _listed_days(selection: Selection, coverages: list[Coverage], length: int) -> list[str]:
    """A quiet day is a zero. A day that was never listed, or that GitHub had deleted, gets no row."""
    since = max([selection.since, *(coverage.lost_before or 0 for coverage in coverages)])
    first_start = since - (since - _FIRST_MONDAY) % length
    return [
        f"{utc(start):%Y-%m-%d}"
        for start in range(first_start, selection.until, length)
        if all(coverage.has_listed_part_of(Span(start, start + length)) for coverage in coverages)
    ]
