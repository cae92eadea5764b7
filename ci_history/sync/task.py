"""The shape of every fetch: it is planned from the database, made without it, and then saved."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from ci_history.github.errors import RequestFailed
from ci_history.store.failed_fetches import FetchKey
from ci_history.sync.source import RepoSource

T = TypeVar("T")


@dataclass(frozen=True)
class Saved:
    finished: bool = True  # It is False while the task's subject has pages to go.
    changed_runs: bool = False
    problem: RequestFailed | None = None  # It is raised once what could be saved is committed.


class Task(ABC, Generic[T]):
    """A task always makes progress or raises, so that a loop over the backlog ends."""

    key: FetchKey

    @abstractmethod
    def fetch(self, source: RepoSource) -> Iterator[T]:
        """Makes the requests, and writes nothing. Each result is committed before the next is asked for."""

    @abstractmethod
    def save(self, db: sqlite3.Connection, result: T, now: int) -> Saved:
        """Writes one result, inside a transaction, and makes no request."""
