"""Fetches the runs of one commit or branch, without listing the rest of the repository's."""

import sqlite3
from collections.abc import Iterator
from dataclasses import astuple

from ci_history.errors import CihistError
from ci_history.github.endpoints.files import get_full_sha
from ci_history.github.endpoints.runs import search_runs
from ci_history.github.errors import Conflict, Forbidden, NeedsSingleSignOn, NotFound, Unprocessable
from ci_history.github.pages import Page
from ci_history.github.values import Run, RunSearch
from ci_history.store import etags, runs
from ci_history.store.failed_fetches import FetchKey, Subject
from ci_history.sync.source import RepoSource, RunsHidden
from ci_history.sync.task import Saved, Task


class SearchRuns(Task[Page[Run]]):
    """Fetches one page. Afterwards `page` is what GitHub answered."""

    key = FetchKey(Subject.SEARCH)
    page: Page[Run]

    def __init__(self, db: sqlite3.Connection, repo_id: int, search: RunSearch, number: int) -> None:
        self._repo_id = repo_id
        self._search = search
        self._number = number
        self._etag_key = f"search/{repo_id}/{astuple(search)}/{number}"
        self._etag = etags.load(db, self._etag_key)

    def fetch(self, source: RepoSource) -> Iterator[Page[Run]]:
        try:
            page = search_runs(source.client, source.name, self._search, self._number, self._etag)
        except NotFound as refusal:
            source.verify()
            raise RunsHidden(refusal) from None
        if any(run.repo_id not in (None, source.repo_id) for run in page.rows):
            source.verify()
        yield page

    def save(self, db: sqlite3.Connection, result: Page[Run], now: int) -> Saved:
        self.page = result
        if not result.unchanged:
            etags.save(db, self._etag_key, self._repo_id, None if result.invalid_rows else result.etag)
        return Saved(changed_runs=runs.save_runs(db, self._repo_id, result.rows, now))


class CompleteSha(Task[str]):
    """GitHub finds runs only by a whole SHA. Afterwards `sha` is that."""

    key = FetchKey(Subject.SEARCH)

    def __init__(self, short_sha: str) -> None:
        self.sha = short_sha

    def fetch(self, source: RepoSource) -> Iterator[str]:
        try:
            sha = source.unless_gone(lambda: get_full_sha(source.client, source.name, self.sha))
        except (Unprocessable, Conflict):
            sha = None
        except NeedsSingleSignOn:
            raise
        except Forbidden as refusal:
            raise Forbidden(
                f"the token may not look up a short SHA ({refusal}). Give all 40 characters of the commit's"
            ) from None
        if sha is None:
            raise CihistError(f"GitHub has no commit {self.sha}. Check that it is pushed, or give more of its SHA")
        yield sha

    def save(self, db: sqlite3.Connection, result: str, now: int) -> Saved:
        self.sha = result
        return Saved()
