"""How long a job may run, and what its limit should be."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from ci_history.times import MINUTE
from ci_history.workflows.model import LimitState, Trace

ENOUGH_GREEN_RUNS = 10
DEFAULT_MINUTES = 360  # GitHub gives this to a job that sets no limit, on any runner.
HOSTED_MINUTES, SLIM_MINUTES = 360, 15
GRACE_SECONDS = MINUTE  # A green run that outlasts a limit by more than this ran under a higher one.
TIGHT_MEDIAN, TIGHT_P95 = 0.7, 0.8  # These are shares of the limit.
RAISED_LIMIT, ENOUGH_LIMIT = 1.5, 3  # These are multiples of the job's p95.
OVER_LONGEST = 1.2  # A new or lowered limit is at least this many times the longest green run.

_HOSTED = re.compile(r"(ubuntu|windows|macos)-[^,]+", re.IGNORECASE)


class Raise(NamedTuple):
    minutes: int | None  # This is None where the runner allows no more.
    cap_minutes: int | None  # This is set where the job needs longer than its hosted runner allows.


def p95(seconds: Iterable[int]) -> int | None:
    """Goes by nearest rank, and gives None where the runs are too few to say anything."""
    in_order = sorted(seconds)
    return in_order[math.ceil(0.95 * len(in_order)) - 1] if len(in_order) >= ENOUGH_GREEN_RUNS else None


def limit_minutes(seconds: float) -> int:
    """Rounds up to the next 5 minutes, and to at least 10."""
    return max(10, 5 * math.ceil(seconds / MINUTE / 5))


def runner_cap(runner: str, longest_green_seconds: int = 0) -> int | None:
    """Gives the minutes after which one of GitHub's own runners stops any job."""
    if runner.lower() == "ubuntu-slim":
        return SLIM_MINUTES
    # A self-hosted runner can be named like a hosted one, and a longer green run gives it away.
    if _HOSTED.fullmatch(runner) and longest_green_seconds <= HOSTED_MINUTES * MINUTE + GRACE_SECONDS:
        return HOSTED_MINUTES
    return None


def effective_minutes(trace: Trace | None, cap: int | None) -> int | None:
    """Says when the job would be stopped today, by its file, the default or its runner. None is unknown."""
    if trace is None:
        return None
    minutes = DEFAULT_MINUTES if trace.limit_state is LimitState.UNSET else trace.timeout_minutes
    if minutes is None or minutes <= 0:
        return None
    return min(minutes, cap or minutes)


def is_tight(median_seconds: float, p95_seconds: int, limit_seconds: int) -> bool:
    return median_seconds > TIGHT_MEDIAN * limit_seconds or p95_seconds > TIGHT_P95 * limit_seconds


def raised(p95_seconds: int, limit_seconds: int, cap: int | None) -> Raise:
    wanted = limit_minutes(RAISED_LIMIT * p95_seconds)
    if cap is None or wanted <= cap:
        return Raise(wanted, None)
    return Raise(cap if limit_seconds < cap * MINUTE else None, cap)


def enough_minutes(p95_seconds: int, longest_seconds: int) -> int:
    """Sizes a limit that is there only to stop a hang."""
    return limit_minutes(max(ENOUGH_LIMIT * p95_seconds, OVER_LONGEST * longest_seconds))
