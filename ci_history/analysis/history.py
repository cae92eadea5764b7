"""One repository's attempts in order, for the questions that depend on what came next."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from operator import attrgetter
from urllib.parse import quote

from ci_history.causes.successors import SECONDS_AFTER
from ci_history.queries.attempts import Attempt, WorkflowBranch
from ci_history.queries.coverage import Coverage
from ci_history.queries.workflows import Workflow

_start = attrgetter("started_at")


class History:
    def __init__(
        self,
        coverage: Coverage,
        until: int,
        workflows: Mapping[int, Workflow],
        attempts: list[Attempt],
        outside_successors: Mapping[int, Attempt],
    ) -> None:
        """`attempts` are in order of starting. `outside_successors` are the runs that replaced some of them, but
        that the period or the filters leave out.
        """
        self.repo = coverage.repo
        # A finished repository is known to have been quiet since its last sync, so its findings run out.
        self.as_of = until if coverage.is_finished else min(until, self.repo.synced_at or until)
        self.workflows = workflows
        self.attempts = attempts
        self._outside_successors = outside_successors

    def workflow(self, workflow_id: int) -> str:
        return self.workflows[workflow_id].label

    def url(self, attempt: Attempt) -> str:
        return f"{self.repo.url}/actions/runs/{attempt.run_id}/attempts/{attempt.number}"

    def file_url(self, path: str, line: int) -> str:
        return f"{self.repo.url}/blob/{quote(self.repo.default_branch or 'HEAD')}/{quote(path)}#L{line}"

    def is_on_default_branch(self, attempt: Attempt) -> bool:
        return attempt.branch == self.repo.default_branch and attempt.head_repo == self.repo.name

    @cached_property
    def by_workflow(self) -> dict[int, list[Attempt]]:
        grouped = defaultdict(list)
        for attempt in self.attempts:
            grouped[attempt.workflow_id].append(attempt)
        return dict(grouped)

    @cached_property
    def outdated_at(self) -> dict[int, dict[Attempt, int]]:
        """For each workflow, says when a newer commit arrived during each of its pull request attempts."""
        outdated: dict[int, dict[Attempt, int]] = {workflow_id: {} for workflow_id in self.by_workflow}
        for attempt in self.attempts:
            if attempt.is_from_deleted_fork:
                continue
            if attempt.is_for_pull_request and attempt.has_known_outcome and (newer := self.newer_commit(attempt)):
                outdated[attempt.workflow_id][attempt] = newer.started_at
        return outdated

    def successor(self, attempt: Attempt) -> Attempt | None:
        if attempt.replaced_by is None:
            return None
        return self._by_run.get(attempt.replaced_by) or self._outside_successors.get(attempt.replaced_by)

    def arrivals(self, attempt: Attempt) -> Iterator[Attempt]:
        """Yields the other runs of its workflow that started on its branch before it ended."""
        on_branch = started_between(self._first_attempts[attempt.workflow_branch], attempt.started_at, _end(attempt))
        return (other for other in on_branch if other.run_id != attempt.run_id)

    def newer_commit(self, attempt: Attempt) -> Attempt | None:
        """Finds the first of its arrivals that is for another commit, on the same event."""
        for other in self.arrivals(attempt):
            if other.head_sha != attempt.head_sha and other.event == attempt.event:
                return other
        return None

    @cached_property
    def _by_run(self) -> dict[int, Attempt]:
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
    high = bisect_right(in_order, last, key=_start)
    return map(in_order.__getitem__, range(low, high))  # A slice would copy attempts that are never looked at.


def _end(attempt: Attempt) -> int:
    """A cancel can be stamped a little before the arrival that caused it."""
    return (attempt.ended_at or attempt.started_at) + (SECONDS_AFTER if attempt.was_replaced else 0)
