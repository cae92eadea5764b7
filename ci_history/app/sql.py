"""Runs a user's own read-only query."""

from collections.abc import Iterator
from contextlib import contextmanager

from ci_history.app.settings import Settings
from ci_history.queries.user_sql import QueryResult, run_query
from ci_history.store.database import open_database


@contextmanager
def query_result(settings: Settings, query: str) -> Iterator[QueryResult]:
    """The rows can be read only inside the `with` block."""
    # The query gets a read-only connection of its own, so the file is brought up to date first.
    with open_database(settings.path), run_query(settings.path, query) as result:
        yield result
