"""A sync as cron runs it, or as a service that stays up."""

import gc
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from ci_history.app.shared.default_repo import repo_here, repo_to_follow
from ci_history.app.shared.feedback import Feedback, storage_problem
from ci_history.app.shared.fetching import Outcome, SyncRequest, run_sync
from ci_history.app.shared.settings import Settings
from ci_history.clock import Clock
from ci_history.errors import Busy, CihistError, Exit, UsageError
from ci_history.github.budget import Limits
from ci_history.store import connection, database, servers
from ci_history.words import count

AfterRound = Callable[[], None] | None


def sync_once(
    settings: Settings, request: SyncRequest, limits: Limits, clock: Clock, feedback: Feedback, after_round: AfterRound
) -> Exit:
    request = _with_something_to_sync(settings, request)
    outcome = _round(settings, request, limits, clock, feedback)
    if after_round and not _attempt(after_round, feedback):
        return Exit.ERROR
    return outcome.exit_code


def sync_every(
    settings: Settings,
    request: SyncRequest,
    limits: Limits,
    interval_seconds: int,
    clock: Clock,
    feedback: Feedback,
    after_round: AfterRound,
) -> Exit:
    """A mistake in the set-up ends it at once. After the first round, only a KeyboardInterrupt does."""
    request = _with_something_to_sync(settings, request)
    with _readable_by_others(settings):
        began = clock.monotonic()
        if _round(settings, request, limits, clock, feedback).token_refused:
            return Exit.ERROR
        while True:
            if after_round:
                _attempt(after_round, feedback)
            gc.collect()  # Each round leaves its client in a cycle, and an idle one never sets the collector off.
            clock.sleep(max(0, began + interval_seconds - clock.monotonic()))
            began = clock.monotonic()
            _attempt(lambda: _round(settings, request, limits, clock, feedback), feedback)


def _attempt(work: Callable[[], object], feedback: Feedback) -> bool:
    """Turns a failure into a complaint. Returns whether the work was done."""
    try:
        work()
    except CihistError as problem:
        feedback.complain(str(problem))
        return False
    except (sqlite3.Error, OSError) as problem:
        feedback.complain(storage_problem(problem))
        return False
    return True


def _with_something_to_sync(settings: Settings, request: SyncRequest) -> SyncRequest:
    """The very first sync takes the repository here, if none is named."""
    if not request.is_for_everything or settings.path.exists():
        return request
    if name := repo_here(settings):
        return replace(request, repos=(name,))
    raise UsageError(f"there is nothing to sync in {settings.path} yet. Add --repo OWNER/NAME or --org NAME")


def _round(settings: Settings, request: SyncRequest, limits: Limits, clock: Clock, feedback: Feedback) -> Outcome:
    try:
        outcome = run_sync(settings, request, limits, clock, feedback)
    except Busy as busy:
        feedback.remark(f"Skipped this sync: {busy}.")
        return Outcome(unfinished=True)
    if outcome.exit_code == Exit.DONE and outcome.repositories:
        synced = count(outcome.repositories, "repository", "repositories")
        feedback.remark(f"Synced {synced} with {count(outcome.requests, 'request')}.")
    elif outcome.exit_code == Exit.DONE:
        # A report or an explain may have made the database, and neither follows what it fetches.
        if request.is_for_everything and (name := repo_to_follow(settings)):
            return _round(settings, replace(request, repos=(name,)), limits, clock, feedback)
        feedback.complain("no repository is followed, so there is nothing to sync. Add --repo OWNER/NAME.")
    elif outcome.exit_code == Exit.UNFINISHED and not outcome.pause and not outcome.problems:
        feedback.remark(
            "Not finished: GitHub has not given everything yet. The next sync asks again,"
            f" and `cihist status{settings.flags}` shows what is missing."
        )
    return outcome


@contextmanager
def _readable_by_others(settings: Settings) -> Iterator[None]:
    """Keeps SQLite's -wal and -shm files in place, since a reader on a read-only mount cannot make them.

    The last connection to close removes them, unless it is read-only, as this one is.
    """
    with database.open_database(settings.path, create=True) as db:
        servers.refuse_another(db, settings.server)
    with closing(connection.connect(settings.path, "ro")) as holder:
        servers.stored(holder)  # SQLite opens those files only at the first read.
        yield
