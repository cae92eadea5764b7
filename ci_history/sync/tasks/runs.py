"""Fetches single runs and attempts."""

import sqlite3
from collections.abc import Iterator

from ci_history.causes import successors
from ci_history.errors import CihistError
from ci_history.github.endpoints.jobs import get_run_id_of_job
from ci_history.github.endpoints.runs import get_attempt, get_run
from ci_history.github.errors import InvalidResponse
from ci_history.github.pages import Fetched, Page
from ci_history.github.values import ETag, Run
from ci_history.store import backlog, etags, runs
from ci_history.store.backlog import PendingFetch
from ci_history.store.failed_fetches import FetchKey, Subject
from ci_history.store.listing_model import Window
from ci_history.sync.source import RepoSource
from ci_history.sync.task import Saved, Task
from ci_history.sync.tasks.listing import fetch_runs

_LOWEST_LIKELY_RUN_ID = 1_000_000
_SHORT_SHA_LENGTHS = (7, 8, 9)  # A short SHA may be all digits.


class RefreshRun(Task[Fetched[Run] | None]):
    """Asks whether a stored run has ended."""

    def __init__(self, db: sqlite3.Connection, repo_id: int, run_id: int) -> None:
        self.key = FetchKey(Subject.RUN, run_id)
        self._repo_id = repo_id
        self._etag = etags.load(db, runs.etag_key(run_id))

    def fetch(self, source: RepoSource) -> Iterator[Fetched[Run] | None]:
        yield source.unless_gone(lambda: get_run(source.client, source.name, self.key.id, self._etag))

    def save(self, db: sqlite3.Connection, result: Fetched[Run] | None, now: int) -> Saved:
        run_id = self.key.id
        runs.mark_checked(db, run_id, now)
        if result is None:
            runs.mark_gone(db, run_id)
            etags.drop(db, runs.etag_key(run_id))
            return Saved(changed_runs=True)
        if result.value is None:
            return Saved()
        etags.save(db, runs.etag_key(run_id), self._repo_id, None if result.value.conclusion else result.etag)
        return Saved(changed_runs=runs.save_runs(db, self._repo_id, [result.value], now))


class FetchEarlierAttempt(Task[Run | None]):
    def __init__(self, db: sqlite3.Connection, repo_id: int, pending: PendingFetch) -> None:
        self.key = FetchKey(Subject.ATTEMPT, pending.run_id, pending.attempt)
        self._repo_id = repo_id

    def fetch(self, source: RepoSource) -> Iterator[Run | None]:
        run = source.unless_gone(lambda: get_attempt(source.client, source.name, self.key.id, self.key.attempt))
        if run and (run.id, run.attempt, run.status) != (self.key.id, self.key.attempt, "completed"):
            raise InvalidResponse(f"GitHub sent the wrong thing: attempt {run.attempt} of run {run.id}, {run.status}")
        yield run

    def save(self, db: sqlite3.Connection, result: Run | None, now: int) -> Saved:
        if result is None:
            runs.mark_gone(db, self.key.id, self.key.attempt)
        else:
            runs.save_runs(db, self._repo_id, [result], now)
        return Saved()


class FetchNamedRun(Task[Run]):
    """Fetches the run that a user named, by its own id or by a job's. Afterwards `run_id` is the run's."""

    def __init__(self, repo_id: int, named_id: int, *, is_job: bool) -> None:
        self.key = FetchKey(Subject.JOB if is_job else Subject.RUN, named_id)
        self.run_id = None if is_job else named_id
        self._repo_id = repo_id

    def fetch(self, source: RepoSource) -> Iterator[Run]:
        client = source.client
        run_id = self.run_id or source.unless_gone(lambda: get_run_id_of_job(client, source.name, self.key.id))
        fetched = source.unless_gone(lambda: get_run(client, source.name, run_id)) if run_id else None
        if fetched is None or fetched.value is None:
            raise CihistError(f"GitHub has no {self.key}. {self._why_missing()}")
        yield fetched.value

    def _why_missing(self) -> str:
        if self.key.subject is Subject.RUN and self.key.id < _LOWEST_LIKELY_RUN_ID:
            return f"For a pull request, use --pr {self.key.id}. For a run, paste its URL"
        reasons = "It may be another repository's, or have been deleted: by default GitHub keeps runs for 90 days"
        if self.key.subject is Subject.RUN and len(str(self.key.id)) in _SHORT_SHA_LENGTHS:
            return f"{reasons}. For a commit, use --commit {self.key.id}"
        return reasons

    def save(self, db: sqlite3.Connection, result: Run, now: int) -> Saved:
        self.run_id = result.id
        return Saved(changed_runs=runs.save_runs(db, self._repo_id, [result], now))


class ListPossibleSuccessors(Task[Page[Run]]):
    """Lists the runs that began around the time at which an attempt was stopped."""

    def __init__(self, repo_id: int, stopped_at: int) -> None:
        self._first, self._last = (
            stopped_at - successors.SECONDS_BEFORE_ON_ITS_BRANCH,
            stopped_at + successors.SECONDS_AFTER,
        )
        self.key = FetchKey(Subject.WINDOW, self._last)
        self._repo_id = repo_id
        self._etag_key = backlog.successors_key(repo_id, stopped_at)

    def fetch(self, source: RepoSource) -> Iterator[Page[Run]]:
        yield fetch_runs(source, Window(self._first, self._first, self._last))

    def save(self, db: sqlite3.Connection, result: Page[Run], now: int) -> Saved:
        if now > self._last:  # Until then, a successor may be still to come.
            etags.save(db, self._etag_key, self._repo_id, result.etag or ETag("", has_next=False))
        return Saved(changed_runs=runs.save_runs(db, self._repo_id, result.rows, now))
