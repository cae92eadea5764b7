"""Stores the windows in which a repository's runs are listed."""

import sqlite3
from dataclasses import asdict, fields, replace

from ci_history.store import etags
from ci_history.store.window import Window

_COLUMNS = [field.name for field in fields(Window)]


def load(db: sqlite3.Connection, repo_id: int) -> list[Window]:
    """Loads them newest first."""
    query = f"SELECT {', '.join(_COLUMNS)} FROM windows WHERE repo_id = ? ORDER BY starts_at DESC"
    return [Window(*row) for row in db.execute(query, (repo_id,))]


def save(db: sqlite3.Connection, repo_id: int, window: Window) -> Window:
    values = ", ".join(f":{column}" for column in _COLUMNS)
    statement = f"REPLACE INTO windows (repo_id, {', '.join(_COLUMNS)}) VALUES (:repo_id, {values})"
    return replace(window, id=db.execute(statement, asdict(window) | {"repo_id": repo_id}).lastrowid)


def delete(db: sqlite3.Connection, window: Window) -> None:
    db.execute("DELETE FROM windows WHERE id = ?", (window.id,))
    etags.drop_under(db, f"window/{window.id}")


def etag_key(window: Window) -> str:
    """The ETag of the window's next page is kept under this key."""
    return f"window/{window.id}/{window.next_page}"
