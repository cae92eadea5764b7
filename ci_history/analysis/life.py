"""A finding's life: whether its problem still happens, has gone quiet, or is shown to be over."""

import math
from bisect import bisect_right
from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import NamedTuple

from ci_history.causes.model import Attempt
from ci_history.times import DAY

QUIET_SECONDS = 14 * DAY
FEWEST_SIGHTINGS_FOR_A_GAP = 3
GAPS_TO_END = 5  # This leaves luck a chance of about e^-5, which is under 1%.
FEWEST_CLEAN_RUNS = 10


class State(StrEnum):
    """Where a finding is in its life. The most urgent state comes first."""

    OPEN = "open"
    CONTAINED = "contained"
    QUIET = "quiet"
    FIXED = "fixed"


class Life(NamedTuple):
    state: State
    first_seen_at: int
    last_seen_at: int
    back_at: int | None  # It came back then, after a pause that was long enough to end it.
    sightings: int
    chances: int  # So many runs could have shown it, up to its last sighting.
    clean_runs: int  # These could have shown it since, and did not.
    clean_runs_needed: int
    change: str | None = None  # This clause says what mended it, or made it cheap.
    may_be_fixed: bool = False  # Runs that are not fetched yet could show that it is over.

    @property
    def is_active(self) -> bool:
        return self.state in (State.OPEN, State.CONTAINED)

    def seen_earlier(self, moment: int) -> "Life":
        return self._replace(first_seen_at=min(moment, self.first_seen_at))


def life_of(
    seen: Collection[int],
    clean: Collection[int],
    now: int,
    *,
    mended: str | None = None,
    contained: str | None = None,
    proving: Collection[int] | None = None,
    unfetched: Collection[int] = (),
    is_still_possible: bool = False,
) -> Life:
    """Takes the times of the runs that showed the problem, and of those that could have and did not.

    `proving` are those clean runs that can show it to be over, if not all can. `unfetched` are green runs whose jobs
    are not fetched. With `is_still_possible` the fault is plain to see, so that no run of luck ends it.
    """
    in_order, chances = sorted(seen), sorted([*clean, *unfetched])
    last_seen_at = in_order[-1]
    clean_runs = sum(time > last_seen_at for time in (clean if proving is None else proving))
    clean_before = bisect_right(chances, last_seen_at)
    needed = _needed(len(in_order), clean_before)
    has_a_gap = len(in_order) >= FEWEST_SIGHTINGS_FOR_A_GAP and not is_still_possible
    if mended or (has_a_gap and clean_runs >= needed):
        state = State.FIXED
    elif now - last_seen_at > QUIET_SECONDS:
        state = State.QUIET
    else:
        state = State.CONTAINED if contained else State.OPEN
    unseen = sum(time > last_seen_at for time in unfetched)
    return Life(
        state=state,
        first_seen_at=in_order[0],
        last_seen_at=last_seen_at,
        back_at=_back_at(in_order, [] if is_still_possible else chances),
        sightings=len(in_order),
        chances=len(in_order) + clean_before,
        clean_runs=clean_runs,
        clean_runs_needed=needed,
        change=mended or (contained if state is State.CONTAINED else None),
        may_be_fixed=state in (State.OPEN, State.CONTAINED) and has_a_gap and clean_runs + unseen >= needed,
    )


def clean_times(seen: Collection[Attempt], chances: Iterable[Attempt]) -> list[int]:
    keys = {attempt.key for attempt in seen}
    return [attempt.last_seen_at for attempt in chances if attempt.has_known_outcome and attempt.key not in keys]


def _needed(sightings: int, clean_before: int) -> int:
    usual_gap = (sightings + clean_before) / sightings
    return max(math.ceil(GAPS_TO_END * usual_gap), FEWEST_CLEAN_RUNS)


def _back_at(seen: list[int], clean: list[int]) -> int | None:
    """Finds the first sighting after the last pause that was long enough to end the finding."""
    for earlier in range(len(seen) - 1, 0, -1):
        paused_at, back_at = seen[earlier - 1], seen[earlier]
        clean_before = bisect_right(clean, paused_at)
        in_pause = bisect_right(clean, back_at) - clean_before
        was_fixed = earlier >= FEWEST_SIGHTINGS_FOR_A_GAP and in_pause >= _needed(earlier, clean_before)
        if was_fixed or back_at - paused_at > QUIET_SECONDS:
            return back_at
    return None
