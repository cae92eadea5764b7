"""What a pasted URL refers to, and which hosts it may name."""

import re
from dataclasses import dataclass

from ci_history.errors import UsageError
from ci_history.github.server import Server

_GITHUB_HOSTS = ("github.com", "ssh.github.com")
OWNER = r"[A-Za-z0-9][\w-]{0,99}"
_REPO = r"(?!\.{1,2}(?:$|~))[\w.-]{1,100}(?:~\d+)?"
_URL = re.compile(
    r"""
    (?: (?P<scheme>[a-z+]+):// (?:[^/@]*@)? (?P<host>[^/:]+)(?::\d+)? /   # https://github.com/, ssh://git@github.com:22/
      | [\w.-]+@ (?P<scp>[^/:]+) :/?                             # git@github.com:
      | (?P<bare>[\w-]+(?:\.[\w-]+)+)(?::\d+)? /                 # github.com/; no owner has a dot
      | (?P<userless>[\w.-]+) :(?!/|\d+/)                        # github.com-work:
    )? (?P<path>[^?#]*) .*
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
# These are the usual shapes of a Host in ~/.ssh/config. None of them can be another server's full name.
_SSH_ALIAS = re.compile(r"[\w-]+|github\.com[-_][\w-]+|[\w-]+\.github\.com")


@dataclass(frozen=True)
class RunRef:
    id: int
    repo: str | None = None
    attempt: int = 1
    host: str | None = None
    is_job: bool = False


@dataclass(frozen=True)
class CommitRef:
    sha: str  # It is in lower case, and may be only the start.
    repo: str | None = None
    host: str | None = None


@dataclass(frozen=True)
class PullRequestRef:
    number: int
    repo: str | None = None
    host: str | None = None


@dataclass(frozen=True)
class BranchRef:
    name: str
    fork_owner: str | None = None
    repo: str | None = None
    host: str | None = None

    @property
    def label(self) -> str:
        return f"{self.fork_owner}:{self.name}" if self.fork_owner else self.name


ManyRef = CommitRef | PullRequestRef | BranchRef
Ref = RunRef | ManyRef


def check_host(host: str | None, typed: str, *, any_host: bool) -> None:
    """Refuses another server's URL. One that is pasted must not choose the server, or the token could go anywhere."""
    if not host or any_host or is_github(host):
        return
    api_url = Server.parse(host).api_url if host.endswith(".ghe.com") else f"https://{host}/api/v3"
    raise UsageError(f"'{quotable(typed)}' is not on github.com; name its server with --api-url {api_url}")


def quotable(typed: str) -> str:
    """Drops the user and password of a URL, since a git URL may carry a token there."""
    return re.sub(r"(?<=://)[^/]*@", "", typed)


def is_github(host: str) -> bool:
    return host.removeprefix("www.").removeprefix("api.") in _GITHUB_HOSTS


def split_url(typed: str) -> tuple[str | None, list[str]]:
    """Gives the host, if there is one, and the parts of the path."""
    match = _URL.fullmatch(typed.strip().strip("<>\"'"))
    assert match  # Every part of the pattern is optional.
    host = (match["host"] or match["scp"] or match["bare"] or match["userless"] or "").lower()
    is_ssh = match["scp"] or match["userless"] or "ssh" in (match["scheme"] or "").lower()
    if is_ssh and _SSH_ALIAS.fullmatch(host):
        host = "github.com"
    path = match["path"].strip("/")
    if host and (host.startswith("api.") or path.startswith("api/")):
        path = re.sub(r"^(api/v3/)?repos/", "", path)
    return host or None, path.split("/")


def repo_name(parts: list[str]) -> str | None:
    name = re.sub(r"(?i)\.git$", "", "/".join(parts))
    return name if re.fullmatch(f"{OWNER}/{_REPO}", name, re.ASCII) else None


def split_repo(typed: str) -> tuple[str | None, str | None]:
    """Gives the host, if there is one, and OWNER/NAME. A URL may be that of any page of the repository."""
    host, parts = split_url(typed)
    return host, repo_name(parts if host is None else parts[:2])
