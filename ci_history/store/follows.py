"""Stores what the user asked to follow, before any request is made for it."""

import sqlite3
from dataclasses import dataclass

from ci_history.store import etags


@dataclass(frozen=True)
class Owner:
    name: str
    since: int
    listing_path: str | None
    used_token: bool
    error: str | None


def add_requested_repo(db: sqlite3.Connection, name: str, since: int) -> None:
    db.execute(
        "REPLACE INTO requested_repos (name, since) VALUES (?, ?)",
        (name, since),
    )


def requested_repos(db: sqlite3.Connection) -> dict[str, int]:
    return dict(db.execute("SELECT name, since FROM requested_repos ORDER BY name"))


def drop_requested_repo(db: sqlite3.Connection, name: str) -> bool:
    return db.execute("DELETE FROM requested_repos WHERE name = ?", (name,)).rowcount > 0


def add_owner(db: sqlite3.Connection, name: str, since: int) -> None:
    db.execute(
        """
        INSERT INTO owners (name, since) VALUES (?, ?)
        ON CONFLICT (name) DO UPDATE SET since = min(since, excluded.since)
        """,
        (name, since),
    )


def owners(db: sqlite3.Connection) -> list[Owner]:
    query = "SELECT name, since, listing_path, used_token, error FROM owners ORDER BY name"
    return [Owner(*row) for row in db.execute(query)]


def save_owner(db: sqlite3.Connection, owner: Owner) -> None:
    db.execute(
        "UPDATE owners SET listing_path = ?, used_token = ?, error = ? WHERE name = ?",
        (owner.listing_path, owner.used_token, owner.error, owner.name),
    )


def drop_owner(db: sqlite3.Connection, name: str) -> bool:
    etags.drop_under(db, f"owner/{name.lower()}")
    return db.execute("DELETE FROM owners WHERE name = ?", (name,)).rowcount > 0
