"""Refreshes the names of a repository and of its workflows."""

import sqlite3
from collections.abc import Iterator

from ci_history.github.endpoints.repositories import list_workflows
from ci_history.github.errors import InvalidResponse, NotFound
from ci_history.github.pages import Page, each_page
from ci_history.github.values import Workflow
from ci_history.store import etags, repositories, workflows
from ci_history.store.failed_fetches import FetchKey, Subject
from ci_history.sync.source import RepoSource
from ci_history.sync.task import Saved, Task

MAX_WORKFLOW_PAGES = 50


class DescribeRepository(Task[None]):
    key = FetchKey(Subject.REPOSITORY)

    def __init__(self, repo_id: int) -> None:
        self._repo_id = repo_id

    def fetch(self, source: RepoSource) -> Iterator[None]:
        source.verify()
        yield None

    def save(self, db: sqlite3.Connection, result: None, now: int) -> Saved:
        repositories.update(db, self._repo_id, described_at=now)
        workflows.set_looked_up(db, self._repo_id, False)
        return Saved()


class ListWorkflows(Task[Page[Workflow] | None]):
    key = FetchKey(Subject.WORKFLOWS)

    def __init__(self, db: sqlite3.Connection, repo_id: int) -> None:
        self._repo_id = repo_id
        self._etag_prefix = f"workflows/{repo_id}"
        self._etags = etags.load_pages(db, self._etag_prefix)

    def fetch(self, source: RepoSource) -> Iterator[Page[Workflow] | None]:
        def get_page(number: int) -> Page[Workflow]:
            return list_workflows(source.client, source.name, number, self._etags.get(number))

        try:
            yield from each_page(get_page, MAX_WORKFLOW_PAGES, "workflows")
        except NotFound:
            source.verify()
            yield None

    def save(self, db: sqlite3.Connection, result: Page[Workflow] | None, now: int) -> Saved:
        if result and not result.unchanged:
            workflows.save_listed(db, self._repo_id, result.rows)
            if result.invalid_rows:
                return Saved(problem=InvalidResponse(result.invalid_rows[0]))
            etags.save(db, f"{self._etag_prefix}/{result.number}", self._repo_id, result.etag)
        if result is None or not result.has_next:
            workflows.set_looked_up(db, self._repo_id, True)
        return Saved()
