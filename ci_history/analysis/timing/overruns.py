"""Reads a run that took far longer than normal by its steps: was it stuck, or slow?"""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from ci_history.analysis.timing.baseline import MINUTES_MORE, NORMAL_SLACK, STALL_FACTOR, Baseline
from ci_history.causes.vocabulary import Cause
from ci_history.queries.executions import Execution, TimedStep
from ci_history.workflows.model import StepDefinition

OVERRUN_FACTOR = 2  # This is a multiple of the job's p95.
NEARLY = 0.75  # A step is not stuck at a length if it has lately passed at this share of it.
_NEGLIGIBLE = 0.05  # Beside a long hang, a delay of this share of it in the earlier steps does not count.
# Such a job waits for a runner that is gone, so its length says nothing about its steps.
_NOT_ITS_OWN_DOING = (Cause.RUNNER_LOST, Cause.NO_RUNNER, Cause.PLATFORM, Cause.BLOCKED)

StepInFile = Callable[[str], StepDefinition | None]


class Reading(StrEnum):
    STUCK = "stuck"
    SLOW = "slow"
    UNCLEAR = "unclear"
    NOT_FETCHED = "not_fetched"  # Its steps are still to come.


class Overrun(NamedTuple):
    run: Execution
    baseline: Baseline
    reading: Reading
    step: TimedStep | None = None  # This was running at the end. It is None where that is not one known step.
    gainer: TimedStep | None = None  # This gained the most time.
    runner_stalled: bool = False  # Every step had ended, and the job went on.

    @property
    def limited_step(self) -> str | None:
        """Names the step whose own limit ended the run."""
        return self.step.name if self.step and self.run.cause == Cause.STEP_TIMEOUT else None


def is_overrun(run: Execution, baseline: Baseline) -> bool:
    if run.timed_out:
        return True
    return not run.passed and run.cause not in _NOT_ITS_OWN_DOING and is_far_too_long(run.seconds, baseline)


def is_far_too_long(seconds: int, baseline: Baseline) -> bool:
    p95 = baseline.job.p95
    return baseline.is_enough and seconds >= max(OVERRUN_FACTOR * p95, p95 + MINUTES_MORE)


def read(run: Execution, steps: Sequence[TimedStep], baseline: Baseline, in_file: StepInFile) -> Overrun:
    if run.runner is None:
        return Overrun(run, baseline, Reading.NOT_FETCHED)
    # A `wait` step is as late as the step that it waits for, and is never to blame.
    working = [step for step in steps if (defined := in_file(step.name)) is None or defined.does_work]
    running = _running_at_the_end(run, working)
    finished = [step for step in working if step.conclusion == "success"]
    gainer = max(working, key=baseline.gain, default=None) if baseline.has_steps else None
    stuck = [step for step in running if _is_stuck(step.seconds, baseline, step.name)]
    step = _sole(stuck or running, in_file)

    if stuck and _were_normal(finished, baseline, max(map(baseline.gain, stuck))):
        return Overrun(run, baseline, Reading.STUCK, step, gainer)
    if not (steps and baseline.has_steps) and _is_stuck(run.seconds, baseline, None):
        return Overrun(run, baseline, Reading.STUCK)
    if steps and not running and _went_on_after_its_steps(run, steps, baseline):
        return Overrun(run, baseline, Reading.STUCK, runner_stalled=True)
    is_slow = _is_slow(run, step, finished, baseline)
    return Overrun(run, baseline, Reading.SLOW if is_slow else Reading.UNCLEAR, step, gainer)


def _running_at_the_end(run: Execution, steps: Sequence[TimedStep]) -> list[TimedStep]:
    unfinished = [step for step in steps if step.conclusion != "success"]
    if run.cause == Cause.STEP_TIMEOUT:  # GitHub does not mark the step, but only it ran for as long as the limit.
        return [step for step in unfinished if step.seconds >= (run.limit_seconds or 0)]
    return [step for step in unfinished if step.conclusion != "failure"] or unfinished


def _sole(steps: list[TimedStep], in_file: StepInFile) -> TimedStep | None:
    """A server in the background lasts as long as the tests beside it. Other steps that tie are all left unnamed."""
    in_front = [step for step in steps if not ((defined := in_file(step.name)) and defined.is_background)] or steps
    longest = max((step.seconds for step in in_front), default=0)
    tied = [step for step in in_front if step.seconds >= longest / 2]
    return tied[0] if len(tied) == 1 else None


def _is_stuck(seconds: int, baseline: Baseline, step: str | None) -> bool:
    normal = baseline.step(step) if step else baseline.job
    lately = baseline.lately(step)
    is_far_longer = seconds >= max(STALL_FACTOR * normal.p95, normal.p95 + MINUTES_MORE)
    return lately.is_enough and is_far_longer and lately.longest < NEARLY * seconds


def _were_normal(finished: Sequence[TimedStep], baseline: Baseline, hang_seconds: float) -> bool:
    delay = sum(max(0, step.seconds - baseline.step(step.name).p95) for step in finished)
    return delay <= max(MINUTES_MORE / 2, NORMAL_SLACK * baseline.job.median, _NEGLIGIBLE * hang_seconds)


def _went_on_after_its_steps(run: Execution, steps: Sequence[TimedStep], baseline: Baseline) -> bool:
    idle_seconds = run.seconds - sum(step.seconds for step in steps)
    return is_far_too_long(run.seconds, baseline) and idle_seconds > (run.seconds - baseline.job.median) / 2


def _is_slow(run: Execution, step: TimedStep | None, finished: Sequence[TimedStep], baseline: Baseline) -> bool:
    if run.cause == Cause.STEP_TIMEOUT:
        return step is not None and baseline.crowds(run.limit_seconds or step.seconds, step.name)
    if run.cause != Cause.JOB_TIMEOUT:
        return False
    if baseline.crowds(run.limit_seconds or run.seconds):
        return True
    if not baseline.has_steps or baseline.lone_stall(run):
        return False
    slow_work = sum(map(baseline.gain, finished))
    ended_in_clean_up = step is not None and step.name.startswith("Post ")
    overrun = run.seconds - baseline.job.median
    return slow_work > max(0, overrun / 2) or (ended_in_clean_up and slow_work >= MINUTES_MORE)
