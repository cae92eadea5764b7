"""Connections and transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path, PurePath

from ci_history.errors import CihistError

BUSY_SECONDS = 60
OLDEST_SQLITE = (3, 28)


def connect(path: Path, mode: str, *, immutable: bool = False) -> sqlite3.Connection:
    try:
        uri = f"{file_uri(path.resolve())}?mode={mode}{'&immutable=1' if immutable else ''}"
        return sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None)
    except sqlite3.Error as problem:
        raise CihistError(f"cannot open {path}: {problem}") from None


def file_uri(path: PurePath) -> str:
    uri = path.as_uri()
    # SQLite refuses a URI with a host, so the server of a Windows UNC path has to be part of the path.
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def error_code(problem: sqlite3.Error) -> int:
    """Gives SQLite's primary code, without the detail. An error of Python's own has none."""
    return getattr(problem, "sqlite_errorcode", 0) & 0xFF


def refuse_old_sqlite() -> None:
    oldest = ".".join(map(str, OLDEST_SQLITE))
    needs = f"cihist needs SQLite {oldest} or later, with its JSON functions"
    remedy = "Use a Python that has a newer one, such as python.org's or uv's"
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise CihistError(f"{needs}, and this Python has {sqlite3.sqlite_version}. {remedy}")
    if not _has_json_functions():
        raise CihistError(f"{needs}, and this Python's was built without them. {remedy}")


@cache
def _has_json_functions() -> bool:
    with closing(sqlite3.connect(":memory:")) as scratch:
        try:
            scratch.execute("SELECT 1 FROM json_each('[]')")
        except sqlite3.OperationalError:
            return False
    return True


@contextmanager
def transaction(db: sqlite3.Connection, *, write: bool = True) -> Iterator[None]:
    """Without `write` it is a snapshot, so that figures agree with each other while a sync is at work."""
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with db:
        yield
