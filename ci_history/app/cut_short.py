"""The attempts behind a report's counts, as many as a page can hold."""

import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass

from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.queries import stops
from ci_history.queries.attempt_list import AttemptFilter, ListedAttempt, newest_attempts
from ci_history.queries.figures import Figures
from ci_history.queries.stops import RunOutcome, StoppedJob

MOST_ATTEMPTS = 1500  # With everyday names, this keeps the page under 2 MB.


@dataclass(frozen=True)
class CutShort:
    attempt: ListedAttempt
    cause: Cause
    jobs: list[StoppedJob]
    successor: RunOutcome | None
    is_hidden_timeout: bool  # It timed out in a run that GitHub now shows as green.


def read_cut_short(db: sqlite3.Connection, figures: Figures) -> list[CutShort]:
    """Gives the newest first."""
    counts = {cause: figures.totals.count(cause) for cause in Cause}
    attempts = [
        attempt
        for cause, most in _share_out(MOST_ATTEMPTS, counts).items()
        for attempt in newest_attempts(db, AttemptFilter(figures.selection, frozenset({cause})), most)
    ]
    attempts.sort(key=lambda attempt: (attempt.created_at, attempt.key), reverse=True)
    run_ids = {attempt.run_id for attempt in attempts}
    jobs = stops.jobs_at_fault(db, run_ids)
    runs = stops.run_outcomes(db, run_ids | {attempt.replaced_by for attempt in attempts if attempt.replaced_by})
    return [
        CutShort(
            attempt=attempt,
            cause=Cause(attempt.cause or Cause.UNKNOWN),
            jobs=jobs.get(attempt.key, []),
            successor=runs.get(attempt.replaced_by) if attempt.replaced_by else None,
            is_hidden_timeout=attempt.cause in TIMEOUTS and runs[attempt.run_id].final_conclusion == "success",
        )
        for attempt in attempts
    ]


def _share_out(room: int, counts: Mapping[Cause, int]) -> dict[Cause, int]:
    """The rare causes get all the room that they need, so that routine cancels never crowd out a timeout."""
    rarest_first = sorted((cause for cause in counts if counts[cause]), key=counts.__getitem__)
    shares = {}
    for done, cause in enumerate(rarest_first):
        shares[cause] = min(counts[cause], room // (len(rarest_first) - done))
        room -= shares[cause]
    return shares
