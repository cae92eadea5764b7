"""Everything stored about why one run stopped."""

import sqlite3
from dataclasses import dataclass
from itertools import takewhile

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
    step: str | None  # the one it was in when it stopped
    failed_steps: list[str]  # those before that
    cancelled_with: int | None  # for an unread job: the sibling that was read in its place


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
    jobs: list[JobDetail]  # those that were cancelled, failed or timed out, in order of ending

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
    query = """
        SELECT attempt, status, conclusion, cause, basis, unread_reason, concurrency_group, url, replaced_by
        FROM attempt_outcomes WHERE run_id = ? ORDER BY attempt
    """
    attempts = []
    for *row, replaced_by in db.execute(query, (run_id,)).fetchall():
        row += [find_run(db, replaced_by), _jobs(db, verdicts.stopped_jobs(db, run_id, row[0]))]
        attempts.append(AttemptDetail(*row))
    return Explanation(run, attempts) if run else None


def _jobs(db: sqlite3.Connection, siblings: Siblings) -> list[JobDetail]:
    query = """
        SELECT job, cause, basis, limit_seconds, run_seconds, started_at NOT NULL, url
        FROM job_outcomes WHERE job_id = ?
    """
    details = []
    for job in siblings.in_order:
        name, cause, basis, limit, seconds, started, url = db.execute(query, (job.id,)).fetchone()
        step, failed_steps = _steps(db, job.id, cause)
        sibling = siblings.cancelled_with(job) if cause == Cause.UNREAD else None
        details.append(
            JobDetail(
                *(job.id, name, job.conclusion, cause, basis, limit, seconds, bool(started), url),
                message=job.message,
                step=step,
                failed_steps=failed_steps,
                cancelled_with=sibling.id if sibling else None,
            )
        )
    return details


def _steps(db: sqlite3.Connection, job_id: int, cause: str | None) -> tuple[str | None, list[str]]:
    """The step that it stopped in, where the steps tell, and those that had failed before."""
    query = f"""
        SELECT step, conclusion = 'failure' FROM step_outcomes WHERE job_id = ? AND {STEP_IS_TIMED}
        AND coalesce(conclusion, '') NOT IN ('success', 'skipped') ORDER BY number
    """
    steps = db.execute(query, (job_id,)).fetchall()
    failed = [step for step, _ in takewhile(lambda row: row[1], steps)]
    interrupted = [step for step, has_failed in steps if not has_failed]
    if interrupted:
        return interrupted[0], failed
    was_cancelled = cause in (Cause.CONCURRENCY, Cause.MANUAL, Cause.FAIL_FAST)
    return (failed[0], []) if failed and not was_cancelled else (None, failed)
