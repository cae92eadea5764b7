"""A sync as cron runs it, or as a service that stays up."""

import signal
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from ci_history.cli.console import complain, storage_problem, tell_a_terminal
from ci_history.cli.fetching import run_sync
from ci_history.cli.options import Settings
from ci_history.clock import Clock
from ci_history.errors import CihistError, Exit
from ci_history.github.budget import Limits
from ci_history.store import connection, database, servers
from ci_history.store.lock import Busy
from ci_history.sync.loop import Outcome
from ci_history.sync.targets import SyncRequest
from ci_history.words import count


def sync_once(settings: Settings, request: SyncRequest, limits: Limits) -> int:
    return _round(settings, request, limits).exit_code


def sync_every(settings: Settings, request: SyncRequest, limits: Limits, interval: int) -> int:
    """A mistake in the set-up ends it at once. Later, nothing does but Ctrl-C or SIGTERM."""
    clock = Clock()
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), _readable_by_others(settings):
            began = clock.monotonic()
            if _round(settings, request, limits).token_refused:
                return Exit.ERROR
            while True:
                clock.sleep(max(0, began + interval - clock.monotonic()))
                began = clock.monotonic()
                try:
                    _round(settings, request, limits)
                except CihistError as problem:
                    complain(str(problem))
                except (sqlite3.Error, OSError) as problem:
                    complain(storage_problem(problem))
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
    return Exit.DONE


def _round(settings: Settings, request: SyncRequest, limits: Limits) -> Outcome:
    try:
        outcome = run_sync(settings, request, limits)
    except Busy as busy:
        tell_a_terminal(f"Nothing done: {busy}.")
        return Outcome(unfinished=True)
    if outcome.exit_code == Exit.DONE and outcome.repositories:
        synced = count(outcome.repositories, "repository", "repositories")
        tell_a_terminal(f"Synced {synced} with {count(outcome.requests, 'request')}.")
    elif outcome.exit_code == Exit.DONE:
        complain("no repository is followed; name one with --repo OWNER/NAME.")
    return outcome


@contextmanager
def _readable_by_others(settings: Settings) -> Iterator[None]:
    """Keeps SQLite's -wal and -shm files in place, since a reader on a read-only mount cannot make them.

    The last connection to close removes them, unless it is read-only, as this one is.
    """
    with database.open_database(settings.path, create=True) as db:
        servers.refuse_another(db, settings.server)
    with closing(connection.connect(settings.path, "ro")) as holder:
        holder.execute("SELECT count(*) FROM sqlite_master").fetchall()
        yield
