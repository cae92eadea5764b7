"""The routes that serve a repository's files: commits, a folder's contents, and blobs."""

import base64
import re

import httpx

from ci_history.demo.model import Repository
from ci_history.times import iso
from ci_history.workflows.model import blob_sha


class SimulatedFiles:
    """A change to `Repository.files` is a new commit, and the earlier ones can still be read."""

    def __init__(self) -> None:
        self._commits: dict[tuple[int, str], dict[str, bytes]] = {}
        self._blobs: dict[tuple[int, str], bytes] = {}

    def answer(self, request: httpx.Request, repo: Repository, path: str) -> object:
        """Gives the reply's body, or None where there is no such thing."""
        if path == "/commits":
            details = {"committer": {"date": iso(repo.files_changed_at or 1)}}
            return [{"sha": self._commit(repo), "commit": details}] if repo.files else []
        if match := re.fullmatch(r"/contents/(.+)", path):
            files = self._commits.get((repo.id, request.url.params.get("ref") or self._commit(repo)), {})
            return [_entry(name, files[name]) for name in sorted(files) if name.rpartition("/")[0] == match[1]] or None
        if (match := re.fullmatch(r"/git/blobs/(\w+)", path)) and (repo.id, match[1]) in self._blobs:
            content = base64.encodebytes(self._blobs[repo.id, match[1]]).decode()
            return {"sha": match[1], "encoding": "base64", "content": content}
        return None

    def _commit(self, repo: Repository) -> str:
        sha = blob_sha(repr(sorted(repo.files.items())).encode())
        self._commits[repo.id, sha] = dict(repo.files)
        self._blobs |= {(repo.id, blob_sha(content)): content for content in repo.files.values()}
        return sha


def _entry(path: str, content: bytes) -> dict[str, object]:
    return {"type": "file", "path": path, "sha": blob_sha(content), "size": len(content)}
