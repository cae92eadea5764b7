"""Opens the database, bringing it up to date first. An up-to-date one loads neither Alembic nor SQLModel."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ci_history.errors import CihistError
from ci_history.store import connection, versions
from ci_history.store.corruption import naming_corruption
from ci_history.store.upgrade import upgrade

_CANNOT_WRITE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)


@contextmanager
def open_database(path: Path, *, create: bool = False) -> Iterator[sqlite3.Connection]:
    with naming_corruption(path), closing(_connect(path, create=create)) as db:
        _bring_up_to_date(db, path)
        db.execute("PRAGMA foreign_keys = ON")
        if create:
            db.execute("PRAGMA journal_mode = WAL")
            # A power cut may then cost the last commits, but never the file.
            db.execute("PRAGMA synchronous = NORMAL")
        yield db


@contextmanager
def open_for_reading(path: Path) -> Iterator[sqlite3.Connection]:
    """Opens the database even in a read-only folder. Use what was read only if the block ends without an error."""
    with naming_corruption(path):
        with closing(_connect(path, create=False)) as db:
            if _can_lock(db):
                _bring_up_to_date(db, path)
                yield db
                return
        from ci_history.store.read_only import open_without_locks

        with open_without_locks(path) as db:
            if versions.stored_version(db, path) != versions.current_version():
                raise _cannot_upgrade(path)
            yield db


def _connect(path: Path, *, create: bool) -> sqlite3.Connection:
    connection.refuse_old_sqlite()
    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    elif not path.exists():
        raise CihistError(f"there is no database at {path}; `cihist sync --repo OWNER/NAME` creates it")
    return connection.connect(path, "rwc" if create else "rw")


def _can_lock(db: sqlite3.Connection) -> bool:
    """SQLite makes its -wal and -shm files at the first read. Any other fault shows again at the second."""
    try:
        db.execute("PRAGMA schema_version").fetchall()
    except sqlite3.DatabaseError as problem:
        return connection.error_code(problem) not in _CANNOT_WRITE
    return True


def _bring_up_to_date(db: sqlite3.Connection, path: Path) -> None:
    if versions.stored_version(db, path) == versions.current_version():
        return
    try:
        upgrade(db, path)
    except sqlite3.OperationalError as problem:
        if connection.error_code(problem) not in _CANNOT_WRITE:
            raise
        raise _cannot_upgrade(path) from None


def _cannot_upgrade(path: Path) -> CihistError:
    return CihistError(
        f"{path} has to be upgraded for this cihist, but it or its folder is read-only. Run `cihist status` on it"
        " once as a user who may write there, or copy it to a folder of your own"
    )
