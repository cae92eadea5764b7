"""Which repositories are stored, under what names, and how lately they were synced."""

import sqlite3
from collections.abc import Iterable

from ci_history.store import follows, repositories
from ci_history.store.repositories import Repository


def reportable(db: sqlite3.Connection) -> tuple[str, ...]:
    """Names the repositories that a sync has listed, or is to list."""
    stored = [repo.name for repo in repositories.everything(db) if repo.synced_at or _is_watched(repo)]
    return current_names(db, [*stored, *follows.requested_repos(db)])


def followed(db: sqlite3.Connection) -> tuple[str, ...]:
    """Names the followed repositories, with those that were named to a sync which has not reached them yet."""
    stored = [repo.name for repo in repositories.everything(db) if _is_watched(repo)]
    return current_names(db, [*stored, *follows.requested_repos(db)])


def _is_watched(repo: Repository) -> bool:
    """One that was deleted before it was ever listed has no history, and never will."""
    return repo.is_followed and (repo.synced_at is not None or repo.finished_at is None)


def unlisted_owners(db: sqlite3.Connection) -> tuple[str, ...]:
    """Names the followed owners whose repositories no sync has listed to the end."""
    return tuple(owner.name for owner in follows.owners(db) if owner.listing_path is None)


def unfinished(db: sqlite3.Connection, names: Iterable[str]) -> tuple[str, ...]:
    """Leaves out the repositories that are finished history."""
    found = {name: repositories.find(db, name) for name in names}
    return tuple(name for name, repo in found.items() if repo is None or repo.finished_at is None)


def sole_repository(db: sqlite3.Connection) -> str | None:
    """Names the stored repository, if there is exactly one. One that only `explain` has touched gives way."""
    stored = reportable(db) or [repo.name for repo in repositories.everything(db)]
    return stored[0] if len(stored) == 1 else None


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
    """The time of the latest sync, or 0 if there was none."""
    return max((repo.synced_at or 0 for repo in repositories.everything(db)), default=0)
