"""One repository's attempts in order, for the questions that depend on what came next."""

import sqlite3
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from ci_history.causes.successors import SECONDS_AFTER
from ci_history.causes.vocabulary import NEVER_RAN, Cause
from ci_history.queries.coverage import Coverage
from ci_history.queries.selection import Selection

WorkflowBranch = tuple[int, str | None, str | None]
_start = attrgetter("started_at")


class Attempt(NamedTuple):
    run_id: int
    number: int
    workflow_id: int
    event: str
    branch: str | None
    head_repo: str | None
    head_sha: str | None
    started_at: int
    ended_at: int | None
    status: str
    conclusion: str | None
    cause: str | None
    concurrency_group: str | None
    replaced_by: int | None
    run_seconds: int | None  # None until its jobs are fetched

    @property
    def workflow_branch(self) -> WorkflowBranch:
        """One workflow on one branch or pull request."""
        return self.workflow_id, self.head_repo, self.branch

    @property
    def is_for_pull_request(self) -> bool:
        return self.event in ("pull_request", "pull_request_target")

    @property
    def has_known_outcome(self) -> bool:
        """It ran, it ended, and we know how."""
        return self.conclusion is not None and self.conclusion not in NEVER_RAN and self.cause != Cause.UNREAD

    @property
    def lacks_green_jobs(self) -> bool:
        return self.conclusion == "success" and self.run_seconds is None

    @property
    def was_replaced(self) -> bool:
        return self.cause == Cause.CONCURRENCY


class History:
    def __init__(
        self,
        db: sqlite3.Connection,
        selection: Selection,
        coverage: Coverage,
        labels: dict[tuple[str, int], str],
    ) -> None:
        self.db = db
        self.repo = coverage.repo
        self.selection = selection.only(self.repo.name)
        self.as_of = min(selection.until, self.repo.synced_at or selection.until)
        self._labels = labels
        self.attempts = self.load(self.selection.where, self.selection.params)

    def load(self, where: str, params: dict[str, object]) -> list[Attempt]:
        """In order of starting."""
        query = f"""
            SELECT run_id, attempt, workflow_id, event, branch, head_repo, head_sha,
                strftime('%s', started_at) + 0, strftime('%s', ended_at) + 0,
                status, conclusion, cause, concurrency_group, replaced_by, run_seconds
            FROM attempt_outcomes WHERE {where} AND status NOT IN ('not_fetched', 'gone')
        """
        return sorted(map(Attempt._make, self.db.execute(query, params)), key=attrgetter("started_at", "run_id"))

    def workflow(self, workflow_id: int) -> str:
        return self._labels[self.repo.name, workflow_id]

    def url(self, attempt: Attempt) -> str:
        return f"{self.repo.url}/actions/runs/{attempt.run_id}/attempts/{attempt.number}"

    def is_on_default_branch(self, attempt: Attempt) -> bool:
        return attempt.branch == self.repo.default_branch and attempt.head_repo == self.repo.name

    @cached_property
    def by_workflow(self) -> dict[int, list[Attempt]]:
        grouped = defaultdict(list)
        for attempt in self.attempts:
            grouped[attempt.workflow_id].append(attempt)
        return dict(grouped)

    def successor(self, attempt: Attempt) -> Attempt | None:
        if attempt.replaced_by is None:
            return None
        if attempt.replaced_by not in self._by_run:  # outside the period or the filters
            self._by_run[attempt.replaced_by] = next(iter(self.load("run_id = :id", {"id": attempt.replaced_by})), None)
        return self._by_run[attempt.replaced_by]

    def arrivals(self, attempt: Attempt) -> Iterator[Attempt]:
        """The other runs that arrived in its lane before it ended."""
        on_branch = started_between(self._first_attempts[attempt.workflow_branch], attempt.started_at, _end(attempt))
        return (other for other in on_branch if other.run_id != attempt.run_id)

    def newer_commit(self, attempt: Attempt) -> Attempt | None:
        """The first of those that is for another commit, on the same event."""
        for other in self.arrivals(attempt):
            if other.head_sha != attempt.head_sha and other.event == attempt.event:
                return other
        return None

    @cached_property
    def _by_run(self) -> dict[int, Attempt | None]:
        return {attempt.run_id: attempt for attempt in self.attempts}

    @cached_property
    def _first_attempts(self) -> dict[WorkflowBranch, list[Attempt]]:
        by_branch = defaultdict(list)
        for attempt in self.attempts:
            if attempt.number == 1:
                by_branch[attempt.workflow_branch].append(attempt)
        return by_branch


def started_between(in_order: list[Attempt], first: int, last: int) -> Iterator[Attempt]:
    low = bisect_left(in_order, first, key=_start)
    return map(in_order.__getitem__, range(low, bisect_right(in_order, last, key=_start)))


def _end(attempt: Attempt) -> int:
    """A cancel can be stamped a little before the arrival that caused it."""
    return (attempt.ended_at or attempt.started_at) + (SECONDS_AFTER if attempt.was_replaced else 0)
