"""Applies the rules of `causes` to stored evidence. Whatever changes the evidence calls this before it commits."""

import re
import sqlite3
from typing import NamedTuple

from ci_history.causes.attempts import AttemptJudgement, judge_attempt
from ci_history.causes.jobs import Siblings, StoppedJob, find_refusal, is_test_report
from ci_history.causes.messages import most_telling
from ci_history.causes.missing import find_missing
from ci_history.causes.vocabulary import NO_CAUSE, STOPPED, Basis, Cause, Evidence, Preview, Verdict, unread
from ci_history.store import successions


class _Job(NamedTuple):
    id: int
    conclusion: str | None
    started_at: int | None
    completed_at: int | None
    run_seconds: int | None
    annotations: str
    runner: str
    inferred_cause: str | None
    inferred_limit_seconds: int | None
    verdict: tuple[object, ...]
    errors: list[str]

    @property
    def inferred(self) -> Verdict | None:
        cause = self.inferred_cause
        return Verdict(Cause(cause), Basis.INFERRED, limit_seconds=self.inferred_limit_seconds) if cause else None

    @property
    def is_test_report(self) -> bool:
        return is_test_report(
            self.conclusion, self.runner, most_telling(self.errors), got_runner=self.started_at is not None
        )


def classify_attempt(db: sqlite3.Connection, run_id: int, number: int) -> None:
    """Derives the causes of an attempt and its jobs, and what evidence is missing."""
    if _classify(db, run_id, number, may_use_preview=True):
        query = "SELECT cause FROM attempts WHERE run_id = ? AND number = ?"
        # GraphQL can leave things out in silence, so only the job list may show that there is no explanation.
        if db.execute(query, (run_id, number)).fetchone()[0] == Cause.UNKNOWN:
            _classify(db, run_id, number, may_use_preview=False)


def _classify(db: sqlite3.Connection, run_id: int, number: int, *, may_use_preview: bool) -> bool:
    """Returns whether the verdict rests on a preview."""
    status, conclusion, updated_at, job_list, preview, old_group = db.execute(
        """
        SELECT status, conclusion, updated_at, jobs, preview, concurrency_group FROM attempts
        WHERE run_id = ? AND number = ?
        """,
        (run_id, number),
    ).fetchone()
    is_previewed = may_use_preview and preview == Preview.READ and job_list != Evidence.READ
    check_runs = _own_check_runs(db, run_id, number)
    jobs = _real_jobs(check_runs)
    siblings = _siblings(jobs)
    _classify_jobs(db, check_runs, siblings)

    ended_at, run_seconds = updated_at if conclusion else None, None
    if job_list == Evidence.READ:
        judgement = judge_attempt(conclusion, siblings)
        ended_at = conclusion and max((job.completed_at for job in jobs if job.completed_at), default=ended_at)
        run_seconds = sum(job.run_seconds or 0 for job in jobs)
    elif is_previewed:
        judgement = judge_attempt(conclusion, siblings)
        run_seconds = None if jobs else 0
    else:
        judgement = AttemptJudgement(unread(Evidence(job_list)) if conclusion in STOPPED else NO_CAUSE)
    verdict = judgement.verdict

    stopped_at = None
    if verdict.cause is Cause.CONCURRENCY:
        stopped_at = next(job.ended_at for job in siblings.in_order if siblings.verdict(job).cause is verdict.cause)
    elif verdict.cause is Cause.UNKNOWN and conclusion == "cancelled":
        # A preview lacks the jobs that passed, so it shows that nothing ran only if it has no jobs at all.
        nothing_ran = not jobs if is_previewed else not any(job.started_at for job in jobs)
        stopped_at = ended_at if nothing_ran else None

    unread_conclusions = {job.conclusion for job in check_runs if job.annotations == Evidence.PENDING}
    missing = find_missing(
        status, conclusion, Evidence(job_list), judgement, unread_conclusions, is_previewed=is_previewed
    )
    db.execute(
        """
        UPDATE attempts SET missing = :missing, ended_at = :ended_at, run_seconds = :run_seconds, cause = :cause,
            basis = :basis, unread_reason = :unread_reason, concurrency_group = :group, stopped_at = :stopped_at,
            replaced_by = NULL, replacement = NULL, open_to = NULL, awaits_files = :awaits_files, first_job_at = (
                SELECT min(created_at) FROM jobs WHERE run_id = :run_id AND attempt = :number AND NOT is_copy
            )
        WHERE run_id = :run_id AND number = :number
        """,
        {
            "missing": missing,
            "ended_at": ended_at,
            "run_seconds": run_seconds,
            "cause": verdict.cause,
            "basis": verdict.basis,
            "unread_reason": verdict.unread_reason,
            "group": verdict.concurrency_group,
            "stopped_at": stopped_at,
            "awaits_files": verdict.cause is Cause.UNREAD and any(job.conclusion == "cancelled" for job in jobs),
            "run_id": run_id,
            "number": number,
        },
    )
    if merge_ref := re.search(r"refs/pull/(\d{1,9})/", verdict.concurrency_group or "", re.ASCII):
        query = "UPDATE runs SET pull_request = ? WHERE id = ? AND event GLOB 'pull_request*'"
        db.execute(query, (int(merge_ref[1]), run_id))
    if stopped_at is not None:
        successions.link(db, run_id, number)
    if verdict.concurrency_group and verdict.concurrency_group != old_group:
        successions.notice_group(db, run_id, number, verdict.concurrency_group)
    return is_previewed


def classify_everything(db: sqlite3.Connection) -> None:
    # Otherwise an attempt could be linked before it is classified by the new rules.
    db.execute("UPDATE attempts SET stopped_at = NULL, concurrency_group = NULL, open_to = NULL")
    for run_id, number in db.execute("SELECT run_id, number FROM attempts").fetchall():
        classify_attempt(db, run_id, number)


def stopped_jobs(db: sqlite3.Connection, run_id: int, number: int) -> Siblings:
    return _siblings(_real_jobs(_own_check_runs(db, run_id, number)))


def _own_check_runs(db: sqlite3.Connection, run_id: int, number: int) -> list[_Job]:
    query = """
        SELECT id, conclusion, started_at, completed_at, run_seconds, annotations, runner, inferred_cause,
            inferred_limit_seconds, cause, basis, unread_reason, limit_seconds, concurrency_group
        FROM jobs WHERE run_id = ? AND attempt = ? AND NOT is_copy
    """
    jobs = {row[0]: _Job._make((*row[:9], row[9:], [])) for row in db.execute(query, (run_id, number))}
    # GitHub's stop messages are errors; a warning in the same words stopped nothing.
    query = """
        SELECT job_id, message FROM jobs JOIN annotations ON job_id = jobs.id
        WHERE run_id = ? AND attempt = ? AND NOT is_copy
        AND coalesce(level, 'failure') = 'failure' AND message IS NOT NULL
    """
    if any(job.annotations == Evidence.READ for job in jobs.values()):
        for job_id, message in db.execute(query, (run_id, number)):
            jobs[job_id].errors.append(message)
    return list(jobs.values())


def _real_jobs(check_runs: list[_Job]) -> list[_Job]:
    return [job for job in check_runs if job.runner or not job.is_test_report]


def _siblings(jobs: list[_Job]) -> Siblings:
    return Siblings(
        [
            StoppedJob(
                id=job.id,
                conclusion=job.conclusion,
                ended_at=job.completed_at or job.started_at or 0,
                run_seconds=job.run_seconds or 0,
                annotations=Evidence(job.annotations),
                message=most_telling(job.errors),
                refusal=find_refusal(job.conclusion, job.errors, got_runner=job.started_at is not None),
                inferred=job.inferred,
            )
            for job in jobs
            if job.conclusion in STOPPED
        ]
    )


def _classify_jobs(db: sqlite3.Connection, jobs: list[_Job], siblings: Siblings) -> None:
    verdicts = {job.id: siblings.verdict(job) for job in siblings.in_order}
    for job in jobs:
        new = verdicts.get(job.id, NO_CAUSE)
        columns = new.cause, new.basis, new.unread_reason, new.limit_seconds, new.concurrency_group
        if columns != job.verdict:
            db.execute(
                """
                UPDATE jobs SET cause = ?, basis = ?, unread_reason = ?, limit_seconds = ?, concurrency_group = ?
                WHERE id = ?
                """,
                (*columns, job.id),
            )
