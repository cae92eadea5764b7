"""What failed to be fetched goes to the back of the queue, and is tried ever more rarely."""

import sqlite3

from ci_history.github.errors import RequestFailed
from ci_history.store import failed_fetches
from ci_history.store.failed_fetches import FailedFetch
from ci_history.times import DAY, HOUR

PROMPT_RETRIES = 3


class InconsistentResponse(RequestFailed):
    """GitHub contradicts itself, as it does for a moment after a change. Spoken of only if that lasts."""


class RetryQueue:
    def __init__(self, db: sqlite3.Connection, repo_id: int) -> None:
        self._db = db
        self._repo_id = repo_id
        self.failed_fetches = failed_fetches.load(db, repo_id)
        self.complaints: list[str] = []
        self._held = set(self.failed_fetches)
        self._failed_now: set[str] = set()
        self._still_wanted: set[str] = set()

    def holds(self, item: str) -> bool:
        if item in self._held:
            self._still_wanted.add(item)
        return item in self._held

    def release_due(self, now: int) -> None:
        self._held = self._failed_now | {item for item in self._held if self.failed_fetches[item].retry_at > now}

    def record(self, item: str, problem: RequestFailed, now: int) -> None:
        failures = self.failed_fetches[item].failures + 1 if item in self.failed_fetches else 1
        lasting = failures > PROMPT_RETRIES
        retry_at = now + min(DAY, HOUR << (failures - PROMPT_RETRIES - 1)) if lasting else 0
        self.failed_fetches[item] = FailedFetch(item, failures, retry_at, str(problem))
        failed_fetches.save(self._db, self._repo_id, self.failed_fetches[item])
        for group in (self._held, self._failed_now, self._still_wanted):
            group.add(item)
        if lasting or not isinstance(problem, InconsistentResponse):
            self.complaints.append(f"{item}: {problem}")

    def clear(self, item: str) -> None:
        if self.failed_fetches.pop(item, None):
            failed_fetches.clear(self._db, self._repo_id, item)
            self._held.discard(item)
            self._failed_now.discard(item)

    def drop_outdated(self) -> None:
        """After a whole sync: what it never asked for has been learnt some other way."""
        for item in set(self.failed_fetches) - self._still_wanted:
            self.clear(item)
