"""How one job ended in each attempt of its workflow, back to before the period."""

import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from ci_history.causes.vocabulary import Cause
from ci_history.queries.selection import Selection


class End(Enum):
    PASSED = auto()
    FAILED = auto()
    TIMED_OUT = auto()
    NOT_FETCHED = auto()  # The job may have run to an end, and a sync will tell.
    GONE = auto()  # It may have, and nothing will tell.


class Ending(NamedTuple):
    end: End
    head_sha: str | None
    limit_seconds: int | None = None


def newest_first(db: sqlite3.Connection, selection: Selection, workflow_id: int, job: str) -> Iterator[Ending]:
    """Goes by start, and passes over attempts in which the job was skipped or cut short by something else.

    Each attempt costs a query, so the caller should take no more than it needs.
    """
    widened = replace(selection, since=0)
    # An attempt that is not fetched has no start, so its run's creation stands in.
    attempts = f"""
        SELECT run_id, attempt, head_sha, status,
            (SELECT jobs FROM attempts WHERE run_id = outcome.run_id AND number = outcome.attempt)
        FROM attempt_outcomes AS outcome WHERE {widened.where} AND workflow_id = :workflow_id
        AND (conclusion NOT IN ('skipped', 'action_required', 'startup_failure') OR status IN ('not_fetched', 'gone'))
        ORDER BY coalesce(started_at, created_at) DESC, run_id DESC, attempt DESC
    """
    jobs = """
        SELECT conclusion, cause, unread_reason, limit_seconds FROM job_outcomes
        WHERE run_id = ? AND attempt = ? AND job = ? ORDER BY cause IS 'job_timeout' DESC
    """
    rows = db.execute(attempts, widened.params | {"workflow_id": workflow_id}).fetchall()
    for run_id, number, head_sha, status, job_list in rows:
        if found := db.execute(jobs, (run_id, number, job)).fetchone():
            conclusion, cause, unread_reason, limit_seconds = found
            if end := _end(conclusion, cause, unread_reason):
                yield Ending(end, head_sha, limit_seconds)
        elif job_list != "read":
            yield Ending(End.GONE if "gone" in (status, job_list) else End.NOT_FETCHED, head_sha)


def _end(conclusion: str | None, cause: str | None, unread_reason: str | None) -> End | None:
    if cause == Cause.JOB_TIMEOUT:
        return End.TIMED_OUT
    if conclusion == "success":
        return End.PASSED
    if conclusion != "failure":  # A cancelled job, read or not, did not come to its own end.
        return None
    if cause == Cause.UNREAD:
        return End.NOT_FETCHED if unread_reason == "pending" else End.GONE
    return End.FAILED if cause in (None, Cause.STEP_TIMEOUT) else None
