"""A repository's windows during a sync. Every change is written through to the database."""

import sqlite3

from ci_history.store import repositories, runs, windows
from ci_history.store.connection import transaction
from ci_history.store.listing_model import Window
from ci_history.sync import retention, window_plan


class WindowSet:
    def __init__(self, db: sqlite3.Connection, repo_id: int) -> None:
        self.repo_id = repo_id
        self.by_id = {window.id: window for window in windows.load(db, repo_id)}
        self.passes_begun: set[int | None] = set()  # This sync has read the first page of these windows.
        self._db = db
        self._unlisted: list[Window] | None = None

    @property
    def newest(self) -> Window:
        return next(window for window in self.by_id.values() if window.ends_at is None)

    def reach_back(self, since: int, now: int) -> None:
        """Makes sure that there are windows from `since` onward."""
        oldest = min((window.starts_at for window in self.by_id.values()), default=None)
        if oldest is not None and since >= oldest:
            return
        added = [Window(since, since, None)] if oldest is None else window_plan.closed_windows(since, oldest - 1, now)
        with transaction(self._db):
            self.save(*added)
            self.note_backfill(since, oldest or now, now)

    def unlisted(self) -> list[Window]:
        """Returns the closed windows that still lack runs, newest first."""
        if self._unlisted is None:
            closed = (window for window in self.by_id.values() if window.ends_at is not None)
            lacking = (window for window in closed if window.missing_runs or window.repeats or not window.is_listed)
            self._unlisted = sorted(lacking, key=lambda window: -window.starts_at)
        return self._unlisted

    def merge_final(self) -> None:
        if merger := window_plan.merge_final(self.by_id.values()):
            merged, parts = merger
            with transaction(self._db):
                for part in parts:
                    windows.delete(self._db, self.by_id.pop(part.id))
                self.save(merged)

    def save(self, *changed: Window) -> None:
        self._unlisted = None
        for window in changed:
            saved = windows.save(self._db, self.repo_id, window)
            self.by_id[saved.id] = saved

    def note_backfill(self, first: int, last: int, now: int) -> None:
        """The span is listed so late that GitHub may have deleted some of its runs."""
        if now - first > retention.SHORTEST_RETENTION_SECONDS:
            repo = repositories.get(self._db, self.repo_id)
            first, last = min(first, repo.backfill_from or first), max(last, repo.backfill_to or last)
            repositories.update(self._db, self.repo_id, backfill_from=first, backfill_to=last)

    def judge_backfill(self, now: int) -> None:
        """Notes which runs GitHub may have deleted, once the span is listed. Only its runs can show that."""
        repo = repositories.get(self._db, self.repo_id)
        first, last = repo.backfill_from, repo.backfill_to
        if first is None or last is None or not all(window.is_listed for window in self.by_id.values()):
            return
        created = runs.creation_times(self._db, self.repo_id, first)
        numbers_skip = runs.numbers_skip_at(self._db, self.repo_id, first)
        judged = retention.lost_before(first, last, created, now, numbers_skip=numbers_skip)
        lost_before = max(judged or 0, repo.lost_before or 0) or None
        repositories.update(self._db, self.repo_id, lost_before=lost_before, backfill_from=None, backfill_to=None)
