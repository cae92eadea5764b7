"""Runs a user's own read-only query."""

from collections.abc import Iterator
from contextlib import contextmanager

from ci_history.app.shared.settings import Settings
from ci_history.queries.user_sql import QueryResult, run_query, view_columns
from ci_history.store.database import open_for_reading


@contextmanager
def query_result(settings: Settings, query: str) -> Iterator[QueryResult]:
    """The rows can be read only inside the `with` block."""
    with open_for_reading(settings.path) as db, run_query(db, query) as result:
        yield result


def list_views(settings: Settings) -> dict[str, list[str]]:
    """Maps each view to its columns."""
    with open_for_reading(settings.path) as db:
        return view_columns(db)
