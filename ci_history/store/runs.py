"""Stores runs and their attempts. An older reply never overwrites a newer row."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from ci_history.github.values import Run
from ci_history.store import etags, open_jobs, successions, tables, verdicts, workflows
from ci_history.store.upsert import upsert
from ci_history.times import sql_time


def save_runs(db: sqlite3.Connection, repo_id: int, runs: Iterable[Run], now: int) -> bool:
    """Returns whether any attempt was new or changed."""
    arrivals = []
    for run in runs:
        latest = _save_run(db, repo_id, run)
        if _save_attempt(db, repo_id, run, latest, now):
            verdicts.classify_attempt(db, run.id, run.attempt)
            arrivals += [run.started_at] if run.attempt == 1 else [run.started_at, run.created_at]
    successions.notice_arrivals(db, repo_id, arrivals)
    return bool(arrivals)


def etag_key(run_id: int) -> str:
    """The ETag of an unfinished run is kept under this key."""
    return f"run/{run_id}"


def mark_checked(db: sqlite3.Connection, run_id: int, now: int) -> None:
    db.execute("UPDATE attempts SET checked_at = ? WHERE run_id = ? AND checked_at IS NOT NULL", (now, run_id))


def mark_unchanged(db: sqlite3.Connection, repo_id: int, run_ids: Sequence[int], now: int) -> None:
    """An unchanged page shows that its unfinished runs are still so."""
    query = "SELECT run_id FROM attempts WHERE repo_id = ? AND checked_at IS NOT NULL"
    for run_id in {run_id for (run_id,) in db.execute(query, (repo_id,))}.intersection(run_ids):
        mark_checked(db, run_id, now)


def mark_gone(db: sqlite3.Connection, run_id: int, number: int | None = None) -> None:
    """GitHub dropped the attempt (by default the latest) before we saw how it ended."""
    number = number or _latest_attempt(db, run_id)
    db.execute(
        """
        UPDATE attempts SET status = 'gone', watched_from = NULL, checked_at = NULL
        WHERE run_id = ? AND number = ? AND conclusion IS NULL
        """,
        (run_id, number),
    )
    verdicts.classify_attempt(db, run_id, number)


def count_created(db: sqlite3.Connection, repo_id: int, first: int, last: int | None) -> int:
    query = "SELECT count(*) FROM runs WHERE repo_id = ? AND datetime(created_at, 'unixepoch') BETWEEN ? AND ?"
    span = sql_time(first), "9999-12-31" if last is None else sql_time(last)
    return int(db.execute(query, (repo_id, *span)).fetchone()[0])


def count_unknown(db: sqlite3.Connection, run_ids: Sequence[int]) -> int:
    query = "SELECT count(*) FROM json_each(?) WHERE value NOT IN (SELECT id FROM runs)"
    return int(db.execute(query, (json.dumps(run_ids),)).fetchone()[0])


def creation_times(db: sqlite3.Connection, repo_id: int, since: int) -> list[int]:
    query = "SELECT created_at FROM runs WHERE repo_id = ? AND datetime(created_at, 'unixepoch') >= ? ORDER BY 1"
    return [created_at for (created_at,) in db.execute(query, (repo_id, sql_time(since)))]


def numbers_skip_at(db: sqlite3.Connection, repo_id: int, moment: int) -> bool:
    """Whether some workflow's run numbers show that it had runs, before its first since then, which are not stored."""
    query = """
        SELECT 1 FROM runs WHERE repo_id = :repo_id GROUP BY workflow_id
        HAVING min(CASE WHEN created_at >= :moment THEN number END)
            > 1 + max(CASE WHEN created_at < :moment THEN number ELSE 0 END)
    """
    return bool(db.execute(query, {"repo_id": repo_id, "moment": moment}).fetchone())


def _latest_attempt(db: sqlite3.Connection, run_id: int) -> int:
    return int(db.execute("SELECT coalesce(max(attempts), 0) FROM runs WHERE id = ?", (run_id,)).fetchone()[0])


def _save_run(db: sqlite3.Connection, repo_id: int, run: Run) -> int:
    """Returns the number of its latest attempt. The run's own fields are kept as first seen."""
    query = "SELECT attempts, workflow_path NOT NULL, pull_request, committed_at FROM runs WHERE id = ?"
    latest, has_details, pull_request, committed_at = db.execute(query, (run.id,)).fetchone() or (0, False, None, None)
    if latest == 0:
        _insert_run(db, repo_id, run)
    # Earlier formats did not keep these details, and only some replies name the pull request.
    if not has_details or (run.pull_request and not pull_request) or (run.committed_at and not committed_at):
        _save_details(db, run)
    if run.attempt <= latest:
        return latest
    db.execute("UPDATE runs SET attempts = ? WHERE id = ?", (run.attempt, run.id))
    # The earlier attempts are over, but a listing does not say how they ended.
    for number in range(max(1, latest), run.attempt):
        db.execute(
            """
            INSERT INTO attempts (run_id, number, repo_id, created_at, workflow_id, branch, status, started_at)
            VALUES (?, ?, ?, ?, ?, ?, 'not_fetched', ?)
            ON CONFLICT (run_id, number) DO UPDATE
            SET status = 'not_fetched', watched_from = NULL, checked_at = NULL WHERE conclusion IS NULL
            """,
            (
                run.id,
                number,
                repo_id,
                run.created_at,
                run.workflow.id,
                run.branch,
                run.created_at if number == 1 else None,
            ),
        )
        verdicts.classify_attempt(db, run.id, number)
    return run.attempt


def _insert_run(db: sqlite3.Connection, repo_id: int, run: Run) -> None:
    workflows.notice(db, repo_id, run.workflow)
    row = {
        "id": run.id,
        "repo_id": repo_id,
        "workflow_id": run.workflow.id,
        "title": run.title,
        "event": run.event,
        "branch": run.branch,
        "from_fork": run.from_fork,
        "fork": run.fork,
        "head_sha": run.head_sha,
        "actor": run.actor,
        "check_suite_id": run.check_suite_id,
        "created_at": run.created_at,
        "attempts": 0,
    }
    upsert(db, tables.Run, [row])


def _save_details(db: sqlite3.Connection, run: Run) -> None:
    called = json.dumps([asdict(file) for file in run.called_workflows]) if run.called_workflows else None
    db.execute(
        """
        UPDATE runs SET check_suite_node_id = ?, workflow_path = ?, called_workflows = ?,
            pull_request = coalesce(pull_request, ?), number = ?, committed_at = coalesce(committed_at, ?)
        WHERE id = ?
        """,
        (run.check_suite_node_id, run.workflow_path, called, run.pull_request, run.number, run.committed_at, run.id),
    )


def _save_attempt(db: sqlite3.Connection, repo_id: int, run: Run, latest: int, now: int) -> bool:
    finished = run.status == "completed"
    if not finished and run.attempt < latest:
        return False
    stored = db.execute(
        """
        SELECT status, conclusion, updated_at, watched_from, created_at FROM attempts
        WHERE run_id = ? AND number = ?
        """,
        (run.id, run.attempt),
    ).fetchone()
    status, conclusion, updated_at, watched_from, created_at = stored or (None, None, 0, None, run.created_at)
    # updated_at can move long after the end, so the first one seen with a conclusion is the one to keep.
    same = (run.status, run.conclusion) == (status, conclusion)
    older = (run.updated_at, finished) < (updated_at or 0, status == "completed")
    if same or (older and status != "not_fetched"):
        if not finished:
            mark_checked(db, run.id, now)
        return False
    row = {
        "run_id": run.id,
        "number": run.attempt,
        "repo_id": repo_id,
        "created_at": created_at,
        "workflow_id": run.workflow.id,
        "branch": run.branch,
        "status": run.status,
        "conclusion": run.conclusion,
        "started_at": run.started_at,
        "updated_at": run.updated_at,
        "triggering_actor": run.triggering_actor,
        "jobs": "pending",
        "jobs_page": 1,
        "jobs_counted": 0,
        "jobs_short": None,
        "preview": None,
        "watched_from": None if finished else watched_from or now,
        "checked_at": None if finished else now,
        "peeked_at": None,
    }
    if finished:
        row["open_jobs"] = None
    upsert(db, tables.Attempt, [row])
    if finished and watched_from:
        etags.drop(db, etag_key(run.id))
        etags.drop(db, open_jobs.etag_key(run.id))
    return True
