"""Stores a job's annotations, whole and as a set: they have no ids."""

import sqlite3
from collections.abc import Collection, Sequence

from ci_history.causes.vocabulary import STOPPED
from ci_history.github.values import Annotation
from ci_history.store import tables, verdicts
from ci_history.store.backlog import PendingFetch
from ci_history.store.upsert import upsert


def replace(db: sqlite3.Connection, job_id: int, annotations: Sequence[Annotation]) -> None:
    db.execute("DELETE FROM annotations WHERE job_id = ?", (job_id,))
    rows = [
        {
            "job_id": job_id,
            "position": position,
            "level": annotation.level,
            "path": annotation.path,
            "start_line": annotation.start_line,
            "end_line": annotation.end_line,
            "start_column": annotation.start_column,
            "end_column": annotation.end_column,
            "title": annotation.title,
            "message": annotation.message,
            "raw_details": annotation.raw_details,
        }
        for position, annotation in enumerate(annotations)
    ]
    upsert(db, tables.Annotation, rows)
    db.execute("UPDATE jobs SET annotations = 'read' WHERE id = ?", (job_id,))


def mark_gone(db: sqlite3.Connection, job_id: int) -> None:
    db.execute("UPDATE jobs SET annotations = 'gone' WHERE id = ? AND annotations = 'pending'", (job_id,))


def reopen_gone(db: sqlite3.Connection, repo_id: int) -> None:
    """What answered 404 turns out to have been hidden from the token, so it is to be asked for again."""
    in_repo = "annotations = 'gone' AND run_id IN (SELECT id FROM runs WHERE repo_id = ?)"
    attempts = db.execute(f"SELECT DISTINCT run_id, attempt FROM jobs WHERE {in_repo}", (repo_id,)).fetchall()
    db.execute(f"UPDATE jobs SET annotations = 'pending' WHERE {in_repo}", (repo_id,))
    for run_id, number in attempts:
        verdicts.classify_attempt(db, run_id, number)


def was_stopped_at_work(db: sqlite3.Connection, job_id: int) -> bool:
    query = "SELECT conclusion FROM jobs WHERE id = ? AND started_at NOT NULL"
    return any(conclusion in STOPPED for (conclusion,) in db.execute(query, (job_id,)))


def set_recheck(db: sqlite3.Connection, job_id: int, recheck_at: int | None) -> None:
    db.execute("UPDATE jobs SET recheck_at = ? WHERE id = ?", (recheck_at, job_id))


def uncounted_suite(db: sqlite3.Connection, pending: PendingFetch) -> int | None:
    """The attempt's check suite, unless its jobs' annotations have been counted."""
    query = """
        SELECT max(check_suite_id) FROM attempts JOIN runs ON runs.id = run_id
        WHERE run_id = ? AND attempts.number = ? AND NOT annotations_counted
    """
    suite_id: int | None = db.execute(query, (pending.run_id, pending.attempt)).fetchone()[0]
    return suite_id


def save_counts(db: sqlite3.Connection, pending: PendingFetch, jobs_with_none: Collection[int]) -> None:
    for job_id in jobs_with_none:
        replace(db, job_id, ())
    db.execute(
        "UPDATE attempts SET annotations_counted = 1 WHERE run_id = ? AND number = ?",
        (pending.run_id, pending.attempt),
    )
