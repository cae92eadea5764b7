"""Stores the default branch's workflow files, and says which are worth fetching. Only a new blob loads YAML."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ci_history.github.values import FolderEntry
from ci_history.store.repositories import Repository
from ci_history.workflows.files import ParsedFiles, reached
from ci_history.workflows.model import FOLDER, MAX_BYTES, Unreadable

_TOO_LARGE = f"it is over {MAX_BYTES >> 20} MB"


@dataclass(frozen=True)
class StoredFile:
    path: str
    blob_sha: str
    is_fetched: bool
    problem: str | None  # This says why it cannot be read.
    failures: int
    calls: list[str]  # These are the `uses` of its jobs.

    @property
    def is_pending(self) -> bool:
        return not self.is_fetched and not self.problem


def listed(db: sqlite3.Connection, repo: Repository) -> dict[str, StoredFile]:
    query = """
        SELECT path, blob_sha, sha NOT NULL, coalesce(workflow_files.problem, blobs.problem), failures, calls
        FROM workflow_files LEFT JOIN blobs ON sha = blob_sha WHERE repo_id = ?
    """
    files = {}
    for path, sha, is_fetched, problem, failures, calls in db.execute(query, (repo.id,)):
        files[path] = StoredFile(path, sha, bool(is_fetched), problem, failures, json.loads(calls or "[]"))
    return files


def paths_with_runs(db: sqlite3.Connection, repo_id: int) -> list[str]:
    """Leaves out workflows that have no file here, such as Dependabot's."""
    query = """
        SELECT path FROM workflows WHERE repo_id = :repo_id AND path GLOB :in_folder
        AND EXISTS (SELECT 1 FROM attempts WHERE workflow_id = workflows.id AND +repo_id = :repo_id)
    """
    return [path for (path,) in db.execute(query, {"repo_id": repo_id, "in_folder": f"{FOLDER}/*"})]


def with_callees(files: Mapping[str, StoredFile], paths: Iterable[str], repo: Repository) -> list[StoredFile]:
    """Follows calls as far as the files that are fetched show them."""
    found = reached(paths, repo.name, lambda path: files[path].calls if path in files else ())
    return [files[path] for path in sorted(found) if path in files]


def wanted(db: sqlite3.Connection, repo: Repository) -> list[StoredFile]:
    """A file that has no runs, and that no file with runs calls, explains no job."""
    return with_callees(listed(db, repo), paths_with_runs(db, repo.id), repo)


def content(db: sqlite3.Connection, sha: str) -> bytes:
    return bytes(db.execute("SELECT content FROM blobs WHERE sha = ?", (sha,)).fetchone()[0])


def parsed(db: sqlite3.Connection, repo_id: int) -> ParsedFiles:
    """Gives the files that are fetched."""
    query = """
        SELECT path, sha, changed_at FROM workflow_files JOIN blobs ON sha = blob_sha WHERE repo_id = ? ORDER BY path
    """
    rows = db.execute(query, (repo_id,)).fetchall()
    shas = {path: sha for path, sha, _ in rows}
    return ParsedFiles({path: changed_at for path, _, changed_at in rows}, lambda path: content(db, shas[path]))


def date_undated(db: sqlite3.Connection, repo_id: int, made_at: int) -> int:
    """Dates the second format's files by the folder's last commit, and returns how many there were."""
    query = "UPDATE workflow_files SET changed_at = ? WHERE repo_id = ? AND changed_at IS NULL"
    return db.execute(query, (made_at, repo_id)).rowcount


def save_listing(db: sqlite3.Connection, repo: Repository, entries: Sequence[FolderEntry]) -> None:
    """Blobs that fall out of use are kept, since a revert or a stale reply may bring them back."""
    query = "SELECT path, blob_sha, changed_at, is_dated FROM workflow_files WHERE repo_id = ?"
    dates = {(path, sha): date for path, sha, *date in db.execute(query, (repo.id,))}
    db.execute("DELETE FROM workflow_files WHERE repo_id = ?", (repo.id,))
    for entry in entries:
        date = dates.get((entry.path, entry.blob_sha), [repo.files_latest_at, False])
        db.execute(
            """
            REPLACE INTO workflow_files (repo_id, path, blob_sha, changed_at, is_dated, problem)
            VALUES (?, ?, ?, ?, ?, ?)
            """,
            (repo.id, entry.path, entry.blob_sha, *date, _TOO_LARGE if entry.size > MAX_BYTES else None),
        )


def worth_dating(db: sqlite3.Connection, repo: Repository) -> str | None:
    """Names a file whose limits might explain an unread cancel, if it turned out to be older than it seems."""
    query = """
        SELECT path FROM workflow_files WHERE repo_id = :repo_id AND NOT is_dated AND changed_at > (
            SELECT min(created_at) FROM attempts WHERE repo_id = :repo_id AND conclusion = 'cancelled'
            AND cause = 'unread' AND jobs = 'read' AND (unread_reason = 'gone' OR :is_forbidden)
        )
    """
    undated = {path for (path,) in db.execute(query, {"repo_id": repo.id, "is_forbidden": repo.checks_forbidden})}
    return next((file.path for file in wanted(db, repo) if file.path in undated), None) if undated else None


def save_date(db: sqlite3.Connection, repo_id: int, path: str, made_at: int | None) -> None:
    query = """
        UPDATE workflow_files SET is_dated = 1, changed_at = min(changed_at, coalesce(?, changed_at))
        WHERE repo_id = ? AND path = ?
    """
    db.execute(query, (made_at, repo_id, path))


def save_blob(db: sqlite3.Connection, sha: str, fetched: bytes) -> None:
    from ci_history.workflows.parse import parse_workflow

    try:
        problem, calls = None, parse_workflow(fetched).calls
    except Unreadable as reason:
        problem, calls = str(reason), []
    row = sha, fetched, problem, json.dumps(calls)
    db.execute("REPLACE INTO blobs (sha, content, problem, calls) VALUES (?, ?, ?, ?)", row)


def note_failure(db: sqlite3.Connection, repo_id: int, path: str) -> None:
    db.execute("UPDATE workflow_files SET failures = failures + 1 WHERE repo_id = ? AND path = ?", (repo_id, path))


def parse_everything(db: sqlite3.Connection) -> None:
    for (sha,) in db.execute("SELECT sha FROM blobs").fetchall():
        save_blob(db, sha, content(db, sha))
