"""The repository that a command is run in: the clone's, or else the one that the environment names."""

import os
import sqlite3
from dataclasses import replace

from ci_history.app.clone import NoClone, find_clone
from ci_history.app.reading import is_demo, snapshot
from ci_history.app.references import check_host, quotable, split_repo
from ci_history.app.scope import Scope
from ci_history.app.settings import Settings
from ci_history.errors import UsageError
from ci_history.queries import repos
from ci_history.store import follows, repositories, servers
from ci_history.store.repositories import Following

_VARIABLES = ("GH_REPO", "GITHUB_REPOSITORY")


def here_first(settings: Settings, scope: Scope) -> Scope:
    """With nothing named, takes the repository here. Only where there is none does the scope stay at all."""
    name = None if scope.names_any else repo_here(settings)
    return replace(scope, repos=(name,)) if name else scope


def here_if_nothing_stored(settings: Settings, scope: Scope) -> Scope:
    """With nothing named, takes the repository here only where the command would stop for want of one."""
    if scope.names_any:
        return scope
    if settings.path.exists():
        with snapshot(settings) as db:
            if repos.reportable(db) or repos.unlisted_owners(db):
                return scope
    return here_first(settings, scope)


def repo_to_follow(settings: Settings) -> str | None:
    """Gives the repository here if nothing is followed, unless `forget` has dropped it."""
    with snapshot(settings) as db:
        if repos.followed(db) or follows.owners(db):
            return None
    name = repo_here(settings)
    if name is None:
        return None
    with snapshot(settings) as db:
        stored = repositories.find(db, name)
    return name if stored is None or stored.following == Following.NO else None


def with_repos_of_owners(settings: Settings, scope: Scope) -> Scope:
    """Names each stored repository of the scope's owners, so that a fetch takes those and no others."""
    if not scope.owners or not settings.path.exists():
        return scope
    with snapshot(settings) as db:
        return replace(scope, repos=scope.repo_names(db))


def repo_here(settings: Settings) -> str | None:
    if is_demo(settings):  # It is tried from any folder, and holds no real repository.
        return None
    try:
        return repo_of_clone(settings)
    except NoClone:
        return repo_of_environment(settings)


def repo_of_clone(settings: Settings) -> str:
    """Raises NoClone, with the reason."""
    if not settings.path.exists():
        return find_clone(settings.server).repos[0]
    with snapshot(settings) as db:
        return likeliest_remote(db, find_clone(servers.stored(db) or settings.server).repos)


def likeliest_remote(db: sqlite3.Connection, remotes: tuple[str, ...]) -> str:
    """One that is synced wins, since the user has chosen it before."""
    names = repos.current_names(db, remotes)
    unsynced = repos.never_listed(db, names)
    return next((name for name in names if name not in unsynced), names[0])


def repo_of_environment(settings: Settings) -> str | None:
    for variable in _VARIABLES:
        typed = os.environ.get(variable, "").strip()
        if not typed:
            continue
        host, name = split_repo(typed)
        if name is None:
            raise UsageError(f"{variable} '{quotable(typed)}' is not OWNER/NAME. Correct it, or add --repo OWNER/NAME")
        check_host(host, typed, any_host=settings.server_is_named)
        return name
    return None
