"""Opens the database, bringing it up to date first. An up-to-date one loads neither Alembic nor SQLModel."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ci_history.errors import CihistError
from ci_history.store import connection, versions
from ci_history.store.upgrade import upgrade


@contextmanager
def open_database(path: Path, *, create: bool = False) -> Iterator[sqlite3.Connection]:
    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    elif not path.exists():
        raise CihistError(f"there is no database at {path}; `cihist sync --repo OWNER/NAME` makes it")
    with closing(connection.connect(path, "rwc" if create else "rw")) as db:
        if versions.stored_version(db, path) != versions.current_version():
            upgrade(db, path)
        db.execute("PRAGMA foreign_keys = ON")
        if create:
            db.execute("PRAGMA journal_mode = WAL")
            # A power cut may then cost the last commits, but never the file.
            db.execute("PRAGMA synchronous = NORMAL")
        yield db
