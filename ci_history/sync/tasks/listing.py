"""Lists a repository's runs, one page of one window at a time."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from ci_history.github.endpoints.runs import list_runs
from ci_history.github.errors import InconsistentResponse, InvalidResponse, NotFound, RequestFailed, Unprocessable
from ci_history.github.pages import Page
from ci_history.github.values import ETag, Run
from ci_history.store import repositories, runs, windows
from ci_history.store.failed_fetches import FetchKey, Subject
from ci_history.store.listing_model import SeenPage, Window
from ci_history.sync import window_plan
from ci_history.sync.listing_pass import ListingPass
from ci_history.sync.source import RepoSource, RunsHidden
from ci_history.sync.task import Saved, Task
from ci_history.sync.window_set import WindowSet


def fetch_runs(source: RepoSource, window: Window, known: ETag | None = None) -> Page[Run]:
    first, last = window.query_from, window.ends_at
    try:
        page = list_runs(source.client, source.name, first, last, window.next_page, window.per_page, known)
    except NotFound as refusal:
        source.verify()
        raise RunsHidden(refusal) from None
    if any(run.repo_id not in (None, source.repo_id) for run in page.rows):
        source.verify()
    if last is None and page.has_next and not page.rows:
        why = page.invalid_rows[0] if page.invalid_rows else "it is empty"
        raise InvalidResponse(f"no run on the page could be read: {why}")
    return page


def window_key(window: Window) -> FetchKey:
    return FetchKey(Subject.NEWEST_RUNS) if window.ends_at is None else FetchKey(Subject.WINDOW, window.ends_at)


@dataclass(frozen=True)
class _Listed:
    page: Page[Run]
    replacements: list[Window] | None = None  # The window was too heavy, and the page is of the first of these.


class ListWindow(Task[_Listed]):
    """Lists the window's next page."""

    def __init__(self, db: sqlite3.Connection, window_set: WindowSet, window_id: int | None) -> None:
        self._windows = window_set
        self._window = window_set.by_id[window_id]
        self._seen = windows.load_pages(db, self._window)
        self.key = window_key(self._window)

    def fetch(self, source: RepoSource) -> Iterator[_Listed]:
        seen = self._seen.get(self._window.next_page)
        known = ETag(seen.etag, seen.has_next) if seen and seen.etag else None
        try:
            listed = _Listed(fetch_runs(source, self._window, known))
        except RequestFailed as failure:
            listed = self._fetch_lighter(source, failure)
        yield listed

    def _fetch_lighter(self, source: RepoSource, failure: RequestFailed) -> _Listed:
        """A 5xx can mean that the page is too heavy, and a 422 that the span is too long."""
        is_too_long = isinstance(failure, Unprocessable)
        if is_too_long or not isinstance(failure, InvalidResponse):
            for parts in window_plan.lighter_requests(self._window, source.client.now(), smaller_pages=not is_too_long):
                with suppress(RequestFailed):
                    return _Listed(fetch_runs(source, parts[0]), parts)
        raise failure

    def save(self, db: sqlite3.Connection, result: _Listed, now: int) -> Saved:
        page, repo_id = result.page, self._windows.repo_id
        if result.replacements:
            windows.drop_pages(db, self._window)
            self._windows.save(*result.replacements)
            self._window, self._seen = result.replacements[0], {}
        window, changed = self._window, False
        if page.unchanged:
            runs.mark_unchanged(db, repo_id, self._seen[page.number].run_ids, now)
        else:
            if window.seen_at and runs.count_unknown(db, [run.id for run in page.rows]):
                window = replace(window, grew_at=now)
            changed = runs.save_runs(db, repo_id, page.rows, now)
            self._seen[page.number] = _as_seen(page, window)
            windows.save_page(db, repo_id, window, self._seen[page.number])
        if page.number == 1:
            self._windows.passes_begun.add(window.id)

        so_far = ListingPass(window, [self._seen[number] for number in range(1, page.number + 1)])
        if not self._advance(db, so_far, page, now):
            return Saved(finished=False, changed_runs=changed)
        if window.ends_at is None:
            self._note_sync(db, now)
        self._windows.judge_backfill(now)
        return Saved(changed_runs=changed, problem=_problem(self._windows.by_id[window.id], page))

    def _advance(self, db: sqlite3.Connection, so_far: ListingPass, page: Page[Run], now: int) -> bool:
        """Returns whether the window is done with for now."""
        window = so_far.window
        if window.ends_at is None and so_far.has_more and page.rows:
            windows.drop_pages(db, window)
            reopened, *closed = window_plan.close(window, [run.created_at for run in page.rows], so_far.counted, now)
            self._windows.save(replace(reopened, missing_runs=len(page.invalid_rows)), *closed)
            return True
        if window.ends_at is not None and so_far.has_more and not so_far.is_capped:
            if so_far.is_sound_so_far:
                window = window_plan.reached(window, so_far.pages[-1].oldest_at)
            self._windows.save(replace(window, next_page=window.next_page + 1))
            return False
        ended = so_far.end(now, was_paused=window.id not in self._windows.passes_begun)
        # A faulty page may have come with the sound one's ETag.
        if so_far.shortfall and not (window.overcounted and so_far.is_overcounted):
            windows.drop_pages(db, window)
        if so_far.is_capped and not ended.repeats:
            ended = self._cut_at_cap(db, so_far, ended)
        self._windows.save(ended)
        return not ended.repeats

    def _cut_at_cap(self, db: sqlite3.Connection, so_far: ListingPass, window: Window) -> Window:
        oldest_at = so_far.pages[-1].oldest_at
        if oldest_at is None:
            return window
        kept, rest = window_plan.cut_at_cap(window, oldest_at)
        if rest:
            stored = runs.count_created(db, self._windows.repo_id, window.query_from, window.ends_at)
            was_whole = so_far.window.is_listed and stored >= so_far.counted
            self._windows.save(window_plan.as_listed(rest, so_far.window) if was_whole else rest)
        if oldest_at != kept.ends_at:
            return kept
        # No date filter can divide the runs of one second. Only a count of that second tells how many are missing.
        if kept.query_from == kept.ends_at:
            return replace(kept, missing_runs=so_far.shortfall + so_far.beyond_cap)
        windows.drop_pages(db, kept)
        return replace(kept, query_from=kept.starts_at, listed_from=None, repeats=1)

    def _note_sync(self, db: sqlite3.Connection, now: int) -> None:
        repo = repositories.get(db, self._windows.repo_id)
        self._windows.note_backfill((repo.synced_at or now) + 1, now, now)
        # A time that is still to come was stored from a wrong Date header.
        lost_before = None if (repo.lost_before or 0) > now else repo.lost_before
        finished_at = repo.finished_at if repo.archived else None
        repositories.update(
            db, repo.id, synced_at=now, lost_before=lost_before, not_found=False, finished_at=finished_at
        )


def _as_seen(page: Page[Run], window: Window) -> SeenPage:
    """Only the runs that were asked for count, since a stale reply can be that of another request."""
    queried = replace(window, starts_at=window.query_from)
    return SeenPage(
        number=page.number,
        run_ids=tuple(run.id for run in page.rows if queried.holds(run.created_at)),
        total_count=page.total_count,
        has_next=page.has_next,
        oldest_at=window_plan.oldest_on_page([run.created_at for run in page.rows]),
        invalid_rows=len(page.invalid_rows),
        etag=page.etag.value if page.etag and not page.invalid_rows else None,
    )


def _problem(window: Window, last_page: Page[Run]) -> RequestFailed | None:
    if not window.missing_runs:
        return None
    if last_page.invalid_rows:
        return InvalidResponse(f"{window.missing_runs} of them could not be read: {last_page.invalid_rows[0]}")
    return InconsistentResponse(f"GitHub counts {window.missing_runs} more runs than it lists")
