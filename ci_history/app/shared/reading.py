"""Opens the database for the use cases that only read it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from ci_history.app.shared.settings import SIMULATED_API_URL, Settings
from ci_history.clock import Clock
from ci_history.github.server import Server
from ci_history.queries import repos
from ci_history.store import connection, database, servers


@contextmanager
def snapshot(settings: Settings) -> Iterator[sqlite3.Connection]:
    """A connection whose reads all agree, even while a sync is at work."""
    with database.open_for_reading(settings.path) as db, connection.transaction(db, write=False):
        yield db


def current_time(db: sqlite3.Connection, clock: Clock) -> int:
    """Gives a time that is never before the last sync, or a slow clock here would hide the newest runs."""
    return max(int(clock.now()), repos.latest_sync_at(db))


def is_demo(settings: Settings) -> bool:
    """Whether the database is an ended demo's. Its GitHub is gone, so nothing can be fetched into it."""
    simulated = Server(SIMULATED_API_URL)
    if settings.server == simulated or not settings.path.exists():
        return False
    with snapshot(settings) as db:
        return servers.stored(db) == simulated
