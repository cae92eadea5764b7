"""Repositories, owners and runs as people type or paste them."""

import re

from ci_history.app.references import RunRef, check_host, quotable
from ci_history.errors import UsageError

_OWNER = r"[A-Za-z0-9][\w-]{0,99}"
_REPO = r"(?!\.{1,2}(?:$|~))[\w.-]{1,100}(?:~\d+)?"
_ID = r"\d{1,18}"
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


def parse_repo(typed: str, *, any_host: bool) -> str:
    host, parts = _split(typed)
    name = _repo_name(parts if host is None else parts[:2])
    if name is None:
        raise UsageError(f"--repo '{quotable(typed)}' is not OWNER/NAME or a repository's URL")
    check_host(host, typed, any_host=any_host)
    return name


def parse_owner(typed: str, *, any_host: bool) -> str:
    host, parts = _split(typed)
    if host and parts[0] == "orgs":
        parts = parts[1:2]
    if len(parts) != 1 or not re.fullmatch(_OWNER, parts[0].removeprefix("@"), re.ASCII):
        raise UsageError(f"--org '{quotable(typed)}' is not the name of an organisation or a user")
    check_host(host, typed, any_host=any_host)
    return parts[0].removeprefix("@")


def parse_run(typed: str) -> RunRef:
    if re.fullmatch(f"#?{_ID}", typed.strip(), re.ASCII):
        return RunRef(int(typed.strip().lstrip("#")))
    host, parts = _split(typed)
    repo, rest = _repo_name(parts[:2]), "/".join(parts[2:]).lower()
    if repo and (run := re.match(rf"actions/runs/({_ID})(?:/attempts/(\d{{1,4}}))?(?:/|$)", rest, re.ASCII)):
        return RunRef(int(run[1]), repo, int(run[2] or 1), host)
    # A pull request's Checks tab names only the job.
    job = re.fullmatch(f"runs/({_ID})", rest, re.ASCII) or re.search(rf"[?&]check_run_id=({_ID})\b", typed, re.ASCII)
    if repo and job:
        return RunRef(int(job[1]), repo, host=host, is_job=True)
    raise UsageError(
        f"'{quotable(typed)}' is not a run's id or URL, like https://github.com/OWNER/NAME/actions/runs/123"
    )


def _split(typed: str) -> tuple[str | None, list[str]]:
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


def _repo_name(parts: list[str]) -> str | None:
    name = re.sub(r"(?i)\.git$", "", "/".join(parts))
    return name if re.fullmatch(f"{_OWNER}/{_REPO}", name, re.ASCII) else None
