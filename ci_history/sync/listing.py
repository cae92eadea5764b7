"""Lists a repository's runs, one page of one window at a time."""

from dataclasses import dataclass, field, replace

from ci_history.github.client import PAGE_SIZE
from ci_history.github.errors import InvalidResponse, NotFound
from ci_history.github.replies import Reply
from ci_history.github.values import Run, items, optional, parse_run
from ci_history.store import etags, runs, windows
from ci_history.store.database import transaction
from ci_history.store.window import Window
from ci_history.sync import planning
from ci_history.sync.repo_session import RepoSession, RepositoryMissing
from ci_history.sync.retry_queue import InconsistentResponse
from ci_history.times import iso


@dataclass
class Page:
    reply: Reply
    runs: list[Run] = field(default_factory=list)
    invalid_rows: list[str] = field(default_factory=list)  # one for each run that could not be read
    total_count: int | None = None

    @property
    def created(self) -> list[int]:
        return [run.created_at for run in self.runs]


def fetch_page(session: RepoSession, first: int, last: int | None, number: int, etag_key: str | None = None) -> Page:
    params = {
        "created": f">={iso(first)}" if last is None else f"{iso(first)}..{iso(last)}",
        "exclude_pull_requests": "true",  # they change with every push, and would void the ETag
        "per_page": str(PAGE_SIZE),
        "page": str(number),
    }
    try:
        page = Page(session.get("/actions/runs", params, etags.load(session.db, etag_key) if etag_key else None))
    except NotFound:
        raise RepositoryMissing(session.client) from None
    if page.reply.unchanged:
        return page
    rows = items(page.reply.json, "workflow_runs")
    page.total_count = optional(page.reply.json, "total_count", int) if rows or number == 1 else None
    for row in rows:
        try:
            page.runs.append(parse_run(row))
        except InvalidResponse as problem:
            page.invalid_rows.append(str(problem))
    if any(run.repo_id not in (None, session.repo.id) for run in page.runs):
        session.describe()
    return page


class Listing:
    def __init__(self, session: RepoSession) -> None:
        self._session = session
        self._db = session.db
        self.windows = {window.id: window for window in windows.load(session.db, session.repo.id)}
        self.saw_changes = False
        self._unlisted: list[Window] | None = None

    def reach_back(self, since: int) -> None:
        """Makes sure that there are windows from `since` onward."""
        now = self._session.client.now()
        oldest = min((window.starts_at for window in self.windows.values()), default=None)
        if oldest is not None and since >= oldest:
            return
        added = [Window(since, since, None)] if oldest is None else planning.closed_windows(since, oldest - 1, now)
        with transaction(self._db):
            self._save(*added)
            self._note_loss(since, oldest or now, now)

    def unlisted(self) -> list[Window]:
        """The closed windows that still lack runs, newest first."""
        if self._unlisted is None:
            lacking = (
                w for w in self.windows.values() if w.ends_at is not None and (w.missing_runs or not w.is_listed)
            )
            self._unlisted = sorted(lacking, key=lambda window: -window.starts_at)
        return self._unlisted

    def tidy(self) -> None:
        if merger := planning.merge_final(self.windows.values()):
            merged, parts = merger
            with transaction(self._db):
                for part in parts:
                    windows.delete(self._db, self.windows.pop(part.id))
                self._save(merged)

    def list_newest(self) -> None:
        head = next(window for window in self.windows.values() if window.ends_at is None)
        page = self._fetch(head)
        if page.reply.has_next and not page.runs:
            raise InvalidResponse(
                f"no run on the page could be read: {', '.join(page.invalid_rows[:1]) or 'it is empty'}"
            )
        now, synced_at = self._session.client.now(), self._session.repo.synced_at
        with transaction(self._db):
            head = self._store(head, page, now)
            if page.reply.has_next:
                etags.drop(self._db, windows.etag_key(head))
                reopened, *closed = planning.close(head, page.created, head.total_count, now)
                self._save(replace(reopened, missing_runs=len(page.invalid_rows)), *closed)
            else:
                self._save(self._finished(head, now, capped=False))
            self._note_loss(synced_at or now, now, now)
            self._session.update(synced_at=max(now, synced_at or 0))
        _complain_of_missing(self.windows[head.id], page)

    def list_next_page(self, window_id: int | None) -> bool:
        """Returns whether that ended a pass over the window."""
        window = self.windows[window_id]
        page = self._fetch(window)
        now = self._session.client.now()
        more = page.reply.has_next and bool(page.reply.unchanged or page.runs or page.invalid_rows)
        with transaction(self._db):
            window = self._store(window, page, now)
            if more and window.next_page < planning.PAGES_AT_CAP:
                self._save(replace(planning.reached(window, page.created), next_page=window.next_page + 1))
                return False
            if more and page.runs:
                window, rest = planning.cut_at_cap(window, page.created)
                self._save(*[rest] if rest else [])
            if window.missing_runs:  # so that the next pass reads this page, and cuts, again
                etags.drop(self._db, windows.etag_key(window))
            self._save(self._finished(window, now, capped=more))
        _complain_of_missing(self.windows[window_id], page)
        return True

    def _fetch(self, window: Window) -> Page:
        return fetch_page(self._session, window.query_from, window.ends_at, window.next_page, windows.etag_key(window))

    def _store(self, window: Window, page: Page, now: int) -> Window:
        repo_id = self._session.repo.id
        if not page.reply.unchanged:
            self.saw_changes |= runs.save_runs(self._db, repo_id, page.runs, now)
            etags.save(self._db, windows.etag_key(window), repo_id, None if page.invalid_rows else page.reply.etag)
        missing_so_far = window.missing_runs if window.next_page > 1 else 0
        total_count = window.total_count if page.total_count is None else page.total_count
        return replace(window, total_count=total_count, missing_runs=missing_so_far + len(page.invalid_rows))

    def _finished(self, window: Window, now: int, *, capped: bool) -> Window:
        missing = window.missing_runs
        if not capped:  # pages can shift under us, or be stale: GitHub's own count tells
            stored = runs.count_created(self._db, self._session.repo.id, window.query_from, window.ends_at)
            missing = max(missing, window.total_count - stored)
        return replace(
            window,
            listed_from=window.starts_at,
            pages=window.next_page,
            next_page=1,
            missing_runs=missing,
            seen_at=max(now, window.seen_at or 0),
        )

    def _save(self, *changed: Window) -> None:
        self._unlisted = None
        for window in changed:
            saved = windows.save(self._db, self._session.repo.id, window)
            self.windows[saved.id] = saved

    def _note_loss(self, first: int, last: int, now: int) -> None:
        if lost_before := planning.lost_before(first, last, now):
            self._session.update(lost_before=max(lost_before, self._session.repo.lost_before or 0))


def _complain_of_missing(window: Window, last_page: Page) -> None:
    if window.missing_runs and last_page.invalid_rows:
        raise InvalidResponse(f"{window.missing_runs} of them could not be read: {last_page.invalid_rows[0]}")
    if window.missing_runs:
        raise InconsistentResponse(f"GitHub counts {window.missing_runs} more than could be listed and read")
