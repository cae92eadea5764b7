"""Turns the requests that are left into time. Plain values only."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from ci_history.github.budget import DEFAULT_RESERVE, REQUESTS_A_MINUTE, Quota
from ci_history.sync.depth import Stage
from ci_history.sync.requests_left import RequestsLeft
from ci_history.times import HOUR, MINUTE

RESERVE_PAST_CAUSES = 0.5
FEWEST_TIMED_REQUESTS = 20
TIMED_REQUESTS = 200


class Stopwatch:
    """Times the latest requests of a sync. Turns that were free are left out, or a poll would seem slow."""

    def __init__(self) -> None:
        self._seconds: deque[float] = deque(maxlen=TIMED_REQUESTS)

    def add(self, requests: int, seconds: float) -> None:
        self._seconds.extend(seconds / requests for _ in range(requests))

    @property
    def request_seconds(self) -> float | None:
        """Gives the median, since the few slow listings and batches come first, and most of the rest is quick."""
        return median(self._seconds) if len(self._seconds) >= FEWEST_TIMED_REQUESTS else None


@dataclass(frozen=True)
class Conditions:
    now: int
    request_seconds: float | None
    quota: Quota | None
    is_paced: bool
    reserve: float = DEFAULT_RESERVE
    requests_made: int = 0


@dataclass(frozen=True)
class TimeLeft:
    requests: int
    seconds: float
    waits_for_quota: bool


def time_left(repos: Sequence[RequestsLeft], conditions: Conditions) -> TimeLeft | None:
    """Gives None where nothing is left, or there is no basis for an estimate."""
    requests, each = sum(repo.of(*Stage) for repo in repos), conditions.request_seconds
    if not requests or each is None or not all(repo.has_basis for repo in repos):
        return None
    if conditions.is_paced:
        # A sync's first minute's worth of requests is not held back.
        held_back = requests - max(0, REQUESTS_A_MINUTE - conditions.requests_made)
        each = max(each, held_back / requests * MINUTE / REQUESTS_A_MINUTE)
    if conditions.quota is None:
        return TimeLeft(requests, requests * each, waits_for_quota=False)

    limit, seconds, waits = conditions.quota.limit, 0.0, False
    remaining: float = conditions.quota.remaining
    reset_in: float = conditions.quota.reset_at - conditions.now
    if reset_in <= 0:
        remaining, reset_in = limit, HOUR
    for stage in Stage:
        reserve = max(conditions.reserve, RESERVE_PAST_CAUSES) if stage > Stage.CAUSES else conditions.reserve
        kept = math.floor(limit * reserve)
        rest = sum(repo.rest[stage] for repo in repos)
        if rest and limit <= kept:
            return None
        seconds += each * sum(repo.queries[stage] for repo in repos)  # These are paid for in points.
        while rest > (allowed := max(0, remaining - kept)):
            rest, seconds = rest - allowed, seconds + allowed * each
            waits |= seconds < reset_in
            seconds = max(seconds, reset_in)
            remaining, reset_in = limit, reset_in + HOUR
        remaining, seconds = remaining - rest, seconds + rest * each
    return TimeLeft(requests, seconds, waits)
