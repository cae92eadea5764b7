"""Stores jobs and their steps, and how far the fetching of an attempt's job list has got."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from ci_history.causes.vocabulary import Evidence
from ci_history.github.values import Job
from ci_history.store import tables, verdicts
from ci_history.store.upsert import upsert

_KEPT = (
    *("id", "check_run_id", "name", "runner", "runner_name", "conclusion"),
    *("created_at", "started_at", "completed_at", "run_seconds"),
)


@dataclass(frozen=True)
class JobList:
    """One that is still to be fetched."""

    run_id: int
    attempt: int
    workflow_id: int
    run_attempts: int
    started_at: int
    ended_at: int
    page: int
    per_page: int


def pending_lists(db: sqlite3.Connection, run_id: int) -> dict[int, JobList]:
    """By attempt."""
    query = """
        SELECT run_id, number, workflow_id, runs.attempts, started_at, updated_at, jobs_page, jobs_per_page
        FROM attempts JOIN runs ON runs.id = run_id
        WHERE run_id = ? AND conclusion IS NOT NULL AND jobs = 'pending' AND need IS NOT NULL
    """
    return {row[1]: JobList(*row) for row in db.execute(query, (run_id,))}


def save_page(db: sqlite3.Connection, job_list: JobList, jobs: Sequence[Job], *, last: bool) -> None:
    # A partial re-run carries the other jobs over with new ids, but with their old times.
    copies = {
        job.id for job in jobs if job_list.attempt > 1 and job.completed_at and job.completed_at < job_list.started_at
    }
    shared = {"run_id": job_list.run_id, "attempt": job_list.attempt}
    rows = [{name: getattr(job, name) for name in _KEPT} | shared | {"is_copy": job.id in copies} for job in jobs]
    upsert(db, tables.Job, rows)
    _save_steps(db, [job for job in jobs if job.id not in copies])
    set_progress(db, job_list, Evidence.READ if last else Evidence.PENDING, job_list.page + 1, job_list.per_page)


def set_progress(db: sqlite3.Connection, job_list: JobList, state: Evidence, page: int, per_page: int) -> None:
    db.execute(
        "UPDATE attempts SET jobs = ?, jobs_page = ?, jobs_per_page = ? WHERE run_id = ? AND number = ?",
        (state, page, per_page, job_list.run_id, job_list.attempt),
    )
    verdicts.classify_attempt(db, job_list.run_id, job_list.attempt)


def _save_steps(db: sqlite3.Connection, jobs: Sequence[Job]) -> None:
    name_ids = {}
    for name in {step.name for job in jobs for step in job.steps}:
        known = db.execute("SELECT id FROM step_names WHERE name = ?", (name,)).fetchone()
        name_ids[name] = (
            known[0] if known else db.execute("INSERT INTO step_names (name) VALUES (?)", (name,)).lastrowid
        )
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
