"""One repository's address on GitHub. Nothing here touches the database."""

from collections.abc import Callable
from typing import TypeVar

from ci_history.errors import CihistError
from ci_history.github.client import Client
from ci_history.github.endpoints.repositories import get_repository, get_repository_by_id
from ci_history.github.errors import NotFound
from ci_history.github.pages import Fetched
from ci_history.github.values import ETag, Repository
from ci_history.store.repositories import DISPLACED

T = TypeVar("T")


class RepositoryMissing(CihistError):
    def __init__(self, client: Client) -> None:
        if client.credentials.anonymous:
            remedy = "if it is private, set GH_TOKEN"
        else:
            remedy = "if it is private, check that the token may read it"
        if not client.server.is_cloud and not client.server.api_url.endswith("/api/v3"):
            remedy += "; an Enterprise Server's URL ends in /api/v3"
        super().__init__(f"not found on {client.server.api_url}. Check the name and, {remedy}")


class RunsHidden(CihistError):
    def __init__(self, refusal: NotFound) -> None:
        super().__init__(f"its runs cannot be read ({refusal}). Check that the token has Actions: read")


class AnotherRepository(CihistError):
    """The name leads to a repository with another id."""


def describe(client: Client, name: str, known: ETag | None = None) -> Fetched[Repository]:
    try:
        if DISPLACED in name:
            return get_repository_by_id(client, int(name.rpartition(DISPLACED)[2]))
        return get_repository(client, name, known)
    except NotFound:
        raise RepositoryMissing(client) from None


class RepoSource:
    def __init__(self, client: Client, repo_id: int, name: str, etag: ETag | None) -> None:
        self.client = client
        self.repo_id = repo_id
        self.name = name
        self.unsaved_description: Fetched[Repository] | None = None
        self.workflows_with_many_jobs: set[int] = set()  # All attempts of their runs do not fit on a page.
        self.annotation_404s = 0  # So many jobs' annotations in a row have answered 404.
        self._etag = etag

    def verify(self) -> None:
        """Makes sure that the repository can still be read under its name, and learns of a new name."""
        description = describe(self.client, self.name, self._etag)
        if description.value is None:
            return
        self.unsaved_description = description
        if description.value.id != self.repo_id:
            raise AnotherRepository
        self.name, self._etag = description.value.name, description.etag

    def unless_gone(self, fetch: Callable[[], T]) -> T | None:
        """Lost access answers 404 too, so a thing is gone only if its repository can still be read."""
        try:
            return fetch()
        except NotFound:
            self.verify()
            return None
