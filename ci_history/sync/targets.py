"""Which repositories a sync is for, and from when."""

import sqlite3
from dataclasses import dataclass

from ci_history.store import follows, repositories
from ci_history.store.connection import transaction
from ci_history.store.follows import Owner
from ci_history.store.repositories import Following
from ci_history.sync import endings
from ci_history.sync.depth import Depth
from ci_history.sync.window_plan import RETENTION_SECONDS
from ci_history.times import Moment

DEFAULT_SINCE = Moment(RETENTION_SECONDS, is_age=True)


@dataclass(frozen=True)
class SyncRequest:
    """What the user asked for. With no repository or owner named, it means all that is followed."""

    repos: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()
    since: Moment | None = None
    depth: Depth = Depth.JOBS
    follow: bool = True  # A report's fetch follows nothing, and works only on its own period.

    @property
    def is_for_everything(self) -> bool:
        return not self.repos and not self.owners


@dataclass(frozen=True)
class Target:
    name: str
    since: Moment | None = None  # None means as far back as before.
    follow: bool = False
    is_named: bool = False  # The user named it to this sync, so it is tried whatever happened before.


def remember(db: sqlite3.Connection, request: SyncRequest, now: int) -> None:
    """Called before any request, so that a plain `cihist sync` can finish what this one starts."""
    with transaction(db):
        since = (request.since or DEFAULT_SINCE).resolve(now)
        for name in request.repos if request.follow else ():
            follows.add_requested_repo(db, name, since)
        for name in request.owners:
            follows.add_owner(db, name, since)


def owners_in(db: sqlite3.Connection, request: SyncRequest) -> list[Owner]:
    named = {name.lower() for name in request.owners}
    return [owner for owner in follows.owners(db) if request.is_for_everything or owner.name.lower() in named]


def repositories_in(db: sqlite3.Connection, request: SyncRequest) -> list[Target]:
    """The longest neglected go first, so that a small budget still gets round. Those that failed go last."""
    targets = [Target(name, request.since or DEFAULT_SINCE, request.follow, is_named=True) for name in request.repos]
    if request.is_for_everything:
        targets += [
            Target(name, request.since or Moment(since), True) for name, since in follows.requested_repos(db).items()
        ]
    owners = {owner.name.lower(): owner for owner in owners_in(db, request)}
    stored = {repo.name.lower(): repo for repo in repositories.everything(db)}
    for repo in stored.values():
        owner = owners.get(repo.owner.lower())
        # Whose it was is not stored, so any owner's sync reads one that has moved away to its end.
        has_moved = bool(owners) and not owner and endings.has_left_its_owner(db, repo)
        if repo.is_followed and (owner or has_moved or request.is_for_everything):
            as_its_owner = Moment(owner.since) if owner and repo.following == Following.BY_OWNER else None
            targets.append(Target(repo.name, request.since or as_its_owner))

    def urgency(target: Target) -> tuple[bool, int]:
        repo = stored.get(target.name.lower())
        return (bool(repo.error), repo.synced_at or 0) if repo else (False, 0)

    return sorted(targets, key=urgency)
