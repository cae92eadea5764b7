"""Stores ETags. Each is saved in the transaction that stores what it vouches for."""

import sqlite3

from ci_history.github.values import ETag


def load(db: sqlite3.Connection, key: str) -> ETag | None:
    row = db.execute("SELECT etag, has_next FROM etags WHERE key = ?", (key,)).fetchone()
    return ETag(row[0], bool(row[1])) if row else None


def save(db: sqlite3.Connection, key: str, repo_id: int | None, etag: ETag | None) -> None:
    if etag is None:
        drop(db, key)
    else:
        row = key, repo_id, etag.value, etag.has_next
        db.execute("REPLACE INTO etags (key, repo_id, etag, has_next) VALUES (?, ?, ?, ?)", row)


def drop(db: sqlite3.Connection, key: str) -> None:
    db.execute("DELETE FROM etags WHERE key = ?", (key,))


def load_pages(db: sqlite3.Connection, prefix: str) -> dict[int, ETag]:
    """Loads the ETags of a list, whose keys are PREFIX/PAGE, by page."""
    query = "SELECT key, etag, has_next FROM etags WHERE key >= ? AND key < ?"
    rows = db.execute(query, _keys_under(prefix))
    return {int(key.rpartition("/")[2]): ETag(value, bool(has_next)) for key, value, has_next in rows}


def drop_under(db: sqlite3.Connection, prefix: str) -> None:
    db.execute("DELETE FROM etags WHERE key >= ? AND key < ?", _keys_under(prefix))


def _keys_under(prefix: str) -> tuple[str, str]:
    """A range can use the index. "0" is the character that sorts just after "/"."""
    return f"{prefix}/", f"{prefix}0"
