"""Repositories, their owners and their workflows."""

from enum import StrEnum

from ci_history.github import payloads
from ci_history.github.client import Client
from ci_history.github.pages import PAGE_SIZE, Fetched, Page, to_fetched, to_page
from ci_history.github.values import ETag, Repository, Workflow


class RepositoryList(StrEnum):
    """The places where an owner's repositories may be listed."""

    ORGANISATION = "/orgs/{owner}/repos"
    INSTALLATION = "/installation/repositories"
    TOKEN_USER = "/user/repos"
    PUBLIC = "/users/{owner}/repos"

    def path(self, owner: str) -> str:
        return self.format(owner=owner)


def get_repository(client: Client, repo: str, known: ETag | None = None) -> Fetched[Repository]:
    return to_fetched(client.get(f"/repos/{repo}", known=known), payloads.parse_repository)


def get_repository_by_id(client: Client, repo_id: int) -> Fetched[Repository]:
    return to_fetched(client.get(f"/repositories/{repo_id}"), payloads.parse_repository)


def list_repositories(
    client: Client, where: RepositoryList, owner: str, page: int, known: ETag | None
) -> Page[Repository]:
    # With the oldest first, a new repository changes only the last page.
    params: dict[str, str | int] = {"sort": "created", "direction": "asc", "per_page": PAGE_SIZE, "page": page}
    if where is RepositoryList.TOKEN_USER:
        params["affiliation"] = "owner"
    key = "repositories" if where is RepositoryList.INSTALLATION else None
    return to_page(client.get(where.path(owner), params, known), page, payloads.parse_repository, key)


def get_login(client: Client, name: str | None = None) -> str | None:
    """Asks for the user of that name, or for the token's own."""
    return payloads.parse_login(client.get(f"/users/{name}" if name else "/user").json)


def list_workflows(client: Client, repo: str, page: int, known: ETag | None) -> Page[Workflow]:
    reply = client.get(f"/repos/{repo}/actions/workflows", {"per_page": PAGE_SIZE, "page": page}, known)
    return to_page(reply, page, payloads.parse_workflow, "workflows")
