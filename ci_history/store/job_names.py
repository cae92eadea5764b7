"""Stores the names that jobs have had, and where the workflow files define them."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, fields

from ci_history.store import repositories, workflow_files
from ci_history.store.repositories import Repository
from ci_history.workflows.model import Trace

_TRACE_COLUMNS = [field.name for field in fields(Trace)]
_NO_TRACE = ", ".join(f"{column} = NULL" for column in _TRACE_COLUMNS)


def notice(db: sqlite3.Connection, run_id: int, names: Iterable[str]) -> dict[str, int]:
    """Returns the id of each name."""
    workflow = db.execute("SELECT repo_id, workflow_id FROM runs WHERE id = ?", (run_id,)).fetchone()
    rows = [(*workflow, name) for name in dict.fromkeys(names)]
    db.executemany("INSERT OR IGNORE INTO job_names (repo_id, workflow_id, name) VALUES (?, ?, ?)", rows)
    query = "SELECT id FROM job_names WHERE repo_id = ? AND workflow_id = ? AND name = ?"
    return {row[-1]: db.execute(query, row).fetchone()[0] for row in rows}


def drop_traces(db: sqlite3.Connection, repo_id: int) -> None:
    """Call it in the transaction that changes the files, so that no trace outlives its file."""
    db.execute(f"UPDATE job_names SET is_traced = 0, {_NO_TRACE} WHERE repo_id = ?", (repo_id,))


def notice_blob(db: sqlite3.Connection, sha: str) -> None:
    """A new blob may complete the files of any repository that lists it."""
    db.execute(
        """
        UPDATE job_names SET is_traced = 0
        WHERE repo_id IN (SELECT repo_id FROM workflow_files WHERE blob_sha = ?) AND is_traced AND job_key IS NULL
        """,
        (sha,),
    )


def trace_new(db: sqlite3.Connection) -> None:
    for (repo_id,) in db.execute("SELECT DISTINCT repo_id FROM job_names WHERE NOT is_traced").fetchall():
        if names := _ready_to_trace(db, repo := repositories.get(db, repo_id)):
            _trace(db, repo, names)
        db.execute("UPDATE job_names SET is_traced = 1 WHERE repo_id = ? AND NOT is_traced", (repo_id,))


def drop_all_traces(db: sqlite3.Connection) -> None:
    db.execute(f"UPDATE job_names SET is_traced = 0, {_NO_TRACE}")


def _ready_to_trace(db: sqlite3.Connection, repo: Repository) -> dict[str, list[tuple[int, str]]]:
    """Gives workflow ids and names by path. With a called file missing, a name could fit the wrong job."""
    query = """
        SELECT workflows.path, workflow_id, job_names.name FROM job_names
        JOIN workflows ON workflows.repo_id = job_names.repo_id AND workflows.id = workflow_id
        WHERE job_names.repo_id = ? AND NOT is_traced
    """
    names = defaultdict(list)
    for path, workflow_id, name in db.execute(query, (repo.id,)):
        names[path].append((workflow_id, name))
    files = workflow_files.listed(db, repo)
    return {
        path: names[path]
        for path in names
        if path in files and not any(file.is_pending for file in workflow_files.with_callees(files, [path], repo))
    }


def _trace(db: sqlite3.Connection, repo: Repository, names: dict[str, list[tuple[int, str]]]) -> None:
    from ci_history.workflows.tracing import Tracer

    tracer = Tracer(workflow_files.parsed(db, repo.id), repo.name)
    assignments = ", ".join(f"{column} = :{column}" for column in _TRACE_COLUMNS)
    update = f"UPDATE job_names SET {assignments} WHERE repo_id = :repo_id AND workflow_id = :id AND name = :name"
    for path in names:
        for workflow_id, name in names[path]:
            if trace := tracer.trace(path, name):
                db.execute(update, asdict(trace) | {"repo_id": repo.id, "id": workflow_id, "name": name})
