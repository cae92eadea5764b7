"""Finds the repositories of an organisation or a user."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ci_history.errors import CihistError
from ci_history.github.client import Client
from ci_history.github.endpoints.repositories import RepositoryList, get_login, list_repositories
from ci_history.github.errors import Forbidden, InvalidResponse, NotFound
from ci_history.github.pages import PAGE_SIZE, Page, each_page
from ci_history.github.values import Repository
from ci_history.store import etags, follows, repositories, servers
from ci_history.store.connection import transaction
from ci_history.store.follows import Owner
from ci_history.store.repositories import Following
from ci_history.sync.repo_session import refuse_lost_token

MAX_REPOSITORY_PAGES = 500


def discover(db: sqlite3.Connection, client: Client, owner: Owner) -> None:
    """Follows its new repositories, and notes which are archived."""
    refuse_lost_token(client, used_token=owner.used_token)
    for where in _lists_to_try(client, owner):
        with suppress(NotFound):
            _sync_list(db, client, owner, where)
            used_token = not client.credentials.anonymous
            path = where.path(owner.name)
            follows.save_owner(db, replace(owner, listing_path=path, used_token=used_token, error=None))
            return
    # An owner that was never seen is most likely a typing mistake.
    if owner.listing_path is None:
        follows.drop_owner(db, owner.name)
    raise CihistError(f"no such organisation or user on {client.server.api_url}")


def _lists_to_try(client: Client, owner: Owner) -> Iterator[RepositoryList]:
    if owner.listing_path in (None, RepositoryList.ORGANISATION.path(owner.name)):
        yield RepositoryList.ORGANISATION
    if client.credentials.is_app:
        # This request picks that user's installation for the next.
        get_login(client, owner.name)
        yield RepositoryList.INSTALLATION
    elif not client.credentials.anonymous and _token_user(client) == owner.name.lower():
        yield RepositoryList.TOKEN_USER
    else:
        yield RepositoryList.PUBLIC


def _token_user(client: Client) -> str:
    try:
        return (get_login(client) or "").lower()
    except (NotFound, Forbidden):
        # A workflow's token is no user.
        return ""


def _sync_list(db: sqlite3.Connection, client: Client, owner: Owner, where: RepositoryList) -> None:
    prefix = f"owner/{owner.name.lower()}"
    known = etags.load_pages(db, prefix)

    def get_page(number: int) -> Page[Repository]:
        return list_repositories(client, where, owner.name, number, known.get(number))

    invalid_rows = []
    for page in each_page(get_page, MAX_REPOSITORY_PAGES, "repositories"):
        invalid_rows += page.invalid_rows
        if not page.unchanged:
            with transaction(db):
                servers.claim(db, client.server)
                _save_page(db, page, prefix, client.now())
    if invalid_rows:
        raise InvalidResponse(invalid_rows[0])


def _save_page(db: sqlite3.Connection, page: Page[Repository], etag_prefix: str, now: int) -> None:
    for described in page.rows:
        repo = repositories.save(db, described, now)
        # One that was archived before any sync reached it is left out.
        if repo.following == Following.NO and (repo.synced_at or not repo.archived):
            repositories.update(db, repo.id, following=Following.BY_OWNER)
    # A full last page does not change when the next repository starts a new one.
    could_hide_more = len(page.rows) == PAGE_SIZE and not page.has_next
    etags.save(db, f"{etag_prefix}/{page.number}", None, None if page.invalid_rows or could_hide_more else page.etag)
