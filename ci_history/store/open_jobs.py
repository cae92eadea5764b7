"""Keeps a glimpse of an unfinished run's jobs. They are stored as jobs, and counted, only once the run has ended."""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.times import HOUR

PEEK_AFTER_SECONDS = 3 * HOUR  # Few runs last this long, so most cost no request.


class OpenJob(NamedTuple):
    id: int
    name: str
    status: str
    conclusion: str | None
    runner: str
    since: int | None  # It ended, started or was created then, whichever is the latest.
    cause: str | None

    @property
    def may_have_timed_out(self) -> bool:
        return self.cause in TIMEOUTS or (self.cause in (Cause.UNREAD, Cause.UNKNOWN) and self.conclusion != "failure")


class LongRun(NamedTuple):
    run_id: int
    attempt: int
    started_at: int
    peeked_at: int | None
    jobs: list[OpenJob]


def parse(stored: str | None) -> list[OpenJob]:
    return [OpenJob(*job) for job in json.loads(stored or "[]")]


def load(db: sqlite3.Connection, run_id: int, attempt: int) -> list[OpenJob]:
    query = "SELECT max(open_jobs) FROM attempts WHERE run_id = ? AND number = ? AND checked_at NOT NULL"
    return parse(db.execute(query, (run_id, attempt)).fetchone()[0])


def unfinished(db: sqlite3.Connection, repo_id: int, started_before: int) -> list[LongRun]:
    """Leaves out the runs that wait for their group, since those have no jobs yet."""
    query = """
        SELECT run_id, number, started_at, peeked_at, open_jobs FROM attempts
        WHERE repo_id = ? AND checked_at NOT NULL AND +started_at <= ? AND status != 'pending' ORDER BY checked_at DESC
    """
    rows = db.execute(query, (repo_id, started_before))
    return [LongRun(run_id, number, started_at, at, parse(jobs)) for run_id, number, started_at, at, jobs in rows]


def save(db: sqlite3.Connection, run: LongRun, jobs: Sequence[OpenJob], now: int) -> None:
    query = "UPDATE attempts SET open_jobs = ?, peeked_at = ? WHERE run_id = ? AND number = ?"
    db.execute(query, (json.dumps(jobs), now, run.run_id, run.attempt))


def etag_key(run_id: int) -> str:
    return f"open-jobs/{run_id}"
