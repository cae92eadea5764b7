"""Everything stored about why one run stopped."""

import json
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass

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
        """Other jobs may run on long after the one that gave the attempt its cause."""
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
        """A cause is missing that a further fetch could bring."""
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
    query = "SELECT attempt FROM attempt_outcomes WHERE run_id = ? ORDER BY attempt"
    return Explanation(run, [_attempt(db, run, number) for (number,) in db.execute(query, (run_id,)).fetchall()])


def _attempt(db: sqlite3.Connection, run: RunSummary, number: int) -> AttemptDetail:
    query = """
        SELECT status, conclusion, cause, basis, unread_reason, concurrency_group, url, replaced_by,
            strftime('%s', started_at) + 0, strftime('%s', ended_at) + 0,
            EXISTS (
                SELECT 1 FROM job_outcomes AS job
                WHERE job.run_id = outcome.run_id AND job.attempt = outcome.attempt AND job.started_at NOT NULL
            )
        FROM attempt_outcomes AS outcome WHERE run_id = ? AND attempt = ?
    """
    row = db.execute(query, (run.run_id, number)).fetchone()
    status, conclusion, cause, basis, unread_reason, group, url, replaced_by, started_at, ended_at, any_job_ran = row
    awaits_successor = number in backlog.stops_outside_listing(db, run.run_id)
    return AttemptDetail(
        attempt=number,
        status=status,
        conclusion=conclusion,
        cause=cause,
        basis=basis,
        unread_reason=unread_reason,
        concurrency_group=group,
        url=url,
        replaced_by=None if awaits_successor else find_run(db, replaced_by),
        jobs=_jobs(db, verdicts.stopped_jobs(db, run.run_id, number)),
        any_job_ran=bool(any_job_ran),
        started_at=started_at,
        ended_at=ended_at,
        awaits_successor=awaits_successor,
        open_jobs=open_jobs.load(db, run.run_id, number),
    )


def _jobs(db: sqlite3.Connection, siblings: Siblings) -> list[JobDetail]:
    query = """
        SELECT job, cause, basis, limit_seconds, run_seconds, started_at NOT NULL, url,
            strftime('%s', ended_at) + 0
        FROM job_outcomes WHERE job_id = ?
    """
    details = []
    for job in siblings.in_order:
        row = db.execute(query, (job.id,)).fetchone()
        name, cause, basis, limit_seconds, run_seconds, started, url, ended_at = row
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
                ended_at=ended_at,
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
