"""Stores what could not be fetched, and when to try it again."""

import sqlite3
from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class FailedFetch:
    item: str
    failures: int
    retry_at: int
    message: str


def load(db: sqlite3.Connection, repo_id: int) -> dict[str, FailedFetch]:
    query = "SELECT item, failures, retry_at, message FROM setbacks WHERE repo_id = ? ORDER BY item"
    return {row[0]: FailedFetch(*row) for row in db.execute(query, (repo_id,))}


def save(db: sqlite3.Connection, repo_id: int, failure: FailedFetch) -> None:
    db.execute(
        "REPLACE INTO setbacks (repo_id, item, failures, retry_at, message) VALUES (?, ?, ?, ?, ?)",
        (repo_id, *astuple(failure)),
    )


def clear(db: sqlite3.Connection, repo_id: int, item: str) -> None:
    db.execute("DELETE FROM setbacks WHERE repo_id = ? AND item = ?", (repo_id, item))
