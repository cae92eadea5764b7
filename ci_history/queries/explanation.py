"""Everything stored about why one run stopped."""

import sqlite3
from dataclasses import dataclass

from ci_history.causes.jobs import Siblings
from ci_history.causes.vocabulary import Cause
from ci_history.queries.selection import STEP_IS_TIMED
from ci_history.store import verdicts


@dataclass(frozen=True)
class RunSummary:
    repo: str
    run_id: int
    workflow: str
    title: str | None
    event: str
    branch: str | None
    head_repo: str | None
    head_sha: str | None
    created_at: int
    url: str


@dataclass(frozen=True)
class JobDetail:
    job_id: int
    job: str
    conclusion: str
    cause: str | None
    basis: str | None
    limit_seconds: int | None
    run_seconds: int | None
    started: bool
    url: str
    message: str | None
    step: str | None  # The job was in this step when it stopped.
    failed_steps: list[str]  # These had failed before it stopped.
    cancelled_with: int | None  # An unread job names the sibling that was read in its place.


@dataclass(frozen=True)
class AttemptDetail:
    attempt: int
    status: str
    conclusion: str | None
    cause: str | None
    basis: str | None
    unread_reason: str | None
    concurrency_group: str | None
    url: str
    replaced_by: RunSummary | None
    jobs: list[JobDetail]  # These are its cancelled, failed and timed-out jobs, in order of ending.
    any_job_ran: bool

    @property
    def message(self) -> str | None:
        return next((job.message for job in self.jobs if job.message and job.cause == self.cause), None)


@dataclass(frozen=True)
class Explanation:
    run: RunSummary
    attempts: list[AttemptDetail]


def find_run(db: sqlite3.Connection, run_id: int | None) -> RunSummary | None:
    query = """
        SELECT repo, run_id, workflow, title, event, branch, head_repo, head_sha, strftime('%s', created_at) + 0, url
        FROM run_outcomes WHERE run_id = ?
    """
    row = db.execute(query, (run_id,)).fetchone()
    return RunSummary(*row) if row else None


def run_of_job(db: sqlite3.Connection, job_id: int) -> int | None:
    run_id: int | None = db.execute("SELECT max(run_id) FROM jobs WHERE id = ?", (job_id,)).fetchone()[0]
    return run_id


def explain(db: sqlite3.Connection, run_id: int) -> Explanation | None:
    run = find_run(db, run_id)
    if run is None:
        return None
    query = """
        SELECT attempt, status, conclusion, cause, basis, unread_reason, concurrency_group, url, replaced_by,
            EXISTS (
                SELECT 1 FROM job_outcomes AS job
                WHERE job.run_id = outcome.run_id AND job.attempt = outcome.attempt AND job.started_at NOT NULL
            )
        FROM attempt_outcomes AS outcome WHERE run_id = ? ORDER BY attempt
    """
    rows = db.execute(query, (run_id,)).fetchall()
    attempts = [
        AttemptDetail(
            attempt=number,
            status=status,
            conclusion=conclusion,
            cause=cause,
            basis=basis,
            unread_reason=unread_reason,
            concurrency_group=group,
            url=url,
            replaced_by=find_run(db, replaced_by),
            jobs=_jobs(db, verdicts.stopped_jobs(db, run_id, number)),
            any_job_ran=bool(any_job_ran),
        )
        for number, status, conclusion, cause, basis, unread_reason, group, url, replaced_by, any_job_ran in rows
    ]
    return Explanation(run, attempts)


def _jobs(db: sqlite3.Connection, siblings: Siblings) -> list[JobDetail]:
    query = """
        SELECT job, cause, basis, limit_seconds, run_seconds, started_at NOT NULL, url
        FROM job_outcomes WHERE job_id = ?
    """
    details = []
    for job in siblings.in_order:
        name, cause, basis, limit_seconds, run_seconds, started, url = db.execute(query, (job.id,)).fetchone()
        steps = _steps(db, job.id, cause)
        sibling = siblings.cancelled_with(job) if cause == Cause.UNREAD else None
        details.append(
            JobDetail(
                job_id=job.id,
                job=name,
                conclusion=job.conclusion,
                cause=cause,
                basis=basis,
                limit_seconds=limit_seconds,
                run_seconds=run_seconds,
                started=bool(started),
                url=url,
                message=job.message or job.refusal,
                step=steps.stopped_in,
                failed_steps=steps.failed_before,
                cancelled_with=sibling.id if sibling else None,
            )
        )
    return details


@dataclass(frozen=True)
class _Steps:
    stopped_in: str | None  # This is None where the steps do not tell.
    failed_before: list[str]


def _steps(db: sqlite3.Connection, job_id: int, cause: str | None) -> _Steps:
    query = f"""
        SELECT step, conclusion = 'failure' FROM step_outcomes WHERE job_id = ? AND {STEP_IS_TIMED}
        AND coalesce(conclusion, '') NOT IN ('success', 'skipped') ORDER BY number
    """
    failed: list[str] = []
    for step, has_failed in db.execute(query, (job_id,)).fetchall():
        if not has_failed:  # It neither passed nor failed, so it was interrupted.
            return _Steps(step, failed)
        failed.append(step)
    was_cancelled = cause in (Cause.CONCURRENCY, Cause.MANUAL, Cause.FAIL_FAST)
    return _Steps(failed[0], []) if failed and not was_cancelled else _Steps(None, failed)
