"""A job's cause, from its own message or else from its siblings'."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from ci_history.causes.messages import read_message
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

    @property
    def said(self) -> Verdict:
        return (self.message and read_message(self.message)) or NO_CAUSE


class Siblings:
    """An attempt's stopped jobs, in order of ending."""

    def __init__(self, jobs: Collection[StoppedJob]) -> None:
        self.in_order = sorted(jobs, key=lambda job: (job.ended_at, job.id))
        cancelled = [job for job in self.in_order if job.conclusion == "cancelled"]
        self._with_many = [job for job in cancelled if job.said.cause in CANCEL_MANY_JOBS]
        self._with_the_run = [job for job in self._with_many if job.said.cause in _CANCEL_WHOLE_RUNS]
        self._unread = [job for job in cancelled if job.annotations is not Evidence.READ]

    def cancelled_with(self, job: StoppedJob) -> StoppedJob | None:
        """The sibling whose cause this job nearly always shares, so that reading it can wait."""
        return _nearest(self._with_many, job, TOGETHER_SECONDS) if job.conclusion == "cancelled" else None

    def verdict(self, job: StoppedJob) -> Verdict:
        if job.said.cause:
            return job.said
        if job.conclusion == "timed_out":
            return Verdict(Cause.JOB_TIMEOUT, Basis.CONCLUSION)
        if job.annotations is not Evidence.READ:
            return unread(job.annotations)
        if job.conclusion != "cancelled":
            return NO_CAUSE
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
