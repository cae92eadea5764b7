"""Stores the windows in which a repository's runs are listed."""

import json
import sqlite3
from dataclasses import asdict, fields, replace

from ci_history.store.listing_model import SeenPage, Window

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
    drop_pages(db, window)


def load_pages(db: sqlite3.Connection, window: Window) -> dict[int, SeenPage]:
    query = """
        SELECT number, run_ids, total_count, has_next, oldest_at, invalid_rows, etag FROM window_pages
        WHERE window_id = ? ORDER BY number
    """
    return {
        number: SeenPage(number, tuple(json.loads(run_ids)), total_count, bool(has_next), oldest_at, invalid, etag)
        for number, run_ids, total_count, has_next, oldest_at, invalid, etag in db.execute(query, (window.id,))
    }


def save_page(db: sqlite3.Connection, repo_id: int, window: Window, page: SeenPage) -> None:
    db.execute(
        """
        REPLACE INTO window_pages
            (window_id, number, repo_id, etag, has_next, total_count, run_ids, invalid_rows, oldest_at)
        VALUES (:window_id, :number, :repo_id, :etag, :has_next, :total_count, :run_ids, :invalid_rows, :oldest_at)
        """,
        vars(page) | {"window_id": window.id, "repo_id": repo_id, "run_ids": json.dumps(page.run_ids)},
    )


def drop_pages(db: sqlite3.Connection, window: Window) -> None:
    """Their ETags go too, so the next pass reads every page afresh."""
    db.execute("DELETE FROM window_pages WHERE window_id = ?", (window.id,))
