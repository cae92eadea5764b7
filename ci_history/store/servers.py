"""One database holds one server: two servers' ids would collide."""

import sqlite3
from dataclasses import astuple

from ci_history.errors import CihistError
from ci_history.github.budget import Quota
from ci_history.github.server import Server
from ci_history.github.values import GraphQLState


def stored(db: sqlite3.Connection) -> Server | None:
    # A server that has only ever asked us to wait is not bound to the file.
    query = "SELECT api_url FROM server WHERE wait_until IS NULL OR EXISTS (SELECT 1 FROM repositories)"
    row = db.execute(query).fetchone()
    return Server(row[0]) if row else None


def refuse_another(db: sqlite3.Connection, server: Server) -> None:
    # The stored server is never used unasked: a file must not decide where a token goes.
    held = stored(db)
    if held and held != server:
        raise CihistError(
            f"this database is for {held.api_url}, not {server.api_url};"
            " name that server with --api-url, or another database with --db"
        )


def claim(db: sqlite3.Connection, server: Server) -> None:
    """Called once the server has described a repository, so that a mistyped URL binds nothing."""
    db.execute("DELETE FROM server WHERE api_url != ? AND NOT EXISTS (SELECT 1 FROM repositories)", (server.api_url,))
    db.execute("INSERT OR IGNORE INTO server (api_url) VALUES (?)", (server.api_url,))


def wait_until(db: sqlite3.Connection, server: Server) -> int | None:
    """Gives the end of the last long Retry-After, by this machine's clock."""
    row = db.execute("SELECT wait_until FROM server WHERE api_url = ?", (server.api_url,)).fetchone()
    return row[0] if row else None


def save_wait_until(db: sqlite3.Connection, server: Server, moment: int) -> None:
    claim(db, server)
    db.execute("UPDATE server SET wait_until = ? WHERE api_url = ?", (moment, server.api_url))


def save_quota(db: sqlite3.Connection, quota: Quota) -> None:
    db.execute(
        "UPDATE server SET quota_limit = ?, quota_remaining = ?, quota_reset_at = ?",
        (quota.limit, quota.remaining, quota.reset_at),
    )


def last_quota(db: sqlite3.Connection) -> Quota | None:
    query = "SELECT quota_limit, quota_remaining, quota_reset_at FROM server WHERE quota_limit IS NOT NULL"
    row = db.execute(query).fetchone()
    return Quota(*row) if row else None


def save_request_seconds(db: sqlite3.Connection, seconds: float) -> None:
    db.execute("UPDATE server SET request_seconds = ?", (seconds,))


def request_seconds(db: sqlite3.Connection) -> float | None:
    row = db.execute("SELECT request_seconds FROM server").fetchone()
    return row[0] if row else None


def graphql_state(db: sqlite3.Connection, server: Server) -> GraphQLState:
    query = """
        SELECT graphql_failures, graphql_off_until, points_limit, points_remaining, points_reset_at
        FROM server WHERE api_url = ?
    """
    failures, off_until, *points = db.execute(query, (server.api_url,)).fetchone() or (0, None, None)
    return GraphQLState(None if None in points else Quota(*points), failures, off_until)


def save_graphql_state(db: sqlite3.Connection, state: GraphQLState) -> None:
    points = astuple(state.points) if state.points else (None, None, None)
    db.execute(
        """
        UPDATE server SET graphql_failures = ?, graphql_off_until = ?,
            points_limit = ?, points_remaining = ?, points_reset_at = ?
        """,
        (state.failures, state.off_until, *points),
    )
