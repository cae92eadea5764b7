"""Works out the patch for a repository's findings, from the database and the clone alone."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ci_history.analysis.limit_changes import LIMIT_KINDS
from ci_history.analysis.mutes import Mute, muted_sentence
from ci_history.app.clone import Clone, NoClone, find_clone
from ci_history.app.here import likeliest_remote, repo_of_environment
from ci_history.app.limits import muted_findings, wanted_changes
from ci_history.app.patches import Patch, StoredFiles
from ci_history.app.reading import current_time, snapshot
from ci_history.app.scope import Scope
from ci_history.app.settings import Settings
from ci_history.app.slips import find_slips, refuse_unknown_workflow
from ci_history.clock import Clock
from ci_history.errors import UsageError
from ci_history.queries import repos, workflow_files
from ci_history.queries.workflow_files import MissingFiles
from ci_history.store import repositories, servers


@dataclass(frozen=True)
class FixRequest:
    scope: Scope  # It names one repository at most.
    kinds: tuple[str, ...] = LIMIT_KINDS
    mutes: tuple[Mute, ...] = ()
    write: bool = False


@dataclass(frozen=True)
class Fix:
    diff: bytes = b""
    made: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # These say what was left alone, and why.
    missing_files: MissingFiles | None = None


def run_fix(settings: Settings, request: FixRequest, clock: Clock) -> Fix:
    if len(request.scope.repos) > 1:
        raise UsageError("a patch is for one repository; give --repo once")
    if not settings.path.exists():
        return _not_synced(_name_without_database(settings, request), settings)
    with snapshot(settings) as db:
        name, clone, why_no_clone = _locate(db, settings, request.scope.repos)
        if request.write and clone is None:
            raise UsageError(
                f"--write needs a clone of {name}, but {why_no_clone}. Run it in one, or drop --write to get a diff"
            )
        repo = repositories.find(db, name)
        if repo is None or not repo.synced_at:
            return _not_synced(name, settings)
        selection = replace(request.scope, repos=(name,)).select(db, current_time(db, clock))
        refuse_unknown_workflow(db, selection)
        files = clone or StoredFiles(workflow_files.contents(db, repo.id))
        patch = Patch(files)
        patch.make(wanted_changes(db, selection, request.mutes, request.kinds))
        notes = [slip.message for slip in find_slips(db, selection, request.mutes)] + patch.declined
        missing_files = workflow_files.missing_files(db, repo)
        if muted := muted_findings(db, selection, request.mutes, request.kinds):
            notes.append(f"left alone: {muted_sentence(muted)}")
        if not patch.changed:
            notes.append(_why_nothing(patch, request.kinds, has_muted=bool(muted)))
        elif clone is None:
            notes.append(f"this diff is against the default branch of {name} as last synced, since {why_no_clone}.")
    if request.write and clone:
        clone.write(patch.changed)
    return Fix(patch.diff(), patch.made, notes, missing_files)


def _locate(db: sqlite3.Connection, settings: Settings, named: tuple[str, ...]) -> tuple[str, Clone | None, str]:
    """Gives the repository's name, and either its clone or the reason that there is none."""
    named = repos.current_names(db, named)
    try:
        clone = find_clone(servers.stored(db) or settings.server)
    except NoClone as reason:
        name = named[0] if named else repo_of_environment(settings) or repos.sole_repository(db)
        if name is None:
            raise _name_one(reason) from None
        return repos.current_names(db, [name])[0], None, str(reason)
    remotes = repos.current_names(db, clone.repos)
    if not named:
        return likeliest_remote(db, remotes), clone, ""
    if named[0].lower() in map(str.lower, remotes):
        return named[0], clone, ""
    return named[0], None, f"this is a clone of {remotes[0]}"


def _name_without_database(settings: Settings, request: FixRequest) -> str:
    try:
        return (request.scope.repos or find_clone(settings.server).repos)[0]
    except NoClone as reason:
        if name := repo_of_environment(settings):
            return name
        raise _name_one(reason) from None


def _name_one(reason: NoClone) -> UsageError:
    return UsageError(f"{reason}, so name the repository with --repo OWNER/NAME")


def _not_synced(name: str, settings: Settings) -> Fix:
    return Fix(notes=[f"nothing to change: {name} is not synced. Run `cihist sync --repo {name}{settings.flags}`."])


def _why_nothing(patch: Patch, kinds: Sequence[str], *, has_muted: bool) -> str:
    if patch.declined or has_muted:
        return "nothing was changed."
    if patch.already_made:
        return "nothing to change: the files already have these fixes."
    return f"nothing to change: the fetched runs and files show no case of {' or '.join(kinds)}."
