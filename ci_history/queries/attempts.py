"""Attempts row by row, for the questions that depend on what came before or after."""

import json
import sqlite3

from ci_history.causes.model import Attempt
from ci_history.queries.selection import Selection
from ci_history.store import attempts
from ci_history.times import DAY, HOUR

# A run can meet others in its group that began before the period, or be replaced by one that began after it.
_SECONDS_BEFORE, _SECONDS_AFTER = 6 * HOUR, DAY


def around_period(db: sqlite3.Connection, repo_id: int, since: int, until: int) -> list[Attempt]:
    return attempts.around(db, repo_id, since - _SECONDS_BEFORE, until + _SECONDS_AFTER)


def matching_runs(db: sqlite3.Connection, selection: Selection) -> set[int] | None:
    """Gives the ids of the runs that pass the filters, or None where there are no filters."""
    if not selection.filters:
        return None
    query = f"SELECT run_id FROM run_outcomes WHERE {selection.where}"
    return {run_id for (run_id,) in db.execute(query, selection.params)}


def first_started_at(db: sqlite3.Connection, repo_id: int) -> int | None:
    first: int | None = db.execute("SELECT min(started_at) FROM attempts WHERE repo_id = ?", (repo_id,)).fetchone()[0]
    return first


def still_waiting(db: sqlite3.Connection, selection: Selection, repo_id: int, started_before: int) -> list[Attempt]:
    """Finds the attempts that have not ended, whatever their status. The filters apply, but the period does not."""
    where = "attempts.repo_id = :repo_id AND checked_at NOT NULL AND +started_at < :began"
    waiting = attempts.load(db, where, {"repo_id": repo_id, "began": started_before})
    if not waiting or not selection.filters:
        return waiting
    where = " AND ".join(["run_id IN (SELECT value FROM json_each(:run_ids))", *selection.filter_conditions])
    params = selection.params | {"run_ids": json.dumps([attempt.run_id for attempt in waiting])}
    run_ids = {run_id for (run_id,) in db.execute(f"SELECT run_id FROM run_outcomes WHERE {where}", params)}
    return [attempt for attempt in waiting if attempt.run_id in run_ids]


def of_workflow_since(db: sqlite3.Connection, selection: Selection, repo_id: int, first: Attempt) -> list[Attempt]:
    """Reads the runs of its workflow on every branch, from that attempt to the end of the period."""
    where = """
        attempts.workflow_id = :workflow_id AND started_at >= :first
        AND runs.repo_id = :repo_id AND runs.created_at < :until
    """
    params = {"workflow_id": first.workflow_id, "first": first.started_at, "repo_id": repo_id, "until": selection.until}
    return attempts.load(db, where, params)
