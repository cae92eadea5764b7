"""Stores jobs and their steps, and how far the fetching of an attempt's job list has got."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from ci_history.causes.vocabulary import Evidence
from ci_history.github.values import Job
from ci_history.store import inferences, job_names, successions, tables, verdicts
from ci_history.store.upsert import upsert


@dataclass(frozen=True)
class JobList:
    """The list of an attempt's jobs, while it is still to be fetched."""

    run_id: int
    attempt: int
    workflow_id: int
    run_attempts: int
    started_at: int
    ended_at: int
    conclusion: str
    page: int
    per_page: int
    counted: int  # It is the highest total_count in this pass over the list.
    short: int | None  # The pass before was in doubt, and lacked this many jobs.


def pending_lists(db: sqlite3.Connection, run_id: int) -> dict[int, JobList]:
    """Returns the lists by the number of their attempt."""
    query = """
        SELECT run_id, attempts.number, runs.workflow_id, runs.attempts, started_at, updated_at, conclusion,
            jobs_page, jobs_per_page, jobs_counted, jobs_short
        FROM attempts JOIN runs ON runs.id = run_id
        WHERE run_id = ? AND conclusion IS NOT NULL AND jobs = 'pending' AND missing IS NOT NULL
    """
    return {row[1]: JobList(*row) for row in db.execute(query, (run_id,))}


def stored_ids(db: sqlite3.Connection, run_id: int, attempt: int) -> set[int]:
    query = "SELECT id FROM jobs WHERE run_id = ? AND attempt = ? AND NOT is_preview"
    return {job_id for (job_id,) in db.execute(query, (run_id, attempt))}


def save_jobs(db: sqlite3.Connection, job_list: JobList, jobs: Sequence[Job]) -> None:
    name_ids = job_names.notice(db, job_list.run_id, (job.name for job in jobs))
    rows = [
        {
            "id": job.id,
            "run_id": job_list.run_id,
            "attempt": job_list.attempt,
            "check_run_id": job.check_run_id,
            "node_id": job.node_id,
            "name": job.name,
            "name_id": name_ids[job.name],
            "runner": job.runner,
            "runner_name": job.runner_name,
            "conclusion": job.conclusion,
            "created_at": job.created_at,
            "started_at": job.started_at,
            "completed_at": job.completed_at,
            "run_seconds": job.run_seconds,
            "is_copy": _is_copy(job, job_list),
            "is_preview": False,
        }
        for job in jobs
    ]
    upsert(db, tables.Job, rows)
    _save_steps(db, [job for job in jobs if not _is_copy(job, job_list)])


def set_progress(db: sqlite3.Connection, job_list: JobList, state: Evidence) -> None:
    db.execute(
        """
        UPDATE attempts SET jobs = :state, jobs_page = :page, jobs_per_page = :per_page, jobs_counted = :counted,
            jobs_short = :short
        WHERE run_id = :run_id AND number = :attempt
        """,
        vars(job_list) | {"state": state},
    )
    if state is Evidence.READ:  # The list is the record, so a job that only GraphQL showed is none of this attempt's.
        db.execute(
            "DELETE FROM jobs WHERE run_id = ? AND attempt = ? AND is_preview", (job_list.run_id, job_list.attempt)
        )
    verdicts.classify_attempt(db, job_list.run_id, job_list.attempt)
    if state is not Evidence.PENDING:
        successions.notice_jobs(db, job_list.run_id, job_list.attempt)
        inferences.notice_jobs(db, job_list.run_id)


def _is_copy(job: Job, job_list: JobList) -> bool:
    """A partial re-run carries the other jobs over with new ids, but with their old times."""
    return job_list.attempt > 1 and job.completed_at is not None and job.completed_at < job_list.started_at


def _step_name_id(db: sqlite3.Connection, name: str) -> int | None:
    if known := db.execute("SELECT id FROM step_names WHERE name = ?", (name,)).fetchone():
        return int(known[0])
    return db.execute("INSERT INTO step_names (name) VALUES (?)", (name,)).lastrowid


def _save_steps(db: sqlite3.Connection, jobs: Sequence[Job]) -> None:
    names = {step.name for job in jobs for step in job.steps}
    name_ids = {name: _step_name_id(db, name) for name in names}
    rows = [
        {
            "job_id": job.id,
            "number": step.number,
            "name_id": name_ids[step.name],
            "conclusion": step.conclusion,
            "started_at": step.started_at,
            "run_seconds": step.run_seconds,
        }
        for job in jobs
        for step in job.steps
    ]
    upsert(db, tables.Step, rows)
