"""Fetches one pull request."""

import sqlite3
from collections.abc import Iterator

from ci_history.errors import CihistError
from ci_history.github.endpoints.pull_requests import get_pull_request
from ci_history.github.errors import Forbidden, NeedsSingleSignOn
from ci_history.github.pages import Fetched
from ci_history.github.values import PullRequest
from ci_history.store import etags, pull_requests
from ci_history.store.failed_fetches import FetchKey, Subject
from ci_history.sync.source import RepoSource
from ci_history.sync.task import Saved, Task


class FetchPullRequest(Task[Fetched[PullRequest]]):
    def __init__(self, db: sqlite3.Connection, repo_id: int, number: int) -> None:
        self.key = FetchKey(Subject.PULL_REQUEST, number)
        self._repo_id = repo_id
        self._etag_key = f"pull/{repo_id}/{number}"
        self._etag = etags.load(db, self._etag_key)

    def fetch(self, source: RepoSource) -> Iterator[Fetched[PullRequest]]:
        number = self.key.id
        try:
            fetched = source.unless_gone(lambda: get_pull_request(source.client, source.name, number, self._etag))
        except NeedsSingleSignOn:
            raise
        except Forbidden as refusal:
            raise Forbidden(
                f"the token may not read pull requests ({refusal}). Give it Pull requests: read, or use --branch"
            ) from None
        if fetched is None:
            raise CihistError(f"GitHub has no pull request #{number}. Check the number; it may be an issue's")
        yield fetched

    def save(self, db: sqlite3.Connection, result: Fetched[PullRequest], now: int) -> Saved:
        if result.value:
            pull_requests.save(db, self._repo_id, result.value, now)
            etags.save(db, self._etag_key, self._repo_id, result.etag)
        else:
            pull_requests.mark_checked(db, self._repo_id, self.key.id, now)
        return Saved()
