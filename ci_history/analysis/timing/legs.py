"""Holds one leg of a job against its limit, and reads each of its overruns."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from ci_history.analysis.grouping import grouped
from ci_history.analysis.timing import overruns, sizing
from ci_history.analysis.timing.baseline import (
    LATEST_GREENS,
    NEAR_SHARE,
    STALL_FACTOR,
    STAYS_SLOW,
    Baseline,
    may_be_slower,
)
from ci_history.analysis.timing.durations import ENOUGH_GREENS, Durations
from ci_history.analysis.timing.overruns import Overrun
from ci_history.analysis.timing.series import JobSeries, Leg
from ci_history.analysis.timing.streaks import Streak, latest_streak
from ci_history.causes.vocabulary import Cause
from ci_history.queries.executions import Execution, JobKey, Steps
from ci_history.times import MINUTE
from ci_history.workflows.model import Trace

_OTHER_WORK = 1.5  # A caller or a branch whose runs take this many times as long has more to do.

_branch = attrgetter("is_fork", "branch")


class JudgedLeg(NamedTuple):
    leg: Leg
    baseline: Baseline
    cap_minutes: int | None
    file_minutes: int | None  # The file, the default or the runner's cap would stop it then. None is unknown.
    overruns: Sequence[Overrun]
    streak: Streak | None
    recent: Sequence[Execution]  # These greens show how much room it has. There are enough of them, or none.

    @property
    def limit_minutes(self) -> int | None:
        """Where the file does not tell, the latest timeout may."""
        hit = [one.run.limit_seconds for one in self.overruns if one.run.cause == Cause.JOB_TIMEOUT]
        return self.file_minutes or (hit[-1] // MINUTE if hit and hit[-1] else None)

    @property
    def room_seconds(self) -> int | None:
        if not self.recent or not self.file_minutes:
            return None
        return self.file_minutes * MINUTE - Durations.of(self.recent).p95

    @property
    def is_near(self) -> bool:
        room = self.room_seconds
        return room is not None and room < (1 - NEAR_SHARE) * (self.file_minutes or 0) * MINUTE

    def near_runs(self, greens: Sequence[Execution]) -> list[Execution]:
        return _near_runs(greens, self.file_minutes or 0)


def is_suspect(trace: Trace | None, greens: Sequence[Execution], longest_stop: int, steps: Steps) -> bool:
    """Tells from a leg's latest greens whether its whole series is worth reading, though it has not timed out."""
    minutes = sizing.effective_minutes(trace, _cap(greens))
    if minutes and _near_runs(greens, minutes):
        return True
    # The baseline may turn out to be only the quicker part of these greens.
    quicker_half = sorted(greens, key=attrgetter("seconds"))[: max(ENOUGH_GREENS, len(greens) // 2)]
    return longest_stop > 0 and overruns.is_far_too_long(longest_stop, Baseline(quicker_half, steps))


def judge_leg(series: JobSeries, leg: Leg) -> JudgedLeg:
    cap = _cap(leg.greens) if leg.greens else _cap(leg.runs)
    minutes = sizing.effective_minutes(leg.trace, cap)
    under_this_limit = _under_this_limit(series, leg.greens, minutes)
    latest = [run for run in leg.runs[-LATEST_GREENS:] if run.passed or run.timed_out][-STAYS_SLOW:]
    baseline = Baseline(
        under_this_limit if len(under_this_limit) >= ENOUGH_GREENS else leg.greens, series.steps, latest
    )
    read = _read_overruns(series, leg, baseline)
    recent = []
    if minutes and len(under_this_limit) >= ENOUGH_GREENS:
        recent = _without_a_lone_slow_branch(series, baseline, minutes)
    streak = latest_streak(series, leg, [one for one in read if one.run.timed_out])
    return JudgedLeg(leg, baseline, cap, minutes, read, streak, recent)


def _cap(runs: Sequence[Execution]) -> int | None:
    """Gives the minutes after which the latest run's runner stops any job."""
    longest_green = max((run.seconds for run in runs[-LATEST_GREENS:] if run.passed), default=0)
    return sizing.runner_cap(next((run.runner for run in reversed(runs) if run.runner), None), longest_green)


def _near_runs(greens: Sequence[Execution], minutes: int) -> list[Execution]:
    return [run for run in greens if run.seconds > NEAR_SHARE * minutes * MINUTE]


def _under_this_limit(series: JobSeries, greens: Sequence[Execution], minutes: int | None) -> Sequence[Execution]:
    """A run that outlasted the limit and passed had another file, so its branch tells nothing of this one.

    If that is the default branch, the limit has been lowered since, and every earlier run is from the old one.
    """
    too_long = [run for run in greens if minutes and run.seconds > minutes * MINUTE + sizing.GRACE_SECONDS]
    if not too_long:
        return greens
    lowered_at = max((run.started_at for run in too_long if series.is_on_default_branch(run)), default=0)
    own_files = {_branch(run) for run in too_long if not series.is_on_default_branch(run)}
    return [run for run in greens if run.started_at > lowered_at and _branch(run) not in own_files]


def _without_a_lone_slow_branch(series: JobSeries, baseline: Baseline, minutes: int) -> list[Execution]:
    """Where one branch is slow and enough runs elsewhere are not, it is that branch's change that takes the time."""
    recent = baseline.recent(minutes * MINUTE)
    near = _near_runs(recent, minutes)
    if len(set(map(_branch, near))) == 1 and not series.is_on_default_branch(near[0]):
        others = [run for run in baseline.greens if _branch(run) != _branch(near[0])]
        if len(others) >= ENOUGH_GREENS:
            return Baseline(others, series.steps).recent(minutes * MINUTE)
    return recent


def _read_overruns(series: JobSeries, leg: Leg, today: Baseline) -> list[Overrun]:
    suspects = [run for run in leg.runs if not run.passed and overruns.is_overrun(run, today)]
    if not suspects:
        return []
    by_caller, by_branch = grouped(leg.greens, attrgetter("workflow_id", "job")), grouped(leg.greens, _branch)

    @cache
    def of_caller(key: JobKey) -> Baseline | None:
        return _if_other_work(series, by_caller[key], today)

    @cache
    def of_branch(branch: tuple[bool, str | None]) -> Baseline | None:
        return _if_other_work(series, by_branch[branch], today)

    @cache
    def as_it_was(greens_before: int) -> Baseline:
        greens = leg.greens[max(0, greens_before - LATEST_GREENS) : greens_before]
        then = Baseline(greens, series.steps) if may_be_slower(greens, today.job) else today
        return then if then.is_enough and then.job.is_above(today.job) else today

    def baseline_for(run: Execution) -> Baseline:
        """Gives today's baseline, unless this run's caller, branch or time is known for longer runs."""
        for like in filter(None, [of_caller(run.key), of_branch(_branch(run))]):
            # A few slower runs are no excuse for one that is far longer still.
            if like.is_enough or run.seconds < STALL_FACTOR * Durations.of(like.greens).longest:
                return like
        return as_it_was(bisect_left(leg.greens, run))

    confirmed = [(run, baseline) for run in suspects if overruns.is_overrun(run, baseline := baseline_for(run))]
    steps = series.steps.of([run for run, _ in confirmed])
    return [
        overruns.read(run, its_steps, baseline, series.step_in_file)
        for (run, baseline), its_steps in zip(confirmed, steps, strict=True)
    ]


def _if_other_work(series: JobSeries, greens: Sequence[Execution], today: Baseline) -> Baseline | None:
    is_slower = Durations.of(greens[-LATEST_GREENS:]).is_above(today.job, _OTHER_WORK)
    return Baseline(greens, series.steps) if is_slower else None
