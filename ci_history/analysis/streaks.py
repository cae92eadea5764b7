"""Whether a job has timed out in every one of its latest runs, and since which commit."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ci_history.queries.job_endings import End, Ending

FEWEST_IN_A_ROW = 5


@dataclass(frozen=True)
class Streak:
    timeouts_by_limit: Counter[int | None]  # The latest limit comes first.
    first_bad_sha: str | None
    last_good_sha: str | None
    is_in_doubt: bool = False  # It is long enough only if the job did not end otherwise in runs that are not fetched.


def latest_streak(newest_first: Iterator[Ending]) -> Streak | None:
    timeouts: list[Ending] = []
    is_in_doubt = False
    for ending in newest_first:
        if ending.end is End.TIMED_OUT:
            timeouts.append(ending)
        elif ending.end is End.NOT_FETCHED and len(timeouts) < FEWEST_IN_A_ROW:
            is_in_doubt = True
        else:
            break
    if len(timeouts) < FEWEST_IN_A_ROW:
        return None
    while ending.end is End.FAILED and (earlier := next(newest_first, None)):
        ending = earlier
    return Streak(
        timeouts_by_limit=Counter(timeout.limit_seconds for timeout in timeouts),
        first_bad_sha=timeouts[-1].head_sha,
        last_good_sha=ending.head_sha if ending.end is End.PASSED else None,
        is_in_doubt=is_in_doubt,
    )
