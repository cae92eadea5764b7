"""An attempt as a plain value, for the questions that depend on what came before or after it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from ci_history.causes.vocabulary import NEVER_RAN, Cause, Evidence

WorkflowBranch = tuple[int, str | None, str | None]
AttemptKey = tuple[int, int]  # A run's id, and the number of one of its attempts.

_start = attrgetter("started_at")


class Attempt(NamedTuple):
    """A named tuple, because a report may build 100,000 of them."""

    run_id: int
    number: int
    workflow_id: int
    event: str
    branch: str | None
    head_repo: str | None
    head_sha: str | None
    created_at: int  # This is the run's.
    started_at: int
    ended_at: int | None
    status: str
    conclusion: str | None
    cause: str | None = None
    concurrency_group: str | None = None
    replaced_by: int | None = None
    replacement: str | None = None
    stopped_at: int | None = None  # Concurrency stopped its first job then.
    first_job_at: int | None = None  # Until then it may have waited in its group.
    run_seconds: int | None = None  # This is None until the attempt's jobs are fetched.
    job_list: str = Evidence.READ
    previewed_seconds: int | None = None  # Until the job list comes, GraphQL may have shown its stopped jobs.
    title: str | None = None
    actor: str | None = None
    pull_request: int | None = None
    committed_at: int | None = None

    def __hash__(self) -> int:
        return self.run_id

    @property
    def key(self) -> AttemptKey:
        return self.run_id, self.number

    @property
    def jobs_are_gone(self) -> bool:
        """GitHub has deleted its job list, so no sync will bring it."""
        return self.job_list == Evidence.GONE

    @property
    def awaits_job_list(self) -> bool:
        """Its cause may be known, but not its runners, nor the jobs that passed."""
        return self.previewed_seconds is not None and self.job_list == Evidence.PENDING

    @property
    def ran_a_job(self) -> bool:
        return bool(self.run_seconds or self.previewed_seconds)

    @property
    def workflow_branch(self) -> WorkflowBranch:
        """Identifies one workflow on one branch or pull request."""
        return self.workflow_id, self.head_repo, self.branch

    @property
    def is_from_deleted_fork(self) -> bool:
        """All deleted forks look alike, so two such runs on one branch name may be of two pull requests."""
        return self.head_repo is None

    @property
    def is_for_pull_request(self) -> bool:
        return self.event in ("pull_request", "pull_request_target")

    @property
    def has_known_outcome(self) -> bool:
        """Whether the attempt ran and ended, and its cause is known."""
        return self.conclusion is not None and self.conclusion not in NEVER_RAN and self.cause != Cause.UNREAD

    @property
    def is_green_with_unfetched_jobs(self) -> bool:
        return self.conclusion == "success" and self.run_seconds is None and not self.jobs_are_gone

    @property
    def was_replaced(self) -> bool:
        return self.cause == Cause.CONCURRENCY

    @property
    def last_seen_at(self) -> int:
        return self.ended_at or self.started_at


def started_between(in_order: Sequence[Attempt], first: int, last: int) -> Iterator[Attempt]:
    low = bisect_left(in_order, first, key=_start)
    high = bisect_right(in_order, last, key=_start)
    return map(in_order.__getitem__, range(low, high))  # A slice would copy attempts that are never looked at.
