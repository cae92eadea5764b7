"""Statistics on a sample of durations."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate

ENOUGH_GREENS = 10
PLAIN_CHANGE = 1.2  # One sample is plainly slower if its quick runs take this many times the other's slow ones.


class Durations:
    """Every figure of an empty sample is 0."""

    def __init__(self, seconds: Iterable[int]) -> None:
        self._in_order = in_order = sorted(seconds)
        middle = len(in_order) // 2
        self.median = (in_order[middle] + in_order[-middle - 1]) / 2 if in_order else 0
        self.p95 = self._nearest_rank(0.95)  # For under 20 runs, this is the longest.
        self.longest = self._nearest_rank(1)
        self.is_enough = len(in_order) >= ENOUGH_GREENS

    def __len__(self) -> int:
        return len(self._in_order)

    def is_above(self, other: "Durations", factor: float = 1) -> bool:
        """Whether the middle halves of the two samples lie apart. A job with two usual lengths flips its median."""
        return bool(other) and self._nearest_rank(0.25) > factor * other._nearest_rank(0.75)

    def _nearest_rank(self, share: float) -> int:
        return self._in_order[math.ceil(share * len(self._in_order)) - 1] if self._in_order else 0


def best_split(seconds: Sequence[int], fewest: int) -> int | None:
    """Finds where a series divides into the two most different parts, each of at least `fewest`."""
    sums = [0.0, *accumulate(map(math.log1p, seconds))]
    length = len(seconds)

    def contrast(split: int) -> float:
        return (sums[-1] * split - sums[split] * length) ** 2 / (split * (length - split))

    return max(range(fewest, length - fewest + 1), key=contrast, default=None)
