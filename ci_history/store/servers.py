"""One database holds one server: two servers' ids would collide."""

import sqlite3

from ci_history.errors import CihistError
from ci_history.github.budget import Quota
from ci_history.github.server import Server


def stored(db: sqlite3.Connection) -> Server | None:
    row = db.execute("SELECT api_url FROM server").fetchone()
    return Server(row[0]) if row else None


def refuse_another(db: sqlite3.Connection, server: Server) -> None:
    # The stored server is never used unasked: a file must not decide where a token goes.
    held = stored(db)
    if held and held != server:
        raise CihistError(
            f"this database holds {held.api_url}, not {server.api_url};"
            " name that server with --api-url, or another database with --db"
        )


def claim(db: sqlite3.Connection, server: Server) -> None:
    """Called once the server has described a repository, so that a mistyped URL binds nothing."""
    db.execute("INSERT OR IGNORE INTO server (api_url) VALUES (?)", (server.api_url,))


def save_quota(db: sqlite3.Connection, quota: Quota) -> None:
    db.execute(
        "UPDATE server SET quota_limit = ?, quota_remaining = ?, quota_reset_at = ?",
        (quota.limit, quota.remaining, quota.reset_at),
    )


def last_quota(db: sqlite3.Connection) -> Quota | None:
    query = "SELECT quota_limit, quota_remaining, quota_reset_at FROM server WHERE quota_limit IS NOT NULL"
    row = db.execute(query).fetchone()
    return Quota(*row) if row else None
