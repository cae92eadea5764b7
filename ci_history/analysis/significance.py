"""Whether two shares differ by more than luck would explain."""

import math
from collections.abc import Collection
from typing import NamedTuple

MOST_LUCK = 0.01
LEAST_CHANGE = 0.1  # This is a part of the higher share. A smaller change is not news, however sure it is.


class Share(NamedTuple):
    hits: int
    attempts: int

    @property
    def value(self) -> float:
        return self.hits / self.attempts


def differ(first: Share, second: Share, hits_per_event: float = 1) -> bool:
    """Uses Fisher's exact test, both ways. Hits that come together count as one event."""
    lower, higher = sorted((first, second), key=lambda share: share.value)
    if higher.value - lower.value <= LEAST_CHANGE * higher.value:
        return False
    return 2 * _chance_of_so_many(_scaled(higher, hits_per_event), _scaled(lower, hits_per_event)) < MOST_LUCK


def hits_per_event(hits_per_commit: Collection[int]) -> float:
    """One push can cancel ten workflows. This is the factor by which such bunches widen the swings of a count."""
    return sum(hits * hits for hits in hits_per_commit) / sum(hits_per_commit)


def _scaled(share: Share, factor: float) -> Share:
    return Share(round(share.hits / factor), round(share.attempts / factor))


def _chance_of_so_many(higher: Share, lower: Share) -> float:
    """If all the hits fell at random on both sides, says how often this many or more would fall on `higher`."""
    hits = higher.hits + lower.hits
    all_ways = _log_ways(higher.attempts + lower.attempts, hits)
    return sum(
        math.exp(_log_ways(higher.attempts, here) + _log_ways(lower.attempts, hits - here) - all_ways)
        for here in range(higher.hits, min(hits, higher.attempts) + 1)
    )


def _log_ways(among: int, chosen: int) -> float:
    """The numbers themselves would have thousands of digits."""
    return math.lgamma(among + 1) - math.lgamma(chosen + 1) - math.lgamma(among - chosen + 1)
