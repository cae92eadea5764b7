"""Runs a user's own query, which cannot write anywhere."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ci_history.errors import UsageError
from ci_history.store.connection import connect

_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "integrity_check", "quick_check"}


@dataclass(frozen=True)
class QueryResult:
    columns: list[str]
    rows: Iterable[Sequence[object]]  # They are read as they are asked for, and only once.


@contextmanager
def run_query(path: Path, query: str) -> Iterator[QueryResult]:
    with closing(connect(path, "ro")) as db:
        for function in ("json_each('[]')", "json_tree('[]')", "pragma_table_info('coverage')"):
            db.execute(f"SELECT 1 FROM {function} LIMIT 0")  # Its first use counts as a change of schema.
        db.set_authorizer(_reads_only)  # A read-only file alone would still allow ATTACH and VACUUM INTO.
        db.set_progress_handler(lambda: False, 100_000)  # This lets Ctrl-C through.
        try:
            rows = db.execute(query)
            if rows.description is None:
                raise UsageError(f"'{query}' is not a query")
            yield QueryResult([column[0] for column in rows.description], rows)
        except sqlite3.Error as problem:
            code = getattr(problem, "sqlite_errorcode", None)
            if code == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from None
            denied = code in (sqlite3.SQLITE_AUTH, sqlite3.SQLITE_READONLY)
            raise UsageError(f"{'cihist sql only reads' if denied else problem}: '{query[:200]}'") from None


def _reads_only(action: int, name: str | None, *_: object) -> int:
    allowed = action in _READS or (action == sqlite3.SQLITE_PRAGMA and (name or "").lower() in _PRAGMAS)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY
