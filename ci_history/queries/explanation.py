"""Everything stored about why one run stopped."""

import json
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ci_history.causes.jobs import Siblings
from ci_history.causes.vocabulary import Cause
from ci_history.queries.selection import STEP_IS_TIMED
from ci_history.store import backlog, open_jobs, verdicts
from ci_history.store.open_jobs import OpenJob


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
    workflow_id: int
    actor: str | None
    attempts: int
    final_status: str
    final_conclusion: str | None
    final_cause: str | None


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
    ended_at: int | None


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
    started_at: int | None
    ended_at: int | None
    awaits_successor: bool  # The runs that could have replaced it are not listed yet.
    open_jobs: list[OpenJob]  # An unfinished attempt has these, once they have been peeked at.

    @property
    def stopped_at(self) -> int | None:
        """The end of the job that gave the attempt its cause. Other jobs may run on long after it."""
        ends = (job.ended_at for job in self.jobs if job.cause == self.cause and job.ended_at)
        return min(ends, default=self.ended_at)

    @property
    def message(self) -> str | None:
        return next((job.message for job in self.jobs if job.message and job.cause == self.cause), None)


@dataclass(frozen=True)
class Explanation:
    run: RunSummary
    attempts: list[AttemptDetail]

    @property
    def was_cut_short(self) -> bool:
        return any(attempt.cause for attempt in self.attempts)

    @property
    def is_unread(self) -> bool:
        """Whether a cause is missing that a further fetch could bring."""
        return any(
            attempt.unread_reason == "pending" or attempt.status == "not_fetched" or attempt.awaits_successor
            for attempt in self.attempts
        )


def find_run(db: sqlite3.Connection, run_id: int | None) -> RunSummary | None:
    return find_runs(db, [run_id]).get(run_id) if run_id else None


def find_runs(db: sqlite3.Connection, run_ids: Collection[int]) -> dict[int, RunSummary]:
    query = """
        SELECT repo, run_id, workflow, title, event, branch, head_repo, head_sha, strftime('%s', created_at) + 0, url,
            workflow_id, actor, attempts,
            (SELECT status FROM attempt_outcomes WHERE run_id = run.run_id AND attempt = run.attempts),
            final_conclusion, final_cause
        FROM run_outcomes AS run WHERE run_id IN (SELECT value FROM json_each(?))
    """
    return {row[1]: RunSummary(*row) for row in db.execute(query, (json.dumps(list(run_ids)),))}


def run_of_job(db: sqlite3.Connection, job_id: int) -> int | None:
    run_id: int | None = db.execute("SELECT max(run_id) FROM jobs WHERE id = ?", (job_id,)).fetchone()[0]
    return run_id


def explain(db: sqlite3.Connection, run_id: int) -> Explanation | None:
    run = find_run(db, run_id)
    if run is None:
        return None
    query = """
        SELECT attempt, status, conclusion, cause, basis, unread_reason, concurrency_group, url, replaced_by,
            strftime('%s', started_at) + 0 AS started_at, strftime('%s', ended_at) + 0 AS ended_at,
            EXISTS (
                SELECT 1 FROM job_outcomes AS job
                WHERE job.run_id = outcome.run_id AND job.attempt = outcome.attempt AND job.started_at NOT NULL
            ) AS any_job_ran
        FROM attempt_outcomes AS outcome WHERE run_id = ? ORDER BY attempt
    """
    attempts, awaiting = [], backlog.stops_outside_listing(db, run_id)
    for row in _named_rows(db, query, run_id):
        number, successor_id = row["attempt"], row.pop("replaced_by")
        attempts.append(
            AttemptDetail(
                **row,
                replaced_by=None if number in awaiting else find_run(db, successor_id),
                jobs=_jobs(db, verdicts.stopped_jobs(db, run_id, number)),
                awaits_successor=number in awaiting,
                open_jobs=open_jobs.load(db, run_id, number),
            )
        )
    return Explanation(run, attempts)


def _jobs(db: sqlite3.Connection, siblings: Siblings) -> list[JobDetail]:
    query = """
        SELECT job_id, job, cause, basis, limit_seconds, run_seconds, started_at NOT NULL AS started, url,
            strftime('%s', ended_at) + 0 AS ended_at
        FROM job_outcomes WHERE job_id = ?
    """
    details = []
    for job in siblings.in_order:
        [row] = _named_rows(db, query, job.id)
        step, failed_steps = _steps(db, job.id, row["cause"])
        sibling = siblings.cancelled_with(job) if row["cause"] == Cause.UNREAD else None
        details.append(
            JobDetail(
                **row,
                conclusion=job.conclusion,
                message=job.message or job.refusal,
                step=step,
                failed_steps=failed_steps,
                cancelled_with=sibling.id if sibling else None,
            )
        )
    return details


def _steps(db: sqlite3.Connection, job_id: int, cause: str | None) -> tuple[str | None, list[str]]:
    """Gives the step that the job stopped in, where the steps tell, and those that had failed before it."""
    query = f"""
        SELECT step, conclusion = 'failure' FROM step_outcomes WHERE job_id = ? AND {STEP_IS_TIMED}
        AND coalesce(conclusion, '') NOT IN ('success', 'skipped') ORDER BY number
    """
    failed: list[str] = []
    for step, has_failed in db.execute(query, (job_id,)).fetchall():
        if not has_failed:  # It neither passed nor failed, so it was interrupted.
            return step, failed
        failed.append(step)
    was_cancelled = cause in (Cause.CONCURRENCY, Cause.MANUAL, Cause.FAIL_FAST)
    return (failed[0], []) if failed and not was_cancelled else (None, failed)


def _named_rows(db: sqlite3.Connection, query: str, key: int) -> list[dict[str, Any]]:
    rows = db.execute(query, (key,))
    return [dict(zip((column[0] for column in rows.description), row, strict=True)) for row in rows]
