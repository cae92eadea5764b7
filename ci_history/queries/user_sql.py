"""Runs a user's own query, which cannot write anywhere."""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from ci_history.errors import UsageError
from ci_history.links import shortened
from ci_history.queries.sql_hints import hint
from ci_history.store import repositories
from ci_history.store.connection import error_code

_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "integrity_check", "quick_check"}
_FAULTS_OF_THE_FILE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_IOERR)


@dataclass(frozen=True)
class QueryResult:
    columns: list[str]
    rows: Iterable[Sequence[object]]  # They are read as they are asked for, and only once.
    repo_urls: frozenset[str]  # A link to a run of one of these is not a stranger's.


class _Percentile:
    """Interpolates between neighbours, as SQLite's own extension does."""

    def __init__(self) -> None:
        self._values: list[float] = []
        self._percent = 50.0

    def step(self, value: float | None, percent: float = 50) -> None:
        if not 0 <= percent <= 100 or not isinstance(value, int | float | None):
            raise ValueError
        self._values += [] if value is None else [value]
        self._percent = percent

    def finalize(self) -> float | None:
        if not self._values:
            return None
        self._values.sort()
        place = (len(self._values) - 1) * self._percent / 100
        below, above = self._values[math.floor(place)], self._values[math.ceil(place)]
        return below + (above - below) * (place % 1)


@contextmanager
def run_query(db: sqlite3.Connection, query: str) -> Iterator[QueryResult]:
    """Gives the query's result. The connection can only read from then on."""
    for function in ("json_each('[]')", "json_tree('[]')", "pragma_table_info('coverage')"):
        db.execute(f"SELECT 1 FROM {function} LIMIT 0")  # Its first use counts as a change of schema.
    repo_urls = frozenset(repo.url for repo in repositories.everything(db))
    db.create_aggregate("median", 1, _Percentile)  # type: ignore[arg-type]
    db.create_aggregate("percentile", 2, _Percentile)  # type: ignore[arg-type]
    db.execute("PRAGMA query_only = ON")
    db.set_authorizer(_reads_only)  # The pragma alone would still allow ATTACH, and could be turned off.
    db.set_progress_handler(lambda: False, 100_000)  # This lets Ctrl-C through.
    try:
        rows = db.execute(query)
        if rows.description is None:
            raise UsageError(f"'{query}' is not a query")
        yield QueryResult([column[0] for column in rows.description], rows, repo_urls)
    except sqlite3.Error as problem:
        code = error_code(problem)
        if code == sqlite3.SQLITE_INTERRUPT:
            raise KeyboardInterrupt from None
        if code in _FAULTS_OF_THE_FILE:
            raise
        raise UsageError(_refusal(db, query, problem)) from None


def _refusal(db: sqlite3.Connection, query: str, problem: sqlite3.Error) -> str:
    if "user-defined aggregate" in str(problem):
        return "median(x) and percentile(x, p) take numbers, with p from 0 to 100"
    if advice := hint(str(problem), query, view_columns(db)):
        return f"{problem}. {advice}"
    denied = error_code(problem) in (sqlite3.SQLITE_AUTH, sqlite3.SQLITE_READONLY)
    return f"{'cihist sql only reads' if denied else problem}: '{shortened(query, 200)}'"


def _reads_only(action: int, name: str | None, *_: object) -> int:
    allowed = action in _READS or (action == sqlite3.SQLITE_PRAGMA and (name or "").lower() in _PRAGMAS)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def view_columns(db: sqlite3.Connection) -> dict[str, list[str]]:
    """Maps each public view to its columns."""
    query = """
        SELECT views.name, columns.name FROM sqlite_master AS views, pragma_table_info(views.name) AS columns
        WHERE views.type = 'view' ORDER BY views.name, columns.cid
    """
    views: dict[str, list[str]] = {}
    for view, column in db.execute(query):
        views.setdefault(view, []).append(column)
    return views
