"""For each job that has timed out: how long it takes when it passes, against its limit."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from statistics import median

from ci_history.analysis.history import History
from ci_history.causes.vocabulary import Cause
from ci_history.queries.job_times import Execution, StepTime, TimedOutJob

ENOUGH_GREEN_RUNS = 10
TIGHT_MEDIAN, TIGHT_P95 = 0.7, 0.8  # These are shares of the limit.
HANG_FACTOR = 2  # A job hangs if its limit is at least this many times its p95.
_STEP_SAMPLE = 50  # The steps of this many of the latest runs are compared.


class Diagnosis(StrEnum):
    OUTGROWN = "outgrown"
    HANGS = "hangs"
    UNCLEAR = "unclear"
    TOO_FEW_GREEN_RUNS = "too_few_green_runs"


@dataclass(frozen=True)
class HungStep:
    name: str
    usual_seconds: float
    longest_green_seconds: int


@dataclass(frozen=True)
class TimeLimit:
    """For a step's own limit, the seconds are those of that step."""

    repo: str
    repo_url: str
    workflow_id: int
    workflow: str
    job: str
    runner: str
    cause: Cause
    step: str | None
    limit_seconds: int | None  # This is the limit at the latest timeout.
    timeouts: list[Execution]  # Both lists are in order of ending.
    greens: list[Execution]
    hung_step: HungStep | None = None

    @property
    def url(self) -> str:
        return f"{self.repo_url}/actions/runs/{self.timeouts[-1].run_id}/job/{self.timeouts[-1].job_id}"

    @property
    def stopped_after_seconds(self) -> int:
        return self.limit_seconds or self.timeouts[-1].seconds

    @cached_property
    def median_seconds(self) -> float | None:
        return median(self._durations) if self._durations else None

    @cached_property
    def p95_seconds(self) -> int | None:
        return self._durations[math.ceil(0.95 * len(self._durations)) - 1] if self._durations else None

    @property
    def diagnosis(self) -> Diagnosis:
        limit = self.stopped_after_seconds
        if self.median_seconds is None or self.p95_seconds is None:
            return Diagnosis.TOO_FEW_GREEN_RUNS
        if self.median_seconds > TIGHT_MEDIAN * limit or self.p95_seconds > TIGHT_P95 * limit:
            return Diagnosis.OUTGROWN
        return Diagnosis.HANGS if limit >= HANG_FACTOR * self.p95_seconds else Diagnosis.UNCLEAR

    @cached_property
    def _durations(self) -> list[int]:
        """Gives the green durations in order, or none where they are too few to say anything."""
        return sorted(green.seconds for green in self.greens) if len(self.greens) >= ENOUGH_GREEN_RUNS else []


def of_job(history: History, job: TimedOutJob) -> TimeLimit:
    return TimeLimit(
        repo=history.repo.name,
        repo_url=history.repo.url,
        workflow_id=job.workflow_id,
        workflow=history.workflow(job.workflow_id),
        job=job.name,
        runner=job.runner,
        cause=job.cause,
        step=None,
        limit_seconds=job.limit_seconds,
        timeouts=job.timeouts,
        greens=job.greens,
    )


def timed_out_step(limit: TimeLimit, steps_of_latest_timeout: list[StepTime]) -> str | None:
    """GitHub does not mark the step. It is known if only one that did not pass ran for as long as the limit."""
    long_enough = [
        timed.step
        for timed in steps_of_latest_timeout
        if timed.conclusion in ("failure", "cancelled", None) and timed.seconds >= (limit.limit_seconds or 0)
    ]
    return long_enough[0] if len(long_enough) == 1 else None


def narrowed_to_step(limit: TimeLimit, step: str | None, steps: list[StepTime]) -> TimeLimit:
    """Puts the step's seconds in place of the job's. A green run that did not run the step is dropped."""
    seconds = {timed.job_id: timed.seconds for timed in steps if timed.step == step and timed.conclusion != "skipped"}
    timeouts = [timeout._replace(seconds=seconds.get(timeout.job_id, timeout.seconds)) for timeout in limit.timeouts]
    greens = [green._replace(seconds=seconds[green.job_id]) for green in limit.greens if green.job_id in seconds]
    return replace(limit, step=step, timeouts=timeouts, greens=greens)


def step_sample(executions: list[Execution]) -> list[Execution]:
    """Picks the runs whose steps `with_hung_step` needs."""
    return executions[-_STEP_SAMPLE:]


def with_hung_step(limit: TimeLimit, green_steps: list[StepTime], timed_out_steps: list[StepTime]) -> TimeLimit:
    """Adds the step that most often accounts for over half of the time by which the job overran."""
    green_seconds: dict[str, list[int]] = defaultdict(list)
    for timed in green_steps:
        if timed.conclusion == "success":
            green_seconds[timed.step].append(timed.seconds)
    medians = {step: median(seconds) for step, seconds in green_seconds.items()}
    job_overrun = {timeout.job_id: timeout.seconds - (limit.median_seconds or 0) for timeout in limit.timeouts}
    culprits = Counter(
        timed.step
        for timed in timed_out_steps
        if timed.step in medians and timed.seconds - medians[timed.step] > job_overrun[timed.job_id] / 2
    )
    if not culprits:
        return limit
    [(step, _)] = culprits.most_common(1)
    return replace(limit, hung_step=HungStep(step, medians[step], max(green_seconds[step])))
