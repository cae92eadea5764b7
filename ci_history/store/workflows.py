"""Stores workflows. A run's name is not its workflow's, so names come from the list of workflows."""

import sqlite3
from collections.abc import Sequence

from ci_history.github.values import Workflow
from ci_history.store import job_names


def notice(db: sqlite3.Connection, repo_id: int, workflow: Workflow) -> None:
    """Notes a run's workflow. Until it is listed, it goes by its runs' name or, if they differ, by its path."""
    db.execute(
        """
        INSERT INTO workflows (repo_id, id, name, path) VALUES (?, ?, ?, ?)
        ON CONFLICT (repo_id, id) DO UPDATE SET name = path WHERE NOT listed AND name != excluded.name
        """,
        (repo_id, workflow.id, workflow.name, workflow.path),
    )


def save_listed(db: sqlite3.Connection, repo_id: int, workflows: Sequence[Workflow]) -> None:
    paths = dict(db.execute("SELECT id, path FROM workflows WHERE repo_id = ?", (repo_id,)))
    if any(paths.get(workflow.id, workflow.path) != workflow.path for workflow in workflows):
        job_names.drop_traces(db, repo_id)
    db.executemany(
        """
        INSERT INTO workflows (repo_id, id, name, path, listed) VALUES (?, ?, ?, ?, 1)
        ON CONFLICT (repo_id, id) DO UPDATE SET name = excluded.name, path = excluded.path, listed = 1
        """,
        [(repo_id, workflow.id, workflow.name, workflow.path) for workflow in workflows],
    )


def need_looking_up(db: sqlite3.Connection, repo_id: int) -> bool:
    return bool(db.execute("SELECT 1 FROM workflows WHERE repo_id = ? AND NOT looked_up", (repo_id,)).fetchone())


def set_looked_up(db: sqlite3.Connection, repo_id: int, looked_up: bool) -> None:
    db.execute("UPDATE workflows SET looked_up = ? WHERE repo_id = ?", (looked_up, repo_id))
