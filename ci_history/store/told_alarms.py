"""Remembers the alarms that `check --new` has told."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class Told(NamedTuple):
    key: str
    scope: str  # Only a check with these filters and this period can show that it has ended.
    seen_at: int


def load(db: sqlite3.Connection) -> dict[int, list[Told]]:
    """Gives them by the id of their repository."""
    told = defaultdict(list)
    for repo_id, *row in db.execute("SELECT repo_id, key, scope, seen_at FROM told_alarms"):
        told[repo_id].append(Told(*row))
    return told


def update(db: sqlite3.Connection, repo_id: int, told: Iterable[Told], ended: Iterable[str]) -> None:
    db.executemany("DELETE FROM told_alarms WHERE repo_id = ? AND key = ?", ((repo_id, key) for key in ended))
    db.executemany("REPLACE INTO told_alarms VALUES (?, ?, ?, ?)", ((repo_id, *one) for one in told))
