"""The counts by cause, broken down by workflow, job, day and so on."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass, field, replace

from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.queries.by import By
from ci_history.queries.coverage import Coverage, listed_in_all
from ci_history.queries.selection import BRANCH_LABEL, RAN, Selection
from ci_history.queries.totals import Tally
from ci_history.times import DAY, WEEK, utc

# What a breakdown lumps together, in its table and in its chart alike.
OTHER_CAUSES = tuple(cause for cause in Cause if cause not in (Cause.CONCURRENCY, Cause.UNREAD, *TIMEOUTS))

_MONDAY = 4 * DAY  # the first after the epoch
_KEYS = {
    By.REPO: "repo",
    By.WORKFLOW: "workflow",
    By.JOB: "job",
    By.BRANCH: BRANCH_LABEL,
    By.EVENT: "event",
    By.GROUP: "concurrency_group",
    By.RUNNER: "nullif(runner, '')",
    By.DAY: "substr(created_at, 1, 10)",
    By.WEEK: "date(created_at, '-6 days', 'weekday 1')",
}
_PER_WORKFLOW = (By.WORKFLOW, By.JOB)
_PER_REPO = (*_PER_WORKFLOW, By.REPO, By.BRANCH, By.GROUP)


@dataclass
class Group:
    repo: str | None  # None where a group spans repositories
    key: str | None
    counts_jobs: bool
    total: int = 0  # of attempts, or of jobs
    causes: dict[Cause, Tally] = field(default_factory=lambda: defaultdict(Tally))

    def count(self, *causes: Cause) -> int:
        tallies = [self.causes[cause] for cause in causes if cause in self.causes]
        return sum(tally.jobs if self.counts_jobs else tally.attempts for tally in tallies)


def break_down(db: sqlite3.Connection, selection: Selection, by: By, coverage: list[Coverage]) -> list[Group]:
    """Days and weeks come in order; the rest, worst first."""
    labels = workflow_labels(db)
    groups: dict[tuple[str | None, int | None, str | None], Group] = {}
    owner = f"{'repo' if by in _PER_REPO else 'NULL'}, {'workflow_id' if by in _PER_WORKFLOW else 'NULL'}"

    def group(repo: str | None, workflow_id: int | None, key: str | None) -> Group:
        if (repo, workflow_id, key) not in groups:
            label = key
            if repo and workflow_id is not None:
                label = labels[repo, workflow_id] + (f" / {key}" if by is By.JOB else "")
            groups[repo, workflow_id, key] = Group(repo, label, by.counts_jobs)
        return groups[repo, workflow_id, key]

    def rows(view: str, condition: str) -> sqlite3.Cursor:
        query = f"""
            SELECT {owner}, {_KEYS[by]}, cause, count(*), total(basis = 'inferred'), total(run_seconds)
            FROM {view} WHERE {selection.where} AND {condition} GROUP BY 1, 2, 3, 4
        """
        return db.execute(query, selection.params)

    for *identity, cause, count, inferred, seconds in rows(
        "job_outcomes" if by.counts_jobs else "attempt_outcomes", RAN
    ):
        own = group(*identity)
        own.total += count
        if cause:
            counted = Tally(jobs=count, seconds=int(seconds)) if by.counts_jobs else Tally(attempts=count)
            own.causes[Cause(cause)] = replace(counted, inferred=int(inferred))
    if not by.counts_jobs:
        for *identity, cause, count, _, seconds in rows("job_outcomes", "cause NOT NULL"):
            tally = group(*identity).causes[Cause(cause)]
            tally.jobs, tally.seconds = count, int(seconds)

    if by in (By.DAY, By.WEEK):
        for day in _listed_days(selection, coverage, DAY if by is By.DAY else WEEK):
            group(None, None, day)
        return sorted(groups.values(), key=lambda one: one.key or "")
    for one in coverage:
        if by is By.REPO and one.listed:  # a quiet repository is a zero too
            group(one.repo.name, None, one.repo.name)
    return sorted(
        groups.values(),
        key=lambda one: (
            -one.count(*TIMEOUTS),
            -one.count(*Cause),
            -one.total,
            one.repo or "",
            one.key or "",
        ),
    )


def workflow_labels(db: sqlite3.Connection) -> dict[tuple[str, int], str]:
    """By repository and id: the name, with the file where two workflows share it."""
    query = """
        SELECT repositories.name, workflows.id, workflows.name, path,
            count(*) OVER (PARTITION BY repo_id, workflows.name)
        FROM workflows JOIN repositories ON repositories.id = repo_id
    """
    return {
        (repo, workflow_id): name if namesakes == 1 else f"{name} ({path.rpartition('/')[2]})"
        for repo, workflow_id, name, path, namesakes in db.execute(query)
    }


def _listed_days(selection: Selection, coverage: list[Coverage], length: int) -> list[str]:
    """A quiet day is a zero. One that was never listed, or that GitHub had deleted, gets no row."""
    since = max([selection.since, *(one.lost_before or 0 for one in coverage)])
    starts = range(since - (since - _MONDAY) % length, selection.until, length)
    return [f"{utc(start):%Y-%m-%d}" for start in starts if listed_in_all(coverage, start, start + length)]
