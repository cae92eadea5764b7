"""Stops following repositories and owners."""

import sqlite3
from collections.abc import Sequence

from ci_history.errors import CihistError
from ci_history.store import follows, repositories
from ci_history.store.connection import transaction
from ci_history.store.repositories import Following


def forget(db: sqlite3.Connection, repos: Sequence[str], owners: Sequence[str], *, delete: bool) -> list[str]:
    """All or nothing. Returns the names of what was forgotten."""
    with transaction(db):
        names, stopped = [], {}
        for owner in owners:
            if not follows.drop_owner(db, owner):
                raise CihistError(f"{owner} is not followed, so nothing was changed")
            names.append(owner)
            for repo in repositories.everything(db):
                if repo.owner.lower() == owner.lower() and repo.following == Following.BY_OWNER:
                    stopped[repo] = Following.NO
        for name in repos:
            was_requested, stored = follows.drop_requested_repo(db, name), repositories.find(db, name)
            if stored:
                follows.drop_requested_repo(db, stored.name)
                stopped[stored] = Following.FORGOTTEN
            elif was_requested:
                names.append(name)
            else:
                raise CihistError(f"{name} is not in this database, so nothing was changed")
        for repo, following in stopped.items():
            repositories.update(db, repo.id, following=following)
            if delete:
                repositories.delete_history(db, repo.id)
    return names + [repo.name for repo in stopped]
