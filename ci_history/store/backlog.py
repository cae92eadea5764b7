"""What is left to fetch. It is a query, so a killed sync forgets nothing."""

import sqlite3
from collections import Counter
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass

from ci_history.causes.missing import MissingEvidence
from ci_history.store import etags


@dataclass(frozen=True, slots=True)
class PendingFetch:
    created_at: int
    run_id: int
    attempt: int
    conclusion: str | None
    missing: MissingEvidence


@dataclass(frozen=True, slots=True)
class UnfinishedRun:
    id: int
    created_at: int
    watched_from: int
    checked_at: int


@dataclass(frozen=True, slots=True)
class JobRef:
    id: int
    check_run_id: int
    run_id: int
    attempt: int
    conclusion: str
    completed_at: int | None


_JOB_REF = "SELECT jobs.id, check_run_id, run_id, attempt, conclusion, completed_at FROM jobs"
_PENDING_FETCH = "SELECT created_at, run_id, number, conclusion, missing FROM attempts"


def newest_first(
    db: sqlite3.Connection, repo_id: int, missing: MissingEvidence, since: int
) -> Generator[PendingFetch, None, None]:
    """Yields the backlog lazily, so that taking the first costs the same however long it is."""
    query = f"{_PENDING_FETCH} WHERE repo_id = ? AND missing = ? AND created_at >= ? ORDER BY created_at DESC"
    with closing(db.execute(query, (repo_id, missing, since))) as rows:
        for created_at, run_id, attempt, conclusion, _ in rows:
            yield PendingFetch(created_at, run_id, attempt, conclusion, missing)


def of_run(db: sqlite3.Connection, run_id: int) -> list[PendingFetch]:
    query = f"{_PENDING_FETCH} WHERE run_id = ? AND missing IS NOT NULL ORDER BY number"
    return [
        PendingFetch(created_at, run_id, attempt, conclusion, MissingEvidence(missing))
        for created_at, run_id, attempt, conclusion, missing in db.execute(query, (run_id,))
    ]


def count_attempts(db: sqlite3.Connection, repo_id: int) -> Counter[MissingEvidence]:
    query = "SELECT missing, count(*) FROM attempts WHERE repo_id = ? AND missing IS NOT NULL GROUP BY missing"
    return Counter({MissingEvidence(missing): attempts for missing, attempts in db.execute(query, (repo_id,))})


def unfinished_runs(db: sqlite3.Connection, repo_id: int) -> list[UnfinishedRun]:
    query = """
        SELECT run_id, created_at, watched_from, checked_at FROM attempts
        WHERE repo_id = ? AND checked_at IS NOT NULL ORDER BY checked_at
    """
    return [UnfinishedRun(*row) for row in db.execute(query, (repo_id,))]


def unread_jobs(db: sqlite3.Connection, pending: PendingFetch, *, stopped: bool) -> list[JobRef]:
    query = f"""
        {_JOB_REF} WHERE run_id = ? AND attempt = ? AND NOT is_copy AND annotations = 'pending'
        AND conclusion != 'skipped' AND (conclusion IN ('cancelled', 'failure', 'timed_out')) = ?
        ORDER BY completed_at, id
    """
    return [JobRef(*row) for row in db.execute(query, (pending.run_id, pending.attempt, stopped))]


def successors_key(repo_id: int, stopped_at: int) -> str:
    """An ETag under this key says that the runs which began around that time have been listed."""
    return f"successors/{repo_id}/{stopped_at}"


def stops_outside_listing(db: sqlite3.Connection, run_id: int) -> dict[int, int]:
    """Says when each of the run's attempts was stopped, where the run that replaced it may not be stored.

    Where only one commit's runs are stored, a bystander can look like the successor. So only a likely one is trusted:
    another commit's run of the same workflow and branch.
    """
    query = """
        SELECT attempts.number, attempts.repo_id, stopped_at FROM attempts JOIN runs ON runs.id = run_id
        JOIN repositories ON repositories.id = attempts.repo_id
        WHERE run_id = ? AND stopped_at IS NOT NULL AND NOT EXISTS (
            SELECT 1 FROM runs AS next WHERE next.id = replaced_by AND next.head_sha != runs.head_sha
            AND (next.workflow_id, next.branch, next.fork) IS (runs.workflow_id, runs.branch, runs.fork)
        ) AND NOT EXISTS (
            SELECT 1 FROM windows WHERE windows.repo_id = attempts.repo_id
            AND stopped_at BETWEEN listed_from AND coalesce(ends_at, synced_at)
        )
    """
    return {
        attempt: stopped_at
        for attempt, repo_id, stopped_at in db.execute(query, (run_id,)).fetchall()
        if etags.load(db, successors_key(repo_id, stopped_at)) is None
    }


def unfinished_successors(db: sqlite3.Connection, run_id: int) -> list[int]:
    """Names the runs that replaced this one, and had not ended when they were last seen."""
    query = """
        SELECT DISTINCT next.run_id FROM attempts JOIN attempts AS next ON next.run_id = attempts.replaced_by
        WHERE attempts.run_id = ? AND next.checked_at IS NOT NULL
    """
    return [successor for (successor,) in db.execute(query, (run_id,))]


def doubtful_gone_job(db: sqlite3.Connection, repo_id: int) -> JobRef | None:
    """GitHub deletes the oldest first, so annotations that are gone, with none read since, may only be hidden."""
    query = f"""
        {_JOB_REF} WHERE run_id = (
            SELECT run_id FROM attempts WHERE repo_id = ? AND EXISTS (
                SELECT 1 FROM jobs WHERE jobs.run_id = attempts.run_id AND annotations != 'pending'
            ) ORDER BY started_at DESC LIMIT 1
        ) AND annotations = 'gone'
    """
    row = db.execute(query, (repo_id,)).fetchone()
    return JobRef(*row) if row else None


def jobs_to_recheck(db: sqlite3.Connection, repo_id: int, now: int) -> list[JobRef]:
    query = f"{_JOB_REF} CROSS JOIN runs ON runs.id = run_id WHERE recheck_at <= ? AND repo_id = ?"
    return [JobRef(*row) for row in db.execute(query, (now, repo_id))]
