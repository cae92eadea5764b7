"""Repositories, owners and runs as people type or paste them."""

import re

from ci_history.app.references import OWNER, RunRef, check_host, quotable, repo_name, split_url
from ci_history.errors import UsageError

_ID = r"\d{1,18}"


def parse_repo(typed: str, *, any_host: bool) -> str:
    host, parts = split_url(typed)
    name = repo_name(parts if host is None else parts[:2])
    if name is None:
        raise UsageError(f"--repo '{quotable(typed)}' is not OWNER/NAME or a repository's URL")
    check_host(host, typed, any_host=any_host)
    return name


def parse_owner(typed: str, *, any_host: bool) -> str:
    host, parts = split_url(typed)
    if host and parts[0] == "orgs":
        parts = parts[1:2]
    if len(parts) != 1 or not re.fullmatch(OWNER, parts[0].removeprefix("@"), re.ASCII):
        raise UsageError(f"--org '{quotable(typed)}' is not the name of an organisation or a user")
    check_host(host, typed, any_host=any_host)
    return parts[0].removeprefix("@")


def parse_run(typed: str) -> RunRef:
    if re.fullmatch(f"#?{_ID}", typed.strip(), re.ASCII):
        return RunRef(int(typed.strip().lstrip("#")))
    host, parts = split_url(typed)
    repo, rest = repo_name(parts[:2]), "/".join(parts[2:]).lower()
    if repo and (run := re.match(rf"actions/runs/({_ID})(?:/attempts/(\d{{1,4}}))?(?:/|$)", rest, re.ASCII)):
        return RunRef(int(run[1]), repo, int(run[2] or 1), host)
    # A pull request's Checks tab names only the job.
    job = re.fullmatch(f"runs/({_ID})", rest, re.ASCII) or re.search(rf"[?&]check_run_id=({_ID})\b", typed, re.ASCII)
    if repo and job:
        return RunRef(int(job[1]), repo, host=host, is_job=True)
    raise UsageError(
        f"'{quotable(typed)}' is not a run's id or URL, like https://github.com/OWNER/NAME/actions/runs/123"
    )
