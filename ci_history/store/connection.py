"""Connections and transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ci_history.errors import CihistError

BUSY_SECONDS = 60


def connect(path: Path, mode: str) -> sqlite3.Connection:
    try:
        uri = f"{path.resolve().as_uri()}?mode={mode}"
        return sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None)
    except sqlite3.Error as problem:
        raise CihistError(f"cannot open {path}: {problem}") from None


@contextmanager
def transaction(db: sqlite3.Connection, *, write: bool = True) -> Iterator[None]:
    """Without `write` it is a snapshot, so that figures agree with each other while a sync is at work."""
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with db:
        yield
