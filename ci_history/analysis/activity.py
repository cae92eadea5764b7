"""Whether a finding still holds: a problem is mended once enough clean runs make luck unlikely."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from ci_history.queries.attempts import Attempt
from ci_history.times import DAY
from ci_history.words import count

CLEAN_RUNS_FACTOR = 5  # This leaves luck a chance of about e^-5, which is under 1%.
FEWEST_CLEAN_RUNS, MOST_CLEAN_RUNS = 10, 100
DORMANT_SECONDS = 14 * DAY


@dataclass(frozen=True)
class Activity:
    last_seen_at: int
    clean_runs: int  # These could have shown the problem since it was last seen, and did not.
    clean_runs_needed: int
    dormant: bool = False  # Nothing that could have shown it has run for a long while.
    is_settled: bool = False  # Something else shows that it is over, such as a higher limit.

    @property
    def is_fixed(self) -> bool:
        return self.is_settled or self.clean_runs >= self.clean_runs_needed

    @property
    def active(self) -> bool:
        return not self.is_fixed and not self.dormant

    def doubt(self, attempts: Iterable[Attempt]) -> str | None:
        """Gives a reason for doubt if later green attempts, whose jobs are not fetched, could show it mended."""
        unseen = sum(
            attempt.is_green_with_unfetched_jobs and attempt.started_at > self.last_seen_at for attempt in attempts
        )
        if unseen and not self.is_fixed and (self.dormant or self.clean_runs + unseen >= self.clean_runs_needed):
            return f"It may be fixed, but the jobs of {count(unseen, 'passing run')} since then are not fetched."
        return None


def activity(sightings: Collection[int], clean: Collection[int], now: int) -> Activity:
    """Takes the times of the runs that showed the problem, and of those that could have and did not."""
    last_seen_at = max(sightings)
    clean_since = sum(time > last_seen_at for time in clean)
    needed = _needed(len(sightings), len(clean) - clean_since)
    last_chance_at = max(last_seen_at, max(clean, default=0))
    return Activity(last_seen_at, clean_since, needed, now - last_chance_at > DORMANT_SECONDS)


def deciding_clean_runs(sightings: Collection[int], clean_newest_first: Iterable[int]) -> list[int]:
    """Takes only as many clean runs as can change its activity, since they may be costly to find."""
    last_seen_at, clean, clean_since = max(sightings), [], 0
    for time in clean_newest_first:
        clean.append(time)
        clean_since += time > last_seen_at
        if _needed(len(sightings), len(clean) - clean_since) == MOST_CLEAN_RUNS:
            break
    return clean


def activity_among(sightings: Collection[Attempt], chances: Iterable[Attempt], now: int) -> Activity:
    seen = set(sightings)
    clean = [_when(attempt) for attempt in chances if attempt.has_known_outcome and attempt not in seen]
    return activity([_when(attempt) for attempt in sightings], clean, now)


def _needed(sightings: int, clean_before: int) -> int:
    runs_per_sighting = (sightings + clean_before) / sightings
    return min(max(math.ceil(CLEAN_RUNS_FACTOR * runs_per_sighting), FEWEST_CLEAN_RUNS), MOST_CLEAN_RUNS)


def _when(attempt: Attempt) -> int:
    return attempt.ended_at or attempt.started_at
