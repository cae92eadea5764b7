"""One changed setting, with the verdict on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from ci_history.times import MINUTE
from ci_history.words import rounded

LIMIT, GROUP = "timeout-minutes", "concurrency"
MOST_EXAMPLES = 3


class ReviewVerdict(StrEnum):
    """The worst comes first."""

    HARM = "harm"
    UNKNOWN = "unknown"
    FINE = "fine"


@dataclass(frozen=True)
class ReviewedChange:
    path: str
    line: int
    job_key: str | None
    step: str | None
    setting: str
    verdict: ReviewVerdict
    summary: str
    judged: int = 0
    would_stop: int = 0
    would_lose: int = 0
    would_spare: int = 0
    examples: Sequence[str] = ()


def minutes_sentence(added_seconds: float) -> str:
    minutes = added_seconds / MINUTE
    if abs(minutes) < 1:
        return "Runner minutes stay the same."
    return f"It would have {'added' if minutes > 0 else 'saved'} about {rounded(abs(minutes))} runner minutes."
