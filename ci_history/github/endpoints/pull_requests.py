"""Pull requests. On a private repository these need Pull requests: read or Contents: read."""

from pydantic import BaseModel

from ci_history.github.client import Client
from ci_history.github.pages import Fetched, to_fetched
from ci_history.github.validation import Integer, Sha, Text, Time, seconds, validate
from ci_history.github.values import ETag, PullRequest


class _User(BaseModel):
    login: Text


class _Repository(BaseModel):
    id: Integer
    full_name: Text


class _Head(BaseModel):
    ref: Text
    sha: Sha
    repo: _Repository | None = None  # It is null once the fork is deleted.
    user: _User | None = None


class _Base(BaseModel):
    repo: _Repository


class _PullRequest(BaseModel):
    number: Integer
    title: Text | None = None
    user: _User | None = None
    head: _Head
    base: _Base
    created_at: Time
    closed_at: Time | None = None


def get_pull_request(client: Client, repo: str, number: int, known: ETag | None) -> Fetched[PullRequest]:
    return to_fetched(client.get(f"/repos/{repo}/pulls/{number}", known=known), _parse)


def _parse(json: object) -> PullRequest:
    pull = validate(_PullRequest, json)
    from_fork = pull.head.repo is None or pull.head.repo.id != pull.base.repo.id
    return PullRequest(
        number=pull.number,
        title=pull.title,
        author=pull.user.login if pull.user else None,
        branch=pull.head.ref,
        from_fork=from_fork,
        fork_owner=_owner_of_head(pull) if from_fork else None,
        head_sha=pull.head.sha,
        opened_at=seconds(pull.created_at) or 0,
        closed_at=seconds(pull.closed_at),
    )


def _owner_of_head(pull: _PullRequest) -> str | None:
    if pull.head.repo:
        return pull.head.repo.full_name.partition("/")[0]
    user = pull.head.user or pull.user
    return user.login if user else None
