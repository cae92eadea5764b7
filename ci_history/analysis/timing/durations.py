"""Statistics on a sample of durations."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate

from ci_history.queries.executions import Execution

ENOUGH_GREENS = 10
PLAIN_CHANGE = 1.2  # One sample is plainly slower if its quick runs take this many times the other's slow ones.


class Durations:
    """A sample of seconds. Every figure of an empty one is 0."""

    def __init__(self, seconds: Iterable[int]) -> None:
        in_order = sorted(seconds)
        self._size = size = len(in_order)
        in_order = in_order or [0]
        self.median = (in_order[size // 2] + in_order[-(size // 2) - 1]) / 2 if size else 0
        # These go by the nearest rank, so for under 20 runs the p95 is the longest.
        self.p25 = in_order[math.ceil(0.25 * size) - 1]
        self.p75 = in_order[math.ceil(0.75 * size) - 1]
        self.p95 = in_order[math.ceil(0.95 * size) - 1]
        self.longest = in_order[-1]
        self.is_enough = size >= ENOUGH_GREENS

    @classmethod
    def of(cls, runs: Iterable[Execution]) -> "Durations":
        return cls([run.seconds for run in runs])

    def __len__(self) -> int:
        return self._size

    def is_above(self, other: "Durations", factor: float = 1) -> bool:
        """Whether the middle halves of the two samples lie apart. A job with two usual lengths flips its median."""
        return bool(other) and self.p25 > factor * other.p75


def best_split(seconds: Sequence[int], fewest: int) -> int | None:
    """Finds where a series divides into the two most different parts, each of at least `fewest`."""
    sums = [0.0, *accumulate(map(math.log1p, seconds))]
    length = len(seconds)

    def contrast(split: int) -> float:
        return (sums[-1] * split - sums[split] * length) ** 2 / (split * (length - split))

    return max(range(fewest, length - fewest + 1), key=contrast, default=None)
