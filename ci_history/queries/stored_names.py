"""What a filter or a mute could match."""

import json
import sqlite3
from collections.abc import Collection

from ci_history.queries.pools import pool_of
from ci_history.queries.selection import BRANCH_LABEL, IN_REPOS, Selection

_COLUMNS = {"workflow": "workflow", "branch": BRANCH_LABEL, "event": "event"}


def has_matching_run(db: sqlite3.Connection, selection: Selection) -> bool:
    query = f"SELECT 1 FROM run_outcomes WHERE {_in_any_period(selection)} LIMIT 1"
    return db.execute(query, selection.params).fetchone() is not None


def has_run_in_period(db: sqlite3.Connection, selection: Selection) -> bool:
    query = f"SELECT 1 FROM run_outcomes WHERE {selection.where} LIMIT 1"
    return db.execute(query, selection.params).fetchone() is not None


def latest_run_at(db: sqlite3.Connection, selection: Selection) -> int | None:
    query = f"SELECT strftime('%s', max(created_at)) + 0 FROM run_outcomes WHERE {_in_any_period(selection)}"
    latest: int | None = db.execute(query, selection.params).fetchone()[0]
    return latest


def _in_any_period(selection: Selection) -> str:
    return " AND ".join([IN_REPOS, *selection.filter_conditions])


def values_of(db: sqlite3.Connection, selection: Selection, filter_name: str) -> list[str]:
    """Lists what the runs of these repositories have for that filter, the commonest first."""
    query = f"SELECT {_COLUMNS[filter_name]} FROM run_outcomes WHERE {IN_REPOS} GROUP BY 1 ORDER BY count(*) DESC, 1"
    return [value for (value,) in db.execute(query, selection.params) if value]


def runner_pools(db: sqlite3.Connection) -> list[str]:
    query = "SELECT runner, run_id, attempt, min(id) FROM jobs WHERE runner != '' GROUP BY runner"
    return sorted({pool_of(*job) for job in db.execute(query)})


def job_names(db: sqlite3.Connection, workflow_ids: Collection[int]) -> list[str]:
    query = "SELECT DISTINCT name FROM job_names WHERE workflow_id IN (SELECT value FROM json_each(?)) ORDER BY 1"
    return [name for (name,) in db.execute(query, (json.dumps(list(workflow_ids)),))]
