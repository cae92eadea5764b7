"""Judges whether GitHub had deleted runs before they were listed. How long it keeps them is a setting."""

from collections.abc import Sequence
from itertools import pairwise

from ci_history.sync.window_plan import RETENTION_SECONDS
from ci_history.times import DAY, HOUR

SHORTEST_RETENTION_SECONDS = DAY
FEWEST_RUNS = 10
SILENCE_FACTOR = 2  # A silence is odd if it is this many times the longest gap between the runs that follow.


def lost_before(first: int, last: int, created: Sequence[int], now: int, *, numbers_skip: bool) -> int | None:
    """For a span that was listed late, returns the time before which its runs may have been deleted.

    `created` has the creation times of all runs since `first`, in order. `numbers_skip` says whether their
    numbers show that there were earlier runs, which are not stored.
    """
    default_start = now - RETENTION_SECONDS
    keeps_longer = bool(created) and created[0] < default_start - DAY
    if numbers_skip and (keeps_longer or len(created) >= FEWEST_RUNS):
        longest_gap = max(later - earlier for earlier, later in pairwise([*created, now]))
        if created[0] - first > max(DAY, SILENCE_FACTOR * longest_gap):
            return min(last, created[0])
    # With nothing seen to the contrary, GitHub's default holds.
    return min(last, default_start) if first < default_start - DAY - HOUR and not keeps_longer else None
