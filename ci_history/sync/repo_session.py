"""One repository: its row in the database, and its address on GitHub."""

import sqlite3

from ci_history.errors import CihistError
from ci_history.github.client import PAGE_SIZE, Client, Params, page_numbers
from ci_history.github.errors import NotFound
from ci_history.github.replies import Reply
from ci_history.github.values import ETag, items, parse_repository, parse_workflow
from ci_history.store import etags, repositories, servers, workflows
from ci_history.store.database import transaction
from ci_history.store.repositories import DISPLACED, Repository

MAX_WORKFLOW_PAGES = 50


class RepositoryMissing(CihistError):
    def __init__(self, client: Client) -> None:
        if client.credentials.anonymous:
            remedy = "if it is private, set GH_TOKEN"
        else:
            remedy = "if it is private, check that the token may read it"
        if not client.server.is_cloud and not client.server.api_url.endswith("/api/v3"):
            remedy += "; an Enterprise Server's URL ends in /api/v3"
        super().__init__(f"not found on {client.server.api_url}. Check the name and, {remedy}")


class NameTaken(CihistError):
    """Both repositories have been stored."""

    def __init__(self, displaced: Repository) -> None:
        super().__init__(f"that name now belongs to another repository; the history is kept as {displaced.name}")
        self.displaced = displaced


def refuse_lost_token(client: Client, *, used_token: bool) -> None:
    """Without the token, what is private would answer 404, as if it had been deleted."""
    if used_token and client.credentials.anonymous:
        raise CihistError("it was synced with a token, and now there is none; set GH_TOKEN")


class RepoSession:
    def __init__(self, db: sqlite3.Connection, client: Client, repo: Repository) -> None:
        self.db = db
        self.client = client
        self.repo = repo
        self.charged = 0
        refuse_lost_token(client, used_token=repo.used_token)

    @classmethod
    def named(cls, db: sqlite3.Connection, client: Client, name: str) -> "RepoSession":
        repo = repositories.find(db, name)
        session = cls(db, client, repo or _describe(db, client, f"/repos/{name}", None, asked_as=name))
        if DISPLACED in session.repo.name:
            session.describe()
        elif repo and repo.name.lower() != name.lower():  # a former name, which anyone may have taken since
            session.repo = _describe(db, client, f"/repos/{name}", repo, asked_as=name)
        if not client.credentials.anonymous and not session.repo.used_token:
            session.update(used_token=True)
        return session

    def update(self, **columns: object) -> None:
        self.repo = repositories.update(self.db, self.repo.id, **columns)

    def get(self, path: str, params: Params | None = None, known: ETag | None = None) -> Reply:
        before = self.client.budget.charged
        reply = self.client.get(f"/repos/{self.repo.name}{path}", params, known)
        self.charged += self.client.budget.charged - before
        if reply.moved:
            self.describe()
        return reply

    def get_unless_gone(self, path: str, params: Params | None = None, known: ETag | None = None) -> Reply | None:
        """Lost access answers 404 too, so a thing is gone only if its repository can still be read."""
        try:
            return self.get(path, params, known)
        except NotFound:
            self.describe()
            return None

    def all_pages(
        self, path: str, limit: int, what: str, params: Params | None = None, known: ETag | None = None
    ) -> list[Reply] | None:
        """None if the list is gone. `known` is of the first page."""
        replies: list[Reply] = []
        for page in page_numbers(limit, what):
            paging = {**(params or {}), "per_page": PAGE_SIZE, "page": page}
            reply = self.get_unless_gone(path, paging, None if replies else known)
            if reply is None:
                return None
            replies.append(reply)
            if not reply.has_next:
                break
        return replies

    def describe(self) -> None:
        old = self.repo
        path = f"/repositories/{old.id}" if DISPLACED in old.name else f"/repos/{old.name}"
        before = self.client.budget.charged
        described = _describe(self.db, self.client, path, old)
        self.charged += self.client.budget.charged - before
        self.repo = repositories.get(self.db, old.id)
        if described.id != old.id:
            raise NameTaken(self.repo)

    def look_up_workflows(self) -> None:
        db, repo_id = self.db, self.repo.id
        for page in page_numbers(MAX_WORKFLOW_PAGES, "workflows"):
            key = f"workflows/{repo_id}/{page}"
            params = {"per_page": PAGE_SIZE, "page": page}
            reply = self.get_unless_gone("/actions/workflows", params, etags.load(db, key))
            if reply and not reply.unchanged:
                with transaction(db):
                    workflows.save_listed(db, repo_id, map(parse_workflow, items(reply.json, "workflows")))
                    etags.save(db, key, repo_id, reply.etag)
            if not reply or not reply.has_next:
                break
        workflows.set_looked_up(db, repo_id, True)


def _describe(
    db: sqlite3.Connection, client: Client, path: str, known: Repository | None, asked_as: str | None = None
) -> Repository:
    same_address = known and DISPLACED not in known.name
    try:
        reply = client.get(path, known=etags.load(db, f"repository/{known.id}") if known and same_address else None)
    except NotFound:
        raise RepositoryMissing(client) from None
    if known and reply.unchanged:
        return known
    described = parse_repository(reply.json)
    with transaction(db):
        servers.claim(db, client.server)
        repo = repositories.save(db, described, client.now(), asked_as)
        etags.save(db, f"repository/{repo.id}", repo.id, reply.etag)
    return repo
