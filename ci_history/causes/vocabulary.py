"""The words in which cihist answers. Their values are public."""

from dataclasses import dataclass
from enum import StrEnum


class Cause(StrEnum):
    CONCURRENCY = "concurrency"
    JOB_TIMEOUT = "job_timeout"
    STEP_TIMEOUT = "step_timeout"
    FAIL_FAST = "fail_fast"
    MANUAL = "manual"
    NO_RUNNER = "no_runner"
    RUNNER_LOST = "runner_lost"
    BLOCKED = "blocked"
    PLATFORM = "platform"
    UNKNOWN = "unknown"
    UNREAD = "unread"


class Basis(StrEnum):
    ANNOTATION = "annotation"
    INFERRED = "inferred"
    CONCLUSION = "conclusion"


class Evidence(StrEnum):
    """Whether an attempt's job list, or a job's annotations, are in hand."""

    PENDING = "pending"
    READ = "read"
    GONE = "gone"


class Preview(StrEnum):
    """What came of asking GraphQL for an attempt's stopped jobs, ahead of its job list."""

    READ = "read"
    DECLINED = "declined"  # The answer was in doubt, so nothing of it was kept.
    WRONG = "wrong"  # The job list turned out to disagree with it.


TIMEOUTS = frozenset({Cause.JOB_TIMEOUT, Cause.STEP_TIMEOUT})

# GitHub's conclusions: those that may have a cause, and those of attempts that never ran.
STOPPED = frozenset({"cancelled", "failure", "timed_out"})
NEVER_RAN = frozenset({"skipped", "action_required"})


@dataclass(frozen=True, slots=True)
class Verdict:
    cause: Cause | None = None
    basis: Basis | None = None
    unread_reason: Evidence | None = None
    limit_seconds: int | None = None
    concurrency_group: str | None = None


NO_CAUSE = Verdict()
UNKNOWN = Verdict(Cause.UNKNOWN)


def unread(reason: Evidence) -> Verdict:
    return Verdict(Cause.UNREAD, unread_reason=reason)
