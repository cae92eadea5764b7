"""What is left to fetch. It is a query, so a killed sync forgets nothing."""

import heapq
import sqlite3
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from enum import IntEnum


class MissingEvidence(IntEnum):
    """The next thing that an attempt lacks, most telling first. The numbers are stored."""

    OUTCOME = 1  # it is an earlier attempt, which no listing shows
    STOPPED_JOBS = 2
    TELLING_ANNOTATIONS = 3
    OTHER_ANNOTATIONS = 4
    GREEN_JOBS = 5
    GREEN_ANNOTATIONS = 6


ANNOTATION_NEEDS = frozenset(
    {MissingEvidence.TELLING_ANNOTATIONS, MissingEvidence.OTHER_ANNOTATIONS, MissingEvidence.GREEN_ANNOTATIONS}
)


@dataclass(frozen=True, slots=True)
class PendingFetch:
    created_at: int
    run_id: int
    attempt: int
    need: int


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


def newest_first(
    db: sqlite3.Connection, repo_id: int, needs: Iterable[MissingEvidence], since: int
) -> Generator[PendingFetch, None, None]:
    """Lazy, so taking the first costs the same however long the backlog is."""
    query = """
        SELECT created_at, run_id, number, need FROM attempts
        WHERE repo_id = ? AND need = ? AND created_at >= ? ORDER BY created_at DESC
    """
    queues = [db.execute(query, (repo_id, need, since)) for need in needs]
    try:
        for row in heapq.merge(*queues, key=lambda row: (-row[0], row[3])):
            yield PendingFetch(*row)
    finally:
        for queue in queues:
            queue.close()


def of_run(db: sqlite3.Connection, run_id: int) -> list[PendingFetch]:
    query = """
        SELECT created_at, run_id, number, need FROM attempts
        WHERE run_id = ? AND need IS NOT NULL ORDER BY need, number
    """
    return [PendingFetch(*row) for row in db.execute(query, (run_id,))]


def unfinished_runs(db: sqlite3.Connection, repo_id: int) -> list[UnfinishedRun]:
    query = """
        SELECT run_id, created_at, watched_from, checked_at FROM attempts
        WHERE repo_id = ? AND checked_at IS NOT NULL ORDER BY checked_at
    """
    return [UnfinishedRun(*row) for row in db.execute(query, (repo_id,))]


def telling_job(db: sqlite3.Connection, pending_fetch: PendingFetch) -> JobRef:
    query = f"{_JOB_REF} WHERE id = (SELECT next_job_id FROM attempts WHERE run_id = ? AND number = ?)"
    return JobRef(*db.execute(query, (pending_fetch.run_id, pending_fetch.attempt)).fetchone())


def unread_jobs(db: sqlite3.Connection, pending_fetch: PendingFetch, *, stopped: bool) -> list[JobRef]:
    query = f"""
        {_JOB_REF} WHERE run_id = ? AND attempt = ? AND NOT is_copy AND annotations = 'pending'
        AND conclusion != 'skipped' AND (conclusion IN ('cancelled', 'failure', 'timed_out')) = ?
        ORDER BY completed_at, id
    """
    return [JobRef(*row) for row in db.execute(query, (pending_fetch.run_id, pending_fetch.attempt, stopped))]


def stops_outside_listing(db: sqlite3.Connection, run_id: int) -> list[int]:
    """When the run's attempts were stopped, where the runs that began around then have not been listed."""
    query = """
        SELECT stopped_at FROM attempts JOIN repositories ON repositories.id = attempts.repo_id
        WHERE run_id = ? AND stopped_at IS NOT NULL AND replaced_by IS NULL AND NOT EXISTS (
            SELECT 1 FROM windows WHERE windows.repo_id = attempts.repo_id
            AND stopped_at BETWEEN listed_from AND coalesce(ends_at, synced_at)
        )
    """
    return [stopped_at for (stopped_at,) in db.execute(query, (run_id,))]


def jobs_to_recheck(db: sqlite3.Connection, repo_id: int, now: int) -> list[JobRef]:
    query = f"{_JOB_REF} CROSS JOIN runs ON runs.id = run_id WHERE recheck_at <= ? AND repo_id = ?"
    return [JobRef(*row) for row in db.execute(query, (now, repo_id))]
