"""What a limit should be. docs/findings.md has the measured effect of each formula."""

import math
import re

from ci_history.times import MINUTE
from ci_history.workflows.model import DEFAULT_MINUTES, LimitState, Trace

HOSTED_MINUTES, SLIM_MINUTES = 360, 15
GRACE_SECONDS = MINUTE  # A green run that outlasts a limit by more than this ran under a higher one.
SPARE_SECONDS = 10 * MINUTE  # A slow download costs a short job as many minutes as a long one.
OVER_LONGEST = 1.2
LAX_FACTOR = 2  # A limit is worth lowering if it is this many times what is enough.

_HOSTED = re.compile(r"(ubuntu|windows|macos|xcode)-[^,]+", re.IGNORECASE)


def first_limit(p95_seconds: int, longest_seconds: int) -> int:
    """Sizes a job's limit that is there only to stop a hang."""
    return rounded_up(max(3 * p95_seconds, OVER_LONGEST * longest_seconds) + SPARE_SECONDS)


def step_limit(longest_seconds: int) -> int:
    return math.ceil((2 * longest_seconds + SPARE_SECONDS) / MINUTE)


def raised_limit(p95_seconds: int, longest_stopped_seconds: int) -> int:
    return rounded_up(max(2 * p95_seconds, 1.5 * longest_stopped_seconds))


def rounded_up(seconds: float) -> int:
    """Gives minutes: a multiple of 5, and at least 10."""
    return max(10, 5 * math.ceil(seconds / MINUTE / 5))


def runner_cap(runner: str | None, longest_green_seconds: int = 0) -> int | None:
    """Gives the minutes after which one of GitHub's own runners stops any job."""
    if (runner or "").lower() == "ubuntu-slim":
        return SLIM_MINUTES
    # A self-hosted runner can be named like a hosted one, and a longer green run gives it away.
    if _HOSTED.fullmatch(runner or "") and longest_green_seconds <= HOSTED_MINUTES * MINUTE + GRACE_SECONDS:
        return HOSTED_MINUTES
    return None


def effective_minutes(trace: Trace | None, cap: int | None) -> int | None:
    """Says when the job would be stopped today, by its file, the default or its runner. None is unknown."""
    if trace is None:
        return None
    minutes = DEFAULT_MINUTES if trace.limit_state is LimitState.UNSET else trace.timeout_minutes
    return min(minutes, cap or minutes) if minutes else None
