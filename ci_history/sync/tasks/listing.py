"""Lists a repository's runs, one page of one window at a time."""

import sqlite3
from collections.abc import Iterator
from dataclasses import replace

from ci_history.github.endpoints.runs import list_runs
from ci_history.github.errors import InconsistentResponse, InvalidResponse, NotFound, RequestFailed
from ci_history.github.pages import Page
from ci_history.github.values import ETag, Run
from ci_history.store import etags, repositories, runs, windows
from ci_history.store.failed_fetches import FetchKey, Subject
from ci_history.store.window import Window
from ci_history.sync import window_plan
from ci_history.sync.source import RepositoryMissing, RepoSource
from ci_history.sync.task import Saved, Task
from ci_history.sync.window_set import WindowSet


def fetch_runs(source: RepoSource, first: int, last: int | None, number: int, known: ETag | None = None) -> Page[Run]:
    try:
        page = list_runs(source.client, source.name, first, last, number, known)
    except NotFound:
        raise RepositoryMissing(source.client) from None
    if any(run.repo_id not in (None, source.repo_id) for run in page.rows):
        source.verify()
    return page


def window_key(window: Window) -> FetchKey:
    return FetchKey(Subject.NEWEST_RUNS) if window.ends_at is None else FetchKey(Subject.WINDOW, window.ends_at)


class ListWindow(Task[Page[Run]]):
    """Lists the window's next page."""

    def __init__(self, db: sqlite3.Connection, window_set: WindowSet, window_id: int | None) -> None:
        self._windows = window_set
        self._window = window_set.by_id[window_id]
        self._etag = etags.load(db, windows.etag_key(self._window))
        self.key = window_key(self._window)

    def fetch(self, source: RepoSource) -> Iterator[Page[Run]]:
        window = self._window
        page = fetch_runs(source, window.query_from, window.ends_at, window.next_page, self._etag)
        if window.ends_at is None and page.has_next and not page.rows:
            why = page.invalid_rows[0] if page.invalid_rows else "it is empty"
            raise InvalidResponse(f"no run on the page could be read: {why}")
        yield page

    def save(self, db: sqlite3.Connection, result: Page[Run], now: int) -> Saved:
        window, repo_id, changed = self._window, self._windows.repo_id, False
        if not result.unchanged:
            changed = runs.save_runs(db, repo_id, result.rows, now)
            etags.save(db, windows.etag_key(window), repo_id, None if result.invalid_rows else result.etag)
        # A page past the end counts 0 runs, whatever the window holds.
        if result.total_count is not None and (result.rows or result.invalid_rows or result.number == 1):
            window = replace(window, total_count=result.total_count)
        missing_so_far = window.missing_runs if window.next_page > 1 else 0
        window = replace(window, missing_runs=missing_so_far + len(result.invalid_rows))
        if window.ends_at is None:
            self._save_newest(db, window, result, now)
        elif not self._save_closed(db, window, result, now):
            return Saved(finished=False, changed_runs=changed)
        return Saved(changed_runs=changed, problem=_problem(self._windows.by_id[window.id], result))

    def _save_newest(self, db: sqlite3.Connection, window: Window, page: Page[Run], now: int) -> None:
        if page.has_next:
            etags.drop(db, windows.etag_key(window))
            reopened, *closed = window_plan.close(window, _creation_times(page), window.total_count, now)
            self._windows.save(replace(reopened, missing_runs=len(page.invalid_rows)), *closed)
        else:
            self._end_pass(db, window, now, capped=False)
        synced_at = repositories.get(db, self._windows.repo_id).synced_at
        self._windows.note_loss(synced_at or now, now, now)
        repositories.update(db, self._windows.repo_id, synced_at=max(now, synced_at or 0))

    def _save_closed(self, db: sqlite3.Connection, window: Window, page: Page[Run], now: int) -> bool:
        """Returns whether that ended a pass over the window."""
        has_more = page.has_next and bool(page.unchanged or page.rows or page.invalid_rows)
        if has_more and window.next_page < window_plan.PAGES_AT_CAP:
            window = window_plan.reached(window, _creation_times(page))
            self._windows.save(replace(window, next_page=window.next_page + 1))
            return False
        if has_more and page.rows:
            window, rest = window_plan.cut_at_cap(window, _creation_times(page))
            if rest:
                self._windows.save(rest)
        # Without its ETag, the next pass reads this page and cuts again.
        if window.missing_runs:
            etags.drop(db, windows.etag_key(window))
        self._end_pass(db, window, now, capped=has_more)
        return True

    def _end_pass(self, db: sqlite3.Connection, window: Window, now: int, *, capped: bool) -> None:
        missing = window.missing_runs
        # Pages can shift or be stale, which only GitHub's own count shows.
        if not capped:
            stored = runs.count_created(db, self._windows.repo_id, window.query_from, window.ends_at)
            missing = max(missing, window.total_count - stored)
        listed = replace(window, listed_from=window.starts_at, pages=window.next_page, next_page=1)
        self._windows.save(replace(listed, missing_runs=missing, seen_at=max(now, window.seen_at or 0)))


def _creation_times(page: Page[Run]) -> list[int]:
    return [run.created_at for run in page.rows]


def _problem(window: Window, last_page: Page[Run]) -> RequestFailed | None:
    if not window.missing_runs:
        return None
    if last_page.invalid_rows:
        return InvalidResponse(f"{window.missing_runs} of them could not be read: {last_page.invalid_rows[0]}")
    return InconsistentResponse(f"GitHub counts {window.missing_runs} more than could be listed and read")
