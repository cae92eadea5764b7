"""Runs tasks for one repository: it fetches, then saves, and keeps the repository's own row true."""

import sqlite3
from typing import Self, TypeVar

from ci_history.errors import CihistError
from ci_history.github import values
from ci_history.github.client import Client
from ci_history.github.graphql import GraphQL
from ci_history.github.pages import Fetched
from ci_history.store import etags, repositories, servers
from ci_history.store.connection import transaction
from ci_history.store.repositories import DISPLACED, Repository
from ci_history.sync.read_ahead import ReadAhead
from ci_history.sync.source import AnotherRepository, RepoSource, describe
from ci_history.sync.task import Saved, Task
from ci_history.sync.tasks.annotations import MOST_404S

T = TypeVar("T")


class NameTaken(CihistError):
    """Both repositories have been stored."""

    def __init__(self, displaced: Repository) -> None:
        super().__init__(f"that name now belongs to another repository; the history is kept as {displaced.name}")
        self.displaced = displaced


class TokenLost(CihistError):
    """The token is missing. That is the set-up's fault and costs no request, so every sync tells it."""


def refuse_lost_token(client: Client, *, used_token: bool) -> None:
    """Without the token, what is private would answer 404, as if it had been deleted."""
    if used_token and client.credentials.anonymous:
        raise TokenLost("it was synced with a token, and now there is none; set GH_TOKEN")


class RepoSession:
    def __init__(self, db: sqlite3.Connection, client: Client, repo: Repository, graphql: GraphQL | None) -> None:
        self.db = db
        self.client = client
        self.repo_id = repo.id
        self.read_ahead = ReadAhead(db, client, graphql, repo.id)
        self.requests_charged = 0
        self.saw_changes = False
        self.annotations_refused = False  # `explain` sets this, so as not to ask again for each run.
        self._source = RepoSource(client, repo.id, repo.name, etags.load(db, _etag_key(repo.id)))
        if repo.checks_forbidden:
            # The first 404 is then in doubt.
            self._source.annotation_404s = MOST_404S - 1

    @classmethod
    def open(cls, db: sqlite3.Connection, client: Client, name: str, graphql: GraphQL | None) -> Self:
        repo = repositories.find(db, name)
        if repo:
            refuse_lost_token(client, used_token=repo.used_token)
        if repo and DISPLACED in repo.name:
            repo = _save_description(db, client, describe(client, repo.name))
        # Anyone may have taken a former name since, so that is asked for too.
        elif repo is None or repo.name.lower() != name.lower():
            description = describe(client, name, etags.load(db, _etag_key(repo.id)) if repo else None)
            if repo is None or description.value:
                repo = _save_description(db, client, description, asked_as=name)
        if not client.credentials.anonymous and not repo.used_token:
            repositories.update(db, repo.id, used_token=True)
        return cls(db, client, repo, graphql)

    @property
    def name(self) -> str:
        return self._source.name

    def stored(self) -> Repository:
        return repositories.get(self.db, self.repo_id)

    def update(self, **columns: object) -> None:
        repositories.update(self.db, self.repo_id, **columns)

    def run(self, task: Task[T]) -> Saved:
        charged_before = self.client.budget.charged
        try:
            try:
                return self._fetch_and_save(task)
            finally:
                self.requests_charged += self.client.budget.charged - charged_before
                if description := self._source.unsaved_description:
                    self._source.unsaved_description = None
                    _save_description(self.db, self.client, description)
        except AnotherRepository:
            raise NameTaken(self.stored()) from None

    def _fetch_and_save(self, task: Task[T]) -> Saved:
        saved, redirects_before = Saved(), self.client.redirects_followed
        for result in task.fetch(self._source):
            # A redirect means a new name, or that the old name leads somewhere else.
            if self.client.redirects_followed != redirects_before:
                self._source.verify()
                redirects_before = self.client.redirects_followed
            with transaction(self.db):
                saved = task.save(self.db, result, self.client.now())
            self.saw_changes |= saved.changed_runs
            if saved.problem:
                raise saved.problem
        return saved


def _save_description(
    db: sqlite3.Connection, client: Client, description: Fetched[values.Repository], asked_as: str | None = None
) -> Repository:
    assert description.value is not None
    with transaction(db):
        servers.claim(db, client.server)
        repo = repositories.save(db, description.value, client.now(), asked_as)
        etags.save(db, _etag_key(repo.id), repo.id, description.etag)
    return repo


def _etag_key(repo_id: int) -> str:
    return f"repository/{repo_id}"
