"""Commits, and the files of the default branch. On a private repository these need Contents: read."""

import base64

from pydantic import AliasPath, BaseModel, Field

from ci_history.github.client import Client
from ci_history.github.errors import InvalidResponse
from ci_history.github.pages import Page, to_page
from ci_history.github.validation import Integer, Sha, Text, Time, seconds, validate
from ci_history.github.values import Commit, ETag, FolderEntry
from ci_history.workflows.model import blob_sha


class _Commit(BaseModel):
    sha: Sha
    made_at: Time | None = Field(None, validation_alias=AliasPath("commit", "committer", "date"))


class _Entry(BaseModel):
    type: Text
    path: Text
    sha: Sha
    size: Integer


class _Blob(BaseModel):
    content: Text


def list_last_commit(client: Client, repo: str, path: str, known: ETag | None) -> Page[Commit]:
    """Gives the last commit that touched the path. No branch is named, so GitHub takes today's default."""
    reply = client.get(f"/repos/{repo}/commits", {"path": path, "per_page": 1}, known)
    return to_page(reply, 1, _commit)


def _commit(row: object) -> Commit:
    commit = validate(_Commit, row)
    return Commit(commit.sha, seconds(commit.made_at))


def get_full_sha(client: Client, repo: str, short_sha: str) -> str:
    # The reply has a page of the commit's diff, which is of no use here.
    return validate(_Commit, client.get(f"/repos/{repo}/commits/{short_sha}", {"per_page": 1}).json).sha


def list_files(client: Client, repo: str, folder: str, commit: str) -> list[FolderEntry]:
    reply = client.get(f"/repos/{repo}/contents/{folder}", {"ref": commit})
    entries = to_page(reply, 1, lambda row: validate(_Entry, row)).every_row()
    return [FolderEntry(entry.path, entry.sha, entry.size) for entry in entries if entry.type == "file"]


def get_blob(client: Client, repo: str, sha: str) -> bytes:
    blob = validate(_Blob, client.get(f"/repos/{repo}/git/blobs/{sha}").json)
    try:
        content = base64.b64decode(blob.content)
    except ValueError:
        raise InvalidResponse("the file arrived damaged: it is not in base64") from None
    # A blob is never asked for again, so a wrong one would stay for ever.
    if blob_sha(content) != sha:
        raise InvalidResponse("the file arrived damaged: it does not match its hash")
    return content
