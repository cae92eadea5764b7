"""Which repositories are stored, under what names, and how lately they were synced."""

import sqlite3
from collections.abc import Iterable

from ci_history.store import repositories


def reportable(db: sqlite3.Connection) -> tuple[str, ...]:
    """Names the repositories that a sync has listed, or is to list."""
    return tuple(repo.name for repo in repositories.everything(db) if repo.synced_at or repo.is_followed)


def followed(db: sqlite3.Connection) -> tuple[str, ...]:
    return tuple(repo.name for repo in repositories.everything(db) if repo.is_followed)


def sole_repository(db: sqlite3.Connection) -> str | None:
    """Names the stored repository, if there is exactly one."""
    stored = repositories.everything(db)
    return stored[0].name if len(stored) == 1 else None


def current_names(db: sqlite3.Connection, names: Iterable[str]) -> tuple[str, ...]:
    """Follows renames and drops repeats. A name that is not stored stays as it is."""
    current = []
    for name in names:
        repo = repositories.find(db, name)
        current.append(repo.name if repo else name)
    return tuple(dict.fromkeys(current))


def not_stored(db: sqlite3.Connection, names: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for name in names if repositories.find(db, name) is None)


def never_listed(db: sqlite3.Connection, names: Iterable[str]) -> tuple[str, ...]:
    found = {name: repositories.find(db, name) for name in names}
    return tuple(name for name, repo in found.items() if repo is None or not repo.synced_at)


def latest_sync_at(db: sqlite3.Connection) -> int:
    """Gives 0 if nothing was ever synced."""
    return max((repo.synced_at or 0 for repo in repositories.everything(db)), default=0)
