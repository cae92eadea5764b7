"""What GraphQL can be asked for next, and what it answered."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from ci_history.causes.missing import MissingEvidence
from ci_history.causes.vocabulary import STOPPED, Preview
from ci_history.github.values import Annotation, Job, SuitePreview, seconds_between
from ci_history.store import annotations, job_names, repositories, tables, verdicts, workload
from ci_history.store.jobs import JobList
from ci_history.store.upsert import upsert
from ci_history.times import DAY

WRONG_PREVIEWS_TO_DISTRUST, JUDGED_PREVIEWS = 3, 30
# A batch is made from so many attempts at most, so that a long backlog that only REST can serve is not searched.
_LOOKAHEAD = 100
_NEWEST_IN_BACKLOG = f"""
    SELECT run_id, number, created_at, updated_at, conclusion, preview FROM attempts
    WHERE repo_id = :repo_id AND missing = :missing AND created_at >= :since
    ORDER BY created_at DESC LIMIT {_LOOKAHEAD}
"""
_JOB = "jobs.id, check_run_id, node_id, jobs.run_id, attempt, jobs.conclusion"
_CAN_BE_BATCHED = """
    NOT is_copy AND annotations = 'pending' AND NOT needs_rest AND node_id NOT NULL AND completed_at < :ended_before
    AND jobs.conclusion != 'skipped' AND (jobs.conclusion IN ('cancelled', 'failure', 'timed_out')) = :stopped
"""


@dataclass(frozen=True, slots=True)
class SuiteRef:
    """A run with one attempt. Nothing in a suite says which of several attempts a job belongs to."""

    run_id: int
    suite_id: int
    node_id: str
    conclusion: str
    ended_at: int


@dataclass(frozen=True, slots=True)
class JobNode:
    id: int
    check_run_id: int
    node_id: str
    run_id: int
    attempt: int
    conclusion: str


def suites_to_read(db: sqlite3.Connection, repo_id: int, since: int, ended_before: int, most: int) -> list[SuiteRef]:
    query = f"""
        SELECT run_id, check_suite_id, check_suite_node_id, conclusion, updated_at
        FROM ({_NEWEST_IN_BACKLOG}) AS attempt CROSS JOIN runs ON runs.id = run_id
        WHERE runs.attempts = 1 AND check_suite_id NOT NULL AND check_suite_node_id NOT NULL AND preview IS NULL
        AND updated_at < :ended_before AND NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.run_id = runs.id)
        LIMIT :most
    """
    backlog = {"repo_id": repo_id, "missing": MissingEvidence.STOPPED_JOBS, "since": since}
    return [SuiteRef(*row) for row in db.execute(query, backlog | {"ended_before": ended_before, "most": most})]


def jobs_to_read(
    db: sqlite3.Connection, repo_id: int, missing: MissingEvidence, since: int, ended_before: int, most: int
) -> list[JobNode]:
    query = f"""
        SELECT {_JOB} FROM ({_NEWEST_IN_BACKLOG}) AS pending
        CROSS JOIN jobs ON jobs.run_id = pending.run_id AND attempt = pending.number
        WHERE {_CAN_BE_BATCHED} LIMIT :most
    """
    backlog = {"repo_id": repo_id, "missing": missing, "since": since}
    wanted = {"stopped": missing is not MissingEvidence.GREEN_ANNOTATIONS, "ended_before": ended_before, "most": most}
    return [JobNode(*row) for row in db.execute(query, backlog | wanted)]


def stopped_jobs_of_run(db: sqlite3.Connection, run_id: int, ended_before: int, most: int) -> list[JobNode]:
    query = f"SELECT {_JOB} FROM jobs WHERE run_id = :run_id AND {_CAN_BE_BATCHED} ORDER BY completed_at LIMIT :most"
    wanted = {"run_id": run_id, "stopped": True, "ended_before": ended_before, "most": most}
    return [JobNode(*row) for row in db.execute(query, wanted)]


def save_suite(db: sqlite3.Connection, run_id: int, suite: SuitePreview | None) -> None:
    """None stands for an answer that was in doubt."""
    state = Preview.DECLINED if suite is None else Preview.READ
    db.execute("UPDATE attempts SET preview = ? WHERE run_id = ? AND number = 1", (state, run_id))
    for job in suite.stopped_jobs if suite else ():
        row = {
            "id": job.check_run_id,
            "run_id": run_id,
            "attempt": 1,
            "check_run_id": job.check_run_id,
            "node_id": job.node_id,
            "name": job.name,
            "name_id": job_names.notice(db, run_id, [job.name])[job.name],
            "runner": "",
            "conclusion": job.conclusion,
            "started_at": job.started_at,
            "completed_at": job.completed_at,
            "run_seconds": seconds_between(job.started_at, job.completed_at) or 0,
            "is_copy": False,
            "is_preview": True,
        }
        upsert(db, tables.Job, [row])
        save_annotations(db, job.check_run_id, job.annotations or None)
    verdicts.classify_attempt(db, run_id, 1)


def save_annotations(db: sqlite3.Connection, job_id: int, read: list[Annotation] | None) -> None:
    """None stands for an answer that was in doubt."""
    if read is None:
        db.execute("UPDATE jobs SET needs_rest = 1 WHERE id = ?", (job_id,))
    else:
        annotations.replace(db, job_id, read)


def any_is_stored(db: sqlite3.Connection, suite: SuitePreview) -> bool:
    query = "SELECT 1 FROM jobs WHERE id = ?"
    return any(db.execute(query, (job.check_run_id,)).fetchone() for job in suite.stopped_jobs)


def hold_against_list(db: sqlite3.Connection, job_list: JobList, listed: Sequence[Job], *, is_whole: bool) -> bool:
    """Returns whether REST's jobs show the preview to be wrong. Call it before they are saved."""
    key = job_list.run_id, job_list.attempt
    if not db.execute("SELECT 1 FROM attempts WHERE run_id = ? AND number = ? AND preview = 'read'", key).fetchone():
        return False
    rows = db.execute("SELECT id, conclusion, is_preview FROM jobs WHERE run_id = ? AND attempt = ?", key).fetchall()
    stopped = {(job.id, job.conclusion) for job in listed if job.conclusion in STOPPED}
    left_out = stopped - {(job_id, conclusion) for job_id, conclusion, _ in rows}
    made_up = {(job_id, conclusion) for job_id, conclusion, is_preview in rows if is_preview} - stopped
    is_wrong = bool(left_out or (is_whole and made_up))
    if is_wrong:
        db.execute("UPDATE attempts SET preview = ? WHERE run_id = ? AND number = ?", (Preview.WRONG, *key))
    return is_wrong


def distrust_if_often_wrong(db: sqlite3.Connection, repo_id: int, now: int) -> None:
    """What rests on a preview alone is then unread again, until REST tells."""
    if workload.disagreements(db, repo_id, JUDGED_PREVIEWS)[0] >= WRONG_PREVIEWS_TO_DISTRUST:
        repositories.update(db, repo_id, graphql_off_until=now + DAY)
        query = "SELECT run_id FROM attempts WHERE repo_id = ? AND preview = 'read' AND jobs = 'pending'"
        for (run_id,) in db.execute(query, (repo_id,)).fetchall():
            save_suite(db, run_id, None)
