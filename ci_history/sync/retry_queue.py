"""What failed to be fetched goes to the back of the queue, and is tried ever more rarely."""

import logging
import sqlite3

from ci_history.github.errors import InconsistentResponse, RequestFailed
from ci_history.store import failed_fetches
from ci_history.store.failed_fetches import FailedFetch, FetchKey
from ci_history.times import DAY, HOUR

PROMPT_RETRIES = 3
log = logging.getLogger(__name__)


class RetryQueue:
    def __init__(self, db: sqlite3.Connection, repo_id: int) -> None:
        self._db = db
        self._repo_id = repo_id
        self.failed = failed_fetches.load(db, repo_id)
        self.complaints: list[str] = []
        self._held = set(self.failed)
        self._failed_in_this_sync: set[FetchKey] = set()
        self._still_wanted: set[FetchKey] = set()

    def holds(self, key: FetchKey) -> bool:
        if key in self._held:
            self._still_wanted.add(key)
        return key in self._held

    def release_due(self, now: int) -> None:
        self._held = self._failed_in_this_sync | {key for key in self._held if self.failed[key].retry_at > now}

    def record(self, key: FetchKey, problem: RequestFailed, now: int) -> None:
        log.info("%s failed: %s", key, problem)
        failures = self.failed[key].failures + 1 if key in self.failed else 1
        is_lasting = failures > PROMPT_RETRIES
        retry_at = now + min(DAY, HOUR << (failures - PROMPT_RETRIES - 1)) if is_lasting else 0
        self.failed[key] = FailedFetch(key, failures, retry_at, str(problem))
        failed_fetches.save(self._db, self._repo_id, self.failed[key])
        self._held.add(key)
        self._failed_in_this_sync.add(key)
        self._still_wanted.add(key)
        if is_lasting or not isinstance(problem, InconsistentResponse):
            self.complaints.append(f"{key}: {problem}")

    def clear(self, key: FetchKey) -> None:
        if self.failed.pop(key, None):
            failed_fetches.clear(self._db, self._repo_id, key)
            self._held.discard(key)
            self._failed_in_this_sync.discard(key)

    def drop_outdated(self) -> None:
        """Called after a whole sync. What that never asked for has been learnt some other way."""
        for key in set(self.failed) - self._still_wanted:
            self.clear(key)
