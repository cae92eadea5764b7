"""What a user is told about a damaged file."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ci_history.errors import CihistError
from ci_history.store.connection import error_code


def way_back(path: Path) -> str:
    return (
        f"stop any sync, move it and any {path.name}-wal and {path.name}-shm aside, put your latest backup in its"
        " place, and sync. With no backup, a sync fetches again what GitHub still has"
    )


@contextmanager
def naming_corruption(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as problem:
        if error_code(problem) not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
        raise CihistError(f"{path} is corrupt ({problem}). To recover, {way_back(path)}") from None
