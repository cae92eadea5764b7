"""Stores repositories, which are keyed by id so that a rename keeps one history."""

import sqlite3
from dataclasses import asdict, dataclass, fields
from enum import StrEnum

from ci_history.github import values

# A repository whose name GitHub has given to another is kept as owner/name~id.
DISPLACED = "~"


class Following(StrEnum):
    NO = "no"
    BY_NAME = "by_name"
    BY_OWNER = "by_owner"
    FORGOTTEN = "forgotten"  # It is not followed even through its owner.


class FilesProblem(StrEnum):
    """Why a repository's workflow files cannot be fetched."""

    FORBIDDEN = "forbidden"
    NOT_FOUND = "not_found"
    FAILED = "failed"


@dataclass(frozen=True)
class Repository:
    id: int
    name: str
    url: str
    default_branch: str | None
    following: str
    used_token: bool
    checks_forbidden: bool
    described_at: int
    synced_at: int | None
    swept_at: int | None
    lost_before: int | None
    error: str | None
    archived: bool = False
    finished_at: int | None = None  # From then on it gains no runs, so its history is never stale.
    not_found: bool = False
    backfill_from: int | None = None
    backfill_to: int | None = None
    graphql_off_until: int | None = None
    files_commit: str | None = None
    files_problem: str | None = None
    files_checked_at: int | None = None
    files_latest_commit: str | None = None
    files_latest_at: int | None = None
    files_due_at: int | None = None
    files_failures: int = 0
    private: bool | None = None

    @property
    def owner(self) -> str:
        return self.name.partition("/")[0]

    @property
    def is_followed(self) -> bool:
        return self.following in (Following.BY_NAME, Following.BY_OWNER)


_SELECT = f"SELECT {', '.join(field.name for field in fields(Repository))} FROM repositories"


def find(db: sqlite3.Connection, name: str) -> Repository | None:
    """Looks for its name and then, failing that, for a name that it used to have."""
    row = (
        db.execute(f"{_SELECT} WHERE name = ?", (name,)).fetchone()
        or db.execute(f"{_SELECT} WHERE id = (SELECT repo_id FROM former_names WHERE name = ?)", (name,)).fetchone()
    )
    return Repository(*row) if row else None


def get(db: sqlite3.Connection, repo_id: int) -> Repository:
    return Repository(*db.execute(f"{_SELECT} WHERE id = ?", (repo_id,)).fetchone())


def everything(db: sqlite3.Connection) -> list[Repository]:
    return [Repository(*row) for row in db.execute(f"{_SELECT} ORDER BY name")]


def save(db: sqlite3.Connection, described: values.Repository, now: int, asked_as: str | None = None) -> Repository:
    row = asdict(described) | {"now": now, "asked_as": asked_as, "mark": DISPLACED}
    db.execute("UPDATE repositories SET name = name || :mark || id WHERE name = :name AND id != :id", row)
    db.execute("REPLACE INTO former_names SELECT name, id FROM repositories WHERE id = :id AND name != :name", row)
    db.execute(
        """
        INSERT INTO repositories (id, name, url, default_branch, private, archived, described_at)
        VALUES (:id, :name, :url, :default_branch, :private, :archived, :now)
        ON CONFLICT (id) DO UPDATE SET name = :name, url = :url, default_branch = :default_branch, private = :private,
            archived = :archived, finished_at = CASE WHEN archived = :archived THEN finished_at END
        """,
        row,
    )
    db.execute("REPLACE INTO former_names SELECT :asked_as, :id WHERE lower(:asked_as) != lower(:name)", row)
    return get(db, described.id)


def update(db: sqlite3.Connection, repo_id: int, **columns: object) -> Repository:
    assignments = ", ".join(f"{column} = :{column}" for column in columns)
    db.execute(f"UPDATE repositories SET {assignments} WHERE id = :id", columns | {"id": repo_id})
    return get(db, repo_id)


def allow_checks(db: sqlite3.Connection, repo_id: int) -> None:
    db.execute("UPDATE repositories SET checks_forbidden = 0 WHERE id = ? AND checks_forbidden", (repo_id,))


def delete_history(db: sqlite3.Connection, repo_id: int) -> None:
    """Keeps the repository's own row, so that following its owner does not bring it back."""
    db.execute("DELETE FROM runs WHERE repo_id = ?", (repo_id,))
    for table in (
        "workflows",
        "windows",
        "window_pages",
        "etags",
        "failed_fetches",
        "workflow_files",
        "job_names",
        "pull_requests",
        "told_alarms",
    ):
        db.execute(f"DELETE FROM {table} WHERE repo_id = ?", (repo_id,))
    db.execute("DELETE FROM step_names WHERE id NOT IN (SELECT name_id FROM steps)")
    db.execute("DELETE FROM blobs WHERE sha NOT IN (SELECT blob_sha FROM workflow_files)")
    cleared = dict.fromkeys(
        (
            "synced_at",
            "swept_at",
            "lost_before",
            "error",
            "finished_at",
            "backfill_from",
            "backfill_to",
            "graphql_off_until",
            "files_commit",
            "files_latest_commit",
            "files_problem",
            "files_checked_at",
            "files_due_at",
        )
    )
    update(db, repo_id, used_token=False, checks_forbidden=False, files_failures=0, **cleared)
