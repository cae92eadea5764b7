"""A job's cause, from its own message or else from its siblings'."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from ci_history.causes.messages import EXIT_CODE, read_message
from ci_history.causes.vocabulary import NO_CAUSE, UNKNOWN, Basis, Cause, Evidence, Verdict, unread

INFERENCE_SECONDS = 60
TOGETHER_SECONDS = 30

_CANCEL_WHOLE_RUNS = (Cause.CONCURRENCY, Cause.MANUAL)
CANCEL_MANY_JOBS = (*_CANCEL_WHOLE_RUNS, Cause.FAIL_FAST)


@dataclass(frozen=True, slots=True)
class StoppedJob:
    """A job that was cancelled, failed or timed out in this attempt, not a copy from an earlier one."""

    id: int
    conclusion: str
    ended_at: int
    run_seconds: int
    annotations: Evidence
    message: str | None = None  # This is its most telling annotation.
    refusal: str | None = None  # It failed with this error, in unknown words, and never got a runner.
    inferred: Verdict | None = None  # The workflow files show this.

    @property
    def said(self) -> Verdict:
        return (self.message and read_message(self.message)) or NO_CAUSE


def find_refusal(conclusion: str, errors: Sequence[str], *, got_runner: bool) -> str | None:
    """GitHub keeps adding reasons not to start a job, so any error on one that never started is taken for one."""
    if conclusion != "failure" or got_runner:
        return None
    # An exit code shows that it ran after all.
    return None if any(error.startswith(EXIT_CODE) for error in errors) else min(errors, default=None)


def is_test_report(conclusion: str | None, labels: str, message: str | None, *, got_runner: bool) -> bool:
    """A test reporter's check run is listed among the jobs, but has no labels, runner or steps.

    A job can lack them too, if it was cancelled or refused before its `runs-on` was worked out.
    """
    if labels or got_runner or conclusion == "cancelled":
        return False
    said = read_message(message) if message else None
    return not said or said.cause is not Cause.BLOCKED


class Siblings:
    """An attempt's stopped jobs, in order of ending."""

    def __init__(self, jobs: Collection[StoppedJob]) -> None:
        self.in_order = sorted(jobs, key=lambda job: (job.ended_at, job.id))
        cancelled = [job for job in self.in_order if job.conclusion == "cancelled"]
        self._with_many = [job for job in cancelled if job.said.cause in CANCEL_MANY_JOBS]
        self._with_the_run = [job for job in self._with_many if job.said.cause in _CANCEL_WHOLE_RUNS]
        self._unread = [job for job in cancelled if job.annotations is not Evidence.READ]
        # One annotation that can be read after all outweighs whatever the files suggested.
        self._may_infer = all(job.annotations is not Evidence.READ for job in jobs)

    def cancelled_with(self, job: StoppedJob) -> StoppedJob | None:
        """The sibling whose cause this job nearly always shares, so that reading it can wait."""
        return _nearest(self._with_many, job, TOGETHER_SECONDS) if job.conclusion == "cancelled" else None

    def verdict(self, job: StoppedJob) -> Verdict:
        if job.said.cause:
            return job.said
        if job.conclusion == "timed_out":
            return Verdict(Cause.JOB_TIMEOUT, Basis.CONCLUSION)
        if job.annotations is not Evidence.READ:
            return job.inferred if job.inferred and self._may_infer else unread(job.annotations)
        if job.conclusion != "cancelled":
            return Verdict(Cause.BLOCKED, Basis.INFERRED) if job.refusal else NO_CAUSE
        if sibling := _nearest(self._with_the_run, job, INFERENCE_SECONDS):
            return replace(sibling.said, basis=Basis.INFERRED)
        if sibling := _nearest(self._unread, job, INFERENCE_SECONDS):
            return unread(sibling.annotations)
        return UNKNOWN


def _nearest(in_order: Sequence[StoppedJob], job: StoppedJob, seconds: int) -> StoppedJob | None:
    position = bisect_left(in_order, job.ended_at, key=lambda other: other.ended_at)
    neighbours = in_order[max(0, position - 1) : position + 1]
    nearest = min(neighbours, key=lambda other: abs(other.ended_at - job.ended_at), default=None)
    return nearest if nearest and abs(nearest.ended_at - job.ended_at) <= seconds else None
