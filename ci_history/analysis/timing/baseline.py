"""What is normal for one leg of a job, and for each of its steps."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

from ci_history.analysis.timing.durations import ENOUGH_GREENS, PLAIN_CHANGE, Durations, best_split
from ci_history.queries.executions import Execution, Steps, TimedStep
from ci_history.times import MINUTE

LATEST_GREENS = 50
RECENT_GREENS = 20
FEWEST_AT_A_SLOWER_PACE = 5
MINUTES_MORE = 2 * MINUTE  # A smaller delay is nothing to speak of, however short the job or step is.

STALL_FACTOR = 4  # A step has stalled, or is stuck, at this many times its normal length.
SHORT_STEP = 0.2  # This is a share of the job.
NORMAL_SLACK = 0.25  # The rest of a job is normal if it gains no more than this share of the job.
STAYS_SLOW = 3  # A step that is slow in this many of the latest runs has grown.

# These are shares of a limit.
NEAR_SHARE = 0.85
TIGHT_MEDIAN, TIGHT_P95 = 0.7, 0.8
FEWEST_FOR_A_MEDIAN = 2

_NEVER_PASSED = Durations(())


class Baseline:
    def __init__(self, greens: Sequence[Execution], steps: Steps, latest: Sequence[Execution] = ()) -> None:
        """Both lists are in order of starting. `latest` are the runs that passed or timed out."""
        self.greens = greens[-LATEST_GREENS:]
        self.current = _at_current_pace(self.greens)
        self.job = Durations.of(self.current)
        self._steps = steps
        self._latest = latest[-STAYS_SLOW:]
        self.crowds = cache(self._crowds)  # Every timeout at one limit asks the same.
        self.lately = cache(lambda step: Durations(seconds for _, seconds in self._passes(step)))

    @property
    def is_enough(self) -> bool:
        return len(self.greens) >= ENOUGH_GREENS

    @property
    def has_steps(self) -> bool:
        return bool(self._passes_by_step)

    def step(self, name: str) -> Durations:
        return self._current_steps.get(name, _NEVER_PASSED)

    def _passes(self, step: str | None) -> list[tuple[Execution, int]]:
        """Gives the seconds of a step, or of the whole job, in each of the latest greens."""
        return self._passes_by_step.get(step, []) if step else [(run, run.seconds) for run in self.greens]

    def gain(self, step: TimedStep) -> float:
        return step.seconds - self.step(step.name).median

    def lone_stall(self, run: Execution) -> TimedStep | None:
        """Finds the one short step that stalled and then passed, in a run that was otherwise normal."""
        [steps] = self._steps.of([run])
        stalled = max((step for step in steps if step.conclusion == "success"), key=self.gain, default=None)
        if stalled is None or not self._has_stalled(stalled):
            return None
        is_short = self.step(stalled.name).median < SHORT_STEP * self.job.median
        other_gains = sum(max(0, self.gain(step)) for step in steps if step is not stalled)
        is_alone = other_gains <= NORMAL_SLACK * self.job.median
        return stalled if is_short and is_alone and not self._stays_slow(stalled.name) else None

    def _crowds(self, limit_seconds: int, step: str | None = None) -> bool:
        """Whether the runs that pass come so close to this limit that a slow one must hit it."""
        seconds = [each for _, each in self._without_stalls(limit_seconds, step)]
        latest, everything = Durations(seconds[-ENOUGH_GREENS:]), Durations(seconds)
        return (
            max(seconds[-RECENT_GREENS:], default=0) > NEAR_SHARE * limit_seconds
            or (len(latest) >= FEWEST_FOR_A_MEDIAN and latest.median > TIGHT_MEDIAN * limit_seconds)
            or (everything.is_enough and everything.p95 > TIGHT_P95 * limit_seconds)
        )

    def recent(self, limit_seconds: int) -> list[Execution]:
        return [run for run, _ in self._without_stalls(limit_seconds, None)][-RECENT_GREENS:]

    def _without_stalls(self, limit_seconds: int, step: str | None) -> list[tuple[Execution, int]]:
        """A download that stalled is no reason to raise a job's limit. Only a long run's steps need to be read."""
        since = self.current[0].started_at if self.current else 0
        return [
            (run, seconds)
            for run, seconds in self._passes(step)
            if run.started_at >= since and (step or not self._is_long_by_a_stall(run, limit_seconds))
        ]

    def _is_long_by_a_stall(self, run: Execution, limit_seconds: int) -> bool:
        is_long = run.seconds > max(TIGHT_MEDIAN * limit_seconds, self.job.median + MINUTES_MORE / 2)
        return is_long and self.lone_stall(run) is not None

    def _has_stalled(self, step: TimedStep) -> bool:
        normal = self.step(step.name)
        return bool(normal) and step.seconds >= STALL_FACTOR * normal.median and self.gain(step) >= MINUTES_MORE

    def _stays_slow(self, name: str) -> bool:
        return len(self._latest) == STAYS_SLOW and all(
            any(step.name == name and self._has_stalled(step) for step in steps)
            for steps in self._steps.of(self._latest)
        )

    @cached_property
    def _passes_by_step(self) -> dict[str, list[tuple[Execution, int]]]:
        passes = defaultdict(list)
        for run, steps in zip(self.greens, self._steps.of(self.greens), strict=True):
            for step in steps:
                if step.conclusion == "success":
                    passes[step.name].append((run, step.seconds))
        return dict(passes)

    @cached_property
    def _current_steps(self) -> dict[str, Durations]:
        return {
            name: Durations(seconds for run, seconds in passes if run.started_at >= self.current[0].started_at)
            for name, passes in self._passes_by_step.items()
        }


def may_be_slower(greens: Sequence[Execution], other: Durations) -> bool:
    """Whether a baseline of these greens can lie above the other sample, wherever its current pace began.

    It cannot if a quarter of them are quick, counting back to any point. That is far cheaper to tell than the pace.
    """
    quick = 0
    for size, run in enumerate(reversed(greens), 1):
        quick += run.seconds <= other.p75
        if size >= FEWEST_AT_A_SLOWER_PACE and 4 * quick < size:
            return True
        if 4 * quick >= len(greens):
            break
    return False


def _at_current_pace(greens: Sequence[Execution]) -> Sequence[Execution]:
    """Keeps the greens since the pace last changed. A quicker pace needs more proof, as a cache can stay warm."""
    seconds = [run.seconds for run in greens]
    split = best_split(seconds, FEWEST_AT_A_SLOWER_PACE)
    if split is None:
        return greens
    older, newer = Durations(seconds[:split]), Durations(seconds[split:])
    is_quicker = newer.is_enough and older.is_above(Durations([newer.longest]), PLAIN_CHANGE)
    return greens[split:] if is_quicker or newer.is_above(older, PLAIN_CHANGE) else greens
