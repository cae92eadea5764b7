"""The repository that a command is run in: the clone's, or else the one that the environment names."""

import os
import sqlite3
from collections.abc import Collection
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace

from ci_history.app.shared.clone import Clone, NoClone, find_clone
from ci_history.app.shared.reading import is_demo, snapshot
from ci_history.app.shared.references import check_host, quotable, split_repo
from ci_history.app.shared.scope import Scope
from ci_history.app.shared.settings import Settings
from ci_history.errors import UsageError
from ci_history.queries import repos
from ci_history.store import follows, repositories, servers
from ci_history.store.repositories import Following

_VARIABLES = ("GH_REPO", "GITHUB_REPOSITORY")


@dataclass(frozen=True)
class Checkout:
    """The one repository that a command is about, and its clone if the command is run in that."""

    repo: str
    clone: Clone | None
    why_no_clone: str = ""


def locate(settings: Settings, named: tuple[str, ...]) -> Checkout:
    with snapshot(settings) if settings.path.exists() else nullcontext() as db:

        def current(names: tuple[str, ...]) -> tuple[str, ...]:
            return repos.current_names(db, names) if db else names

        try:
            clone = find_clone((servers.stored(db) if db else None) or settings.server)
        except NoClone as reason:
            name = next(iter(named or likely_repos(settings)), None)
            if name is None:
                raise UsageError(f"{reason}, so name the repository with --repo OWNER/NAME") from None
            return Checkout(current((name,))[0], None, str(reason))
        remotes = current(clone.repos)
        if not named:
            return Checkout(likeliest_remote(db, remotes) if db else remotes[0], clone)
        [name] = current(named)
        if name.lower() in map(str.lower, remotes):
            return Checkout(name, clone)
        return Checkout(name, None, f"this is a clone of {remotes[0]}")


def default_repo_first(settings: Settings, scope: Scope) -> Scope:
    """Narrows a scope that names nothing to the repository here, if there is one."""
    name = None if scope.names_any else repo_here(settings)
    return replace(scope, repos=(name,)) if name else scope


def default_repo_if_nothing_stored(settings: Settings, scope: Scope) -> Scope:
    """With nothing named, takes the repository here only where the command would stop for want of one."""
    if scope.names_any:
        return scope
    if settings.path.exists():
        with snapshot(settings) as db:
            if repos.reportable(db) or repos.unlisted_owners(db):
                return scope
    return default_repo_first(settings, scope)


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


def likely_repos(settings: Settings) -> list[str]:
    """Names the repository here, and then the only one stored."""
    with snapshot(settings) if settings.path.exists() else nullcontext() as db:
        sole = repos.sole_repository(db) if db else None
    return list(dict.fromkeys(filter(None, [repo_here(settings), sole])))


def left_out_repo(settings: Settings, covered: Collection[str]) -> str | None:
    """Names the repository here, if a report with none named does not cover it."""
    with suppress(UsageError):
        if (name := repo_here(settings)) and name.lower() not in map(str.lower, covered):
            return name
    return None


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
    """The first remote that is synced, since the user has chosen it before, or else the first."""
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
