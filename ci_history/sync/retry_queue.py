"""What failed to be fetched goes to the back of the queue. It is tried, and spoken of, ever more rarely."""

import logging
import sqlite3
from dataclasses import replace

from ci_history.errors import CihistError
from ci_history.github.errors import InconsistentResponse
from ci_history.store import backlog, failed_fetches
from ci_history.store.failed_fetches import FailedFetch, FetchKey, Subject
from ci_history.sync.depth import Stage
from ci_history.times import DAY, HOUR

PROMPT_RETRIES = 3
_MOST_DOUBLINGS = 5
log = logging.getLogger(__name__)


class RetryQueue:
    def __init__(self, db: sqlite3.Connection, repo_id: int) -> None:
        self._db = db
        self._repo_id = repo_id
        self.failed = failed_fetches.load(db, repo_id)
        self._held = set(self.failed)
        self._failed_in_this_sync: set[FetchKey] = set()
        self._still_wanted: set[FetchKey] = set()

    @property
    def outstanding(self) -> list[FailedFetch]:
        """Lists the failures that kept this sync from finishing."""
        return [failed for key, failed in self.failed.items() if key in self._still_wanted]

    def holds(self, key: FetchKey) -> bool:
        if key in self._held:
            self._still_wanted.add(key)
        return key in self._held

    def is_backing_off(self, key: FetchKey, now: int) -> bool:
        # No wait is longer than a day, so a later time was stored by a wrong clock.
        return key in self.failed and now < self.failed[key].retry_at <= now + DAY

    def release_due(self, now: int) -> None:
        self._held = self._failed_in_this_sync | {key for key in self._held if self.is_backing_off(key, now)}

    def record(self, key: FetchKey, problem: CihistError, now: int, stage: Stage) -> bool:
        """Returns whether the user is to be told. That is so for the first few failures, and then seldom."""
        log.info("%s failed: %s", key, problem)
        failed = self.failed.get(key) or FailedFetch(key, failures=0, retry_at=0, message="")
        if key not in self._failed_in_this_sync and not self.is_backing_off(key, now):
            failed = replace(failed, failures=failed.failures + 1, retry_at=_retry_at(failed.failures + 1, now))
            tell = _is_to_be_told(failed, now, 0 if isinstance(problem, InconsistentResponse) else PROMPT_RETRIES)
        else:
            tell = False
        self.failed[key] = replace(
            failed,
            message=str(problem),
            stage=stage,
            first_failed_at=failed.first_failed_at or now,
            told_at=now if tell else failed.told_at,
        )
        failed_fetches.save(self._db, self._repo_id, self.failed[key])
        self._held.add(key)
        self._failed_in_this_sync.add(key)
        self._still_wanted.add(key)
        return tell

    def clear(self, key: FetchKey) -> None:
        if self.failed.pop(key, None):
            failed_fetches.clear(self._db, self._repo_id, key)
            self._held.discard(key)
            self._failed_in_this_sync.discard(key)

    def drop_outdated(self, stages: set[Stage]) -> None:
        """Called after a whole sync. What that could have asked for, and did not, has been learnt some other way."""
        unfinished = {FetchKey(Subject.RUN, run.id) for run in backlog.unfinished_runs(self._db, self._repo_id)}
        for key in set(self.failed) - self._still_wanted - unfinished:
            if self.failed[key].stage in stages:
                self.clear(key)


def _retry_at(failures: int, now: int) -> int:
    if failures <= PROMPT_RETRIES:
        return 0
    return now + min(DAY, HOUR << min(failures - PROMPT_RETRIES - 1, _MOST_DOUBLINGS))


def _is_to_be_told(failed: FailedFetch, now: int, tellings: int) -> bool:
    if failed.failures <= tellings:
        return True
    if failed.told_at is None:
        return failed.failures > PROMPT_RETRIES
    # Each silence lasts a day, or as long as the failure had lasted when it was last told.
    return now - failed.told_at >= max(DAY, failed.told_at - (failed.first_failed_at or now))
