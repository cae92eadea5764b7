"""How long each run and job would take if left alone. For one that concurrency cancelled, that is an estimate."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from operator import attrgetter
from typing import NamedTuple

from ci_history.analysis.timing.durations import Durations
from ci_history.causes.model import Attempt, AttemptKey
from ci_history.causes.successors import SECONDS_AFTER
from ci_history.causes.vocabulary import Cause
from ci_history.queries.executions import TimedJob

NEAREST_RUNS = 10

JobsOf = Callable[[Iterable[int]], Mapping[AttemptKey, Sequence[TimedJob]]]  # It takes the ids of runs.


class JobWork(NamedTuple):
    name: str
    offset: int  # It is created this long after its run's first job.
    seconds: int


class Work:
    """The lengths of one workflow's runs and jobs."""

    def __init__(self, attempts: Sequence[Attempt], jobs_of: JobsOf, now: int) -> None:
        # A run that GitHub never started takes no group.
        self.attempts = [one for one in attempts if one.conclusion not in ("action_required", "startup_failure")]
        self._jobs_of = jobs_of
        self._now = now
        self.seconds = cache(self._find_seconds)  # Every trial asks the same.
        self._finished_seconds = cache(lambda attempt: _worked_seconds(attempt, attempt.last_seen_at))
        self._nearest = cache(self._find_nearest)
        self._finished: dict[str | None, list[Attempt]] = defaultdict(list)
        for attempt in attempts:
            if attempt.conclusion in ("success", "failure") and not attempt.was_replaced:
                self._finished[attempt.event].append(attempt)
                self._finished[None].append(attempt)

    @cached_property
    def stored_jobs(self) -> Mapping[AttemptKey, Sequence[TimedJob]]:
        return self._jobs_of(attempt.run_id for attempt in self.attempts)

    def _find_seconds(self, attempt: Attempt) -> int:
        if attempt.ended_at is not None and not attempt.was_replaced:
            return _worked_seconds(attempt, attempt.ended_at)
        usual = [self._finished_seconds(other) for other in self._nearest(attempt)]
        at_least = _worked_seconds(attempt, (attempt.stopped_at or self._now) + SECONDS_AFTER + 1)
        return max(at_least if attempt.status != "pending" else 0, round(Durations(usual).median))

    def runner_seconds(self, attempt: Attempt) -> float:
        if attempt.run_seconds is not None and not attempt.was_replaced:
            return attempt.run_seconds
        usual = [other.run_seconds for other in self._nearest(attempt) if other.run_seconds is not None]
        return max(Durations(usual or [self.seconds(attempt)]).median, attempt.run_seconds or 0)

    def jobs(self, attempt: Attempt) -> list[JobWork] | None:
        """A run that has no stored jobs is taken to have its neighbour's. None means that it has no such neighbour."""
        if attempt.conclusion == "skipped":
            return []
        nearest = [other for other in self._nearest(attempt) if other.key in self.stored_jobs]
        shown = attempt if attempt.key in self.stored_jobs else next(iter(nearest), None)
        if shown is None:
            return None
        began_at = shown.first_job_at or shown.started_at
        jobs = [job for job in self.stored_jobs[shown.key] if job.conclusion != "skipped"]
        return [
            JobWork(job.name, max(0, (job.created_at or began_at) - began_at), self._job_seconds(job, nearest))
            for job in jobs
        ]

    def _job_seconds(self, job: TimedJob, nearest: Sequence[Attempt]) -> int:
        if job.cause != Cause.CONCURRENCY:
            return _ran_seconds(job)
        usual = [
            _ran_seconds(like) for other in nearest for like in self.stored_jobs[other.key] if like.name == job.name
        ]
        # Its wait for a runner is not replayed, yet it is known to have held the group until it was cancelled.
        held = (job.ended_at or 0) - (job.created_at or job.started_at or 0) if job.started_at else 0
        return max(held + SECONDS_AFTER + 1, round(Durations(usual).median))

    def _find_nearest(self, attempt: Attempt) -> list[Attempt]:
        finished = self._finished.get(attempt.event) or self._finished[None]
        middle = bisect_left(finished, attempt.started_at, key=attrgetter("started_at"))
        around = finished[max(0, middle - NEAREST_RUNS) : middle + NEAREST_RUNS]
        return sorted(around, key=lambda other: abs(other.started_at - attempt.started_at))[:NEAREST_RUNS]


def _worked_seconds(attempt: Attempt, until: int) -> int:
    """Leaves out the time for which it waited in its group."""
    began_at = attempt.first_job_at or (attempt.started_at if attempt.run_seconds != 0 else until)
    return max(1, until - max(began_at, attempt.started_at))


def _ran_seconds(job: TimedJob) -> int:
    return max(1, job.ended_at - job.started_at) if job.ended_at and job.started_at else 1
