"""How much slower a job has become, in which step, and between which commits."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ci_history.analysis.timing.baseline import FEWEST_AT_A_SLOWER_PACE, RECENT_GREENS
from ci_history.analysis.timing.durations import Durations, best_split
from ci_history.analysis.timing.series import JobSeries, Leg, sizing_since
from ci_history.queries.executions import Execution, Steps

_LEAST_GROWTH = 1.05  # Less is not worth a sentence, however sure it is.


class Growth(NamedTuple):
    before_seconds: float
    after_seconds: float
    step: "StepGrowth | None"
    # These are the default branch's last quick commit and its first slow one, if the change was sudden.
    commits: tuple[str, str] | None


class StepGrowth(NamedTuple):
    name: str
    before_seconds: float
    after_seconds: float


def change_of_median(greens: Sequence[Execution]) -> float | None:
    """Compares the first runs with the last. Gives None unless the two samples lie apart."""
    size = min(RECENT_GREENS, len(greens) // 2)
    if size < FEWEST_AT_A_SLOWER_PACE:
        return None
    before, after = Durations.of(greens[:size]), Durations.of(greens[-size:])
    is_clear = after.is_above(before) or before.is_above(after)
    return after.median / before.median - 1 if is_clear and before.median else None


def growth(series: JobSeries, leg: Leg) -> Growth | None:
    since = sizing_since(series.history)
    greens = [run for run in leg.greens if run.created_at >= since]
    split = best_split([run.seconds for run in greens], FEWEST_AT_A_SLOWER_PACE)
    if split is None:
        return None
    first, last = greens[:split][:RECENT_GREENS], greens[split:][-RECENT_GREENS:]
    before, after = Durations.of(first), Durations.of(last)
    if not after.is_above(before) or after.median < _LEAST_GROWTH * before.median:
        return None
    commits = _sudden_change(series, greens, split, after.median - before.median)
    return Growth(before.median, after.median, _step_that_grew(series.steps, first, last), commits)


def _step_that_grew(steps: Steps, first: Sequence[Execution], last: Sequence[Execution]) -> StepGrowth | None:
    before, after = _step_durations(steps, first), _step_durations(steps, last)
    if not before:
        return None
    grown = [
        StepGrowth(name, before[name].median if name in before else 0, durations.median)
        for name, durations in after.items()
        if (durations.is_above(before[name]) if name in before else len(durations) > len(last) / 2)
    ]
    return max(grown, key=lambda step: step.after_seconds - step.before_seconds, default=None)


def _sudden_change(
    series: JobSeries, greens: Sequence[Execution], split: int, whole_gain: float
) -> tuple[str, str] | None:
    """The first slow run's own commit is often innocent, so this gives the whole range."""
    just_before = Durations.of(greens[:split][-FEWEST_AT_A_SLOWER_PACE:]).median
    just_after = Durations.of(greens[split:][:FEWEST_AT_A_SLOWER_PACE]).median
    if just_after - just_before < whole_gain / 2:
        return None
    midway = (just_before + just_after) / 2
    on_default = [run for run in greens if series.is_on_default_branch(run)]
    crossings = [(quick, slow) for quick, slow in pairwise(on_default) if quick.seconds < midway <= slow.seconds]
    if not crossings:
        return None
    quick, slow = min(crossings, key=lambda pair: abs(pair[1].started_at - greens[split].started_at))
    is_a_range = quick.head_sha and slow.head_sha and quick.head_sha != slow.head_sha
    return (quick.head_sha or "", slow.head_sha or "") if is_a_range else None


def _step_durations(steps: Steps, runs: Sequence[Execution]) -> dict[str, Durations]:
    seconds = defaultdict(list)
    for of_run in steps.of(runs):
        for step in of_run:
            seconds[step.name].append(step.seconds)
    return {name: Durations(each) for name, each in seconds.items()}
