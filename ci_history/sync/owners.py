"""Finds the repositories of an organisation or a user."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ci_history.errors import CihistError
from ci_history.github.client import PAGE_SIZE, Client, page_numbers
from ci_history.github.errors import Forbidden, InvalidResponse, NotFound
from ci_history.github.values import items, parse_repository, required
from ci_history.store import etags, follows, repositories, servers
from ci_history.store.database import transaction
from ci_history.store.follows import Owner
from ci_history.store.repositories import Following
from ci_history.sync.repo_session import refuse_lost_token

MAX_REPOSITORY_PAGES = 500
_INSTALLATION = "/installation/repositories"


def discover(db: sqlite3.Connection, client: Client, owner: Owner) -> None:
    """Follows its new repositories, and stops following those that were archived."""
    refuse_lost_token(client, used_token=owner.used_token)
    for path in _paths(client, owner):
        with suppress(NotFound):
            _read_list(db, client, owner, path)
            used_token = not client.credentials.anonymous
            follows.save_owner(db, replace(owner, listing_path=path, used_token=used_token, error=None))
            return
    if owner.listing_path is None:  # never seen: a typing mistake, most likely
        follows.drop_owner(db, owner.name)
    raise CihistError(f"no such organisation or user on {client.server.api_url}")


def _paths(client: Client, owner: Owner) -> Iterator[str]:
    """Where its repositories may be listed. /users/NAME/repos shows only the public ones."""
    as_organisation = f"/orgs/{owner.name}/repos"
    if owner.listing_path in (None, as_organisation):
        yield as_organisation
    if client.credentials.is_app:
        client.get(f"/users/{owner.name}")  # picks that user's installation
        yield _INSTALLATION
    elif not client.credentials.anonymous and _token_user(client) == owner.name.lower():
        yield "/user/repos"
    else:
        yield f"/users/{owner.name}/repos"


def _token_user(client: Client) -> str | None:
    try:
        return required(client.get("/user").json, "login", str).lower()
    except (NotFound, Forbidden):  # a workflow's token is no user
        return None


def _read_list(db: sqlite3.Connection, client: Client, owner: Owner, path: str) -> None:
    # Oldest first, so that a new repository changes only the last page.
    params = {"sort": "created", "direction": "asc", "per_page": str(PAGE_SIZE)}
    if path == "/user/repos":
        params["affiliation"] = "owner"
    invalid_row = None
    for page in page_numbers(MAX_REPOSITORY_PAGES, "repositories"):
        key = f"owner/{owner.name.lower()}/{page}"
        reply = client.get(path, params | {"page": str(page)}, etags.load(db, key))
        if not reply.unchanged:
            rows = items(reply.json, "repositories" if path == _INSTALLATION else None)
            with transaction(db):
                servers.claim(db, client.server)
                for row in rows:
                    try:
                        _notice(db, row, client.now())
                    except InvalidResponse as problem:
                        invalid_row = problem
                # A full last page does not change when the next repository starts a new one.
                could_hide_more = len(rows) == PAGE_SIZE and not reply.has_next
                etags.save(db, key, None, None if invalid_row or could_hide_more else reply.etag)
        if not reply.has_next:
            break
    if invalid_row:
        raise invalid_row


def _notice(db: sqlite3.Connection, row: object, now: int) -> None:
    described = parse_repository(row)
    repo = repositories.save(db, described, now)
    if repo.following in (Following.NO, Following.BY_OWNER):
        repositories.update(db, repo.id, following=Following.NO if described.archived else Following.BY_OWNER)
