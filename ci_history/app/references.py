"""What a pasted URL refers to, and which hosts it may name."""

import re
from dataclasses import dataclass

from ci_history.errors import UsageError
from ci_history.github.server import Server

_GITHUB_HOSTS = ("github.com", "ssh.github.com")


@dataclass(frozen=True)
class RunRef:
    id: int
    repo: str | None = None
    attempt: int = 1
    host: str | None = None
    is_job: bool = False


def check_host(host: str | None, typed: str, *, any_host: bool) -> None:
    """A pasted URL never chooses the server, or it could send the token anywhere."""
    if not host or any_host or host.removeprefix("www.").removeprefix("api.") in _GITHUB_HOSTS:
        return
    api_url = Server.parse(host).api_url if host.endswith(".ghe.com") else f"https://{host}/api/v3"
    raise UsageError(f"'{quotable(typed)}' is not on github.com; name its server with --api-url {api_url}")


def quotable(typed: str) -> str:
    """Drops the user and password of a URL, since a git URL may carry a token there."""
    return re.sub(r"(?<=://)[^/]*@", "", typed)
