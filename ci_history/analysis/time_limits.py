"""For each job that has timed out: how long it takes when it passes, against its limit."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from statistics import median

from ci_history.analysis import sizing
from ci_history.analysis.activity import FEWEST_CLEAN_RUNS, Activity, activity
from ci_history.analysis.files import Needs
from ci_history.analysis.history import History
from ci_history.analysis.sizing import ENOUGH_GREEN_RUNS, GRACE_SECONDS
from ci_history.analysis.streaks import FEWEST_IN_A_ROW, Streak
from ci_history.causes.vocabulary import Cause
from ci_history.queries.job_times import Execution, StepTime, TimedOutJob
from ci_history.times import MINUTE
from ci_history.workflows.model import StepDefinition, Trace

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
    """One job's timeouts at one limit. For a step's own limit, the seconds are those of that step."""

    repo: str
    repo_url: str
    workflow_id: int
    workflow: str
    job: str
    runner: str
    cause: Cause
    step: str | None
    limit_seconds: int | None
    timeouts: list[Execution]  # Both lists are in order of ending.
    greens: list[Execution]
    is_latest: bool = True  # The job has not timed out at another limit since.
    streak: Streak | None = None
    mended_streak: Streak | None = None  # All its timeouts came in a row, and that is over.
    hung_step: HungStep | None = None
    runner_stalled: bool = False
    active: bool = True
    # These come from the default branch's files.
    trace: Trace | None = None
    step_in_file: StepDefinition | None = None  # This is the step that hangs.
    needs: Needs = field(default_factory=Needs)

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
        return sizing.p95(self._durations)

    @cached_property
    def longest_seconds(self) -> int:
        return max((green.seconds for green in self.greens), default=0)

    @property
    def cap_minutes(self) -> int | None:
        return sizing.runner_cap(self.runner, self.longest_seconds)

    @property
    def seconds_in_file(self) -> int | None:
        """Says when the job would be stopped today, where the files tell."""
        minutes = sizing.effective_minutes(self.trace, self.cap_minutes)
        return minutes * MINUTE if minutes else None

    @property
    def in_force(self) -> bool:
        """It is the last limit that the job hit, and the file is not known to have another."""
        return self.is_latest and self.seconds_in_file in (None, self.stopped_after_seconds)

    @property
    def has_finding(self) -> bool:
        is_diagnosed = self.streak is not None or self.diagnosis in (Diagnosis.OUTGROWN, Diagnosis.HANGS)
        return self.cause is Cause.JOB_TIMEOUT and self.is_latest and self.active and is_diagnosed

    @property
    def has_room_in_file(self) -> bool:
        """The job had outgrown this limit, and the file now gives it enough."""
        if self.cause is not Cause.JOB_TIMEOUT or self.diagnosis is not Diagnosis.OUTGROWN or not self.seconds_in_file:
            return False
        return not sizing.is_tight(self.median_seconds or 0, self.p95_seconds or 0, self.seconds_in_file)

    @property
    def was_raised(self) -> bool:
        last_at, longest = self.timeouts[-1].ended_at, self.stopped_after_seconds + GRACE_SECONDS
        return any(green.ended_at > last_at and green.seconds > longest for green in self.greens)

    @property
    def passes_since(self) -> int:
        return sum(green.ended_at > self.timeouts[-1].ended_at for green in self.greens)

    def may_be_mended_streak(self, now: int) -> bool:
        """A job that was broken for a while and then mended is no rare hang, which would take long to rule out."""
        first_at, last_at = self.timeouts[0].ended_at, self.timeouts[-1].ended_at
        if len(self.timeouts) < FEWEST_IN_A_ROW or any(first_at < green.ended_at < last_at for green in self.greens):
            return False
        if self.diagnosis is Diagnosis.OUTGROWN or (self.diagnosis is Diagnosis.HANGS and self.activity(now).is_fixed):
            return False  # Those have findings of their own, which tell the success.
        return self.was_raised or self.passes_since >= FEWEST_CLEAN_RUNS

    def activity(self, now: int) -> Activity:
        timeout_times = [timeout.ended_at for timeout in self.timeouts]
        if self.mended_streak:
            return Activity(timeout_times[-1], self.passes_since, FEWEST_CLEAN_RUNS, is_settled=self.was_raised)
        if self.streak:
            return activity(timeout_times, [], now)
        state = activity(timeout_times, [green.ended_at for green in self.greens], now)
        has_ended = self.was_raised or not self.is_latest or self.has_room_in_file
        return replace(state, is_settled=True) if has_ended else state

    @property
    def diagnosis(self) -> Diagnosis:
        limit = self.stopped_after_seconds
        if self.median_seconds is None or self.p95_seconds is None:
            return Diagnosis.TOO_FEW_GREEN_RUNS
        if self.streak:  # The green runs are from before whatever changed.
            return Diagnosis.UNCLEAR
        if sizing.is_tight(self.median_seconds, self.p95_seconds, limit):
            return Diagnosis.OUTGROWN
        # A job that passes once it is given longer had grown, however short its earlier runs were.
        hangs = limit >= HANG_FACTOR * self.p95_seconds and not self.was_raised
        return Diagnosis.HANGS if hangs else Diagnosis.UNCLEAR

    @cached_property
    def _durations(self) -> list[int]:
        """Gives the green durations in order, or none where they are too few to say anything."""
        return sorted(green.seconds for green in self.greens) if len(self.greens) >= ENOUGH_GREEN_RUNS else []


def of_jobs(history: History, jobs: list[TimedOutJob]) -> list[TimeLimit]:
    by_job = defaultdict(list)
    for job in jobs:
        by_job[job.workflow_id, job.name, job.cause].append(job)
    return [_of_job(history, job, at_each_limit) for at_each_limit in by_job.values() for job in at_each_limit]


def with_activity(history: History, limit: TimeLimit) -> TimeLimit:
    """It has not ended while that is in doubt."""
    state = limit.activity(history.as_of)
    is_in_doubt = not limit.streak and state.doubt(history.by_workflow.get(limit.workflow_id, []))
    return replace(limit, active=state.active or bool(is_in_doubt))


def _of_job(history: History, job: TimedOutJob, at_each_limit: list[TimedOutJob]) -> TimeLimit:
    # A job's steps can have several limits at once, so one of those does not follow another.
    is_own_limit = job.cause is Cause.JOB_TIMEOUT
    others = [other for other in at_each_limit if other is not job and is_own_limit]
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
        greens=_comparable_greens(job, others) if is_own_limit else job.greens,
        is_latest=all(other.timeouts[-1] < job.timeouts[-1] for other in others),
    )


def _comparable_greens(job: TimedOutJob, at_other_limits: list[TimedOutJob]) -> list[Execution]:
    """Leaves out the green runs that are known to have run under a limit that would skew them.

    Under a lower limit only the quick runs passed. Under a higher one, runs passed that this one would have stopped.
    """
    if job.limit_seconds is None:
        return job.greens
    first_at, last_at = job.timeouts[0].ended_at, job.timeouts[-1].ended_at
    too_long = [green.ended_at for green in job.greens if green.seconds > job.limit_seconds + GRACE_SECONDS]
    at_lower, at_any_other = [], []
    for other in at_other_limits:
        times = [timeout.ended_at for timeout in other.timeouts]
        at_any_other += times
        if other.limit_seconds and other.limit_seconds < job.limit_seconds:
            at_lower += times
    since = max((time for time in at_lower + too_long if time < first_at), default=0)
    until = math.inf
    if any(time > last_at for time in at_any_other):
        until = min(time for time in at_any_other + too_long if time > last_at)
    return [green for green in job.greens if since < green.ended_at < until]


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


def with_hung_step(
    limit: TimeLimit,
    green_steps: list[StepTime],
    timed_out_steps: list[StepTime],
    seconds_in_ended_steps: dict[int, int],
) -> TimeLimit:
    """Adds what most often accounts for over half of the overrun: a step, or the runner once every step had ended."""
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
    stalls = sum(
        timeout.seconds - seconds_in_ended_steps[timeout.job_id] > job_overrun[timeout.job_id] / 2
        for timeout in limit.timeouts
        if timeout.job_id in seconds_in_ended_steps
    )
    if stalls > max(culprits.values(), default=0):
        return replace(limit, runner_stalled=True)
    if not culprits:
        return limit
    [(step, _)] = culprits.most_common(1)
    return replace(limit, hung_step=HungStep(step, medians[step], max(green_seconds[step])))
