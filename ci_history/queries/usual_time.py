"""How long one job takes when it passes."""

import sqlite3
import statistics
from dataclasses import dataclass

from ci_history.times import DAY, sql_time

# A job speeds up and slows down over the months, so only the runs nearest in time count.
_NEAR_SECONDS = 30 * DAY
_MOST_RUNS = 50


@dataclass(frozen=True)
class UsualTime:
    median_seconds: float
    green_runs: int


def usual_time(db: sqlite3.Connection, repo: str, workflow_id: int, job: str, around: int) -> UsualTime | None:
    query = """
        SELECT run_seconds FROM job_outcomes
        WHERE repo = ? AND created_at BETWEEN ? AND ? AND workflow_id = ? AND job = ?
        AND conclusion = 'success' AND run_seconds NOT NULL
        ORDER BY abs(strftime('%s', created_at) - ?), job_id LIMIT ?
    """
    span = sql_time(max(0, around - _NEAR_SECONDS)), sql_time(around + _NEAR_SECONDS)
    seconds = [row[0] for row in db.execute(query, (repo, *span, workflow_id, job, around, _MOST_RUNS))]
    return UsualTime(statistics.median(seconds), len(seconds)) if seconds else None
