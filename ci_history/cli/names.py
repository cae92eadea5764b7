"""Repositories, owners, runs, commits, pull requests and branches as people type or paste them.

Where a reference has a host, the caller must pass that to `check_host`.
"""

import re
from urllib.parse import unquote

from ci_history.app.shared.references import (
    OWNER,
    BranchRef,
    CommitRef,
    PullRequestRef,
    Ref,
    RunRef,
    check_host,
    quotable,
    repo_name,
    split_repo,
    split_url,
)
from ci_history.errors import UsageError

_ID = r"\d{1,18}"
_PULL_NUMBER = r"[1-9]\d{0,6}"  # A longer number after a "#" is a run's id.
_SHA = r"[0-9a-f]{7,40}"


def parse_repo(typed: str, *, any_host: bool) -> str:
    host, name = split_repo(typed)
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


def parse_reference(typed: str) -> Ref:
    """Takes whatever names a run, a job, a commit, a pull request or a branch without help from an option."""
    ref = _run(typed) or _commit(typed) or _pull_request(typed) or _branch_page(typed)
    if ref is None:
        raise UsageError(
            f"'{quotable(typed)}' is not a run, a commit or a pull request."
            " Give its URL, or 7 or more characters of a SHA. For a branch, use --branch"
        )
    return ref


def parse_commit(typed: str) -> CommitRef:
    ref = _commit(typed)
    if ref is None:
        raise UsageError(f"--commit '{quotable(typed)}' is not a commit's URL, or 7 to 40 characters of its SHA")
    return ref


def parse_pull_request(typed: str) -> PullRequestRef:
    ref = _pull_request(typed)
    if ref is None:
        raise UsageError(f"--pr '{quotable(typed)}' is not a pull request's number or URL")
    return ref


def parse_branch(typed: str) -> BranchRef:
    ref = _branch_page(typed) if "://" in typed else _branch(typed.strip())
    if ref is None:
        raise UsageError(f"--branch '{quotable(typed)}' is not a branch's name; a fork's is OWNER:BRANCH")
    return ref


def _page(typed: str) -> tuple[str | None, str | None, str]:
    """Gives a URL's host, its repository, and the rest of its path."""
    host, parts = split_url(typed)
    return host, repo_name(parts[:2]), "/".join(parts[2:])


def _match(pattern: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, text.strip(), re.ASCII | re.IGNORECASE)


def _run(typed: str) -> RunRef | None:
    if _match(r"0\d{6,}", typed):  # No id starts with a zero, but a SHA may.
        return None
    if _match(f"#?{_ID}", typed) and not _match(f"#{_PULL_NUMBER}", typed):
        return RunRef(int(typed.strip().lstrip("#")))
    host, repo, rest = _page(typed)
    if repo and (run := _match(rf"actions/runs/({_ID})(?:/attempts/(\d{{1,4}}))?(?:/.*)?", rest)):
        return RunRef(int(run[1]), repo, int(run[2] or 1), host)
    # A pull request's Checks tab names only the job.
    job = _match(f"runs/({_ID})", rest) or re.search(rf"[?&]check_run_id=({_ID})\b", typed, re.ASCII)
    return RunRef(int(job[1]), repo, host=host, is_job=True) if repo and job else None


def _commit(typed: str) -> CommitRef | None:
    if short := _match(rf"(?:({OWNER}/[\w.-]+)@)?({_SHA})", typed):
        return CommitRef(short[2].lower(), short[1] and repo_name(short[1].split("/")))
    host, repo, rest = _page(typed)
    page = (
        _match(rf"commit/({_SHA})(?:[/.].*)?", rest)
        or _match(rf"(?:commits|tree|pull/\d+/(?:commits|files|changes))/({_SHA})", rest)
        or re.search(rf"/checks\?(?:.*&)?sha=({_SHA})\b", typed, re.ASCII | re.IGNORECASE)
    )
    return CommitRef(page[1].lower(), repo, host) if repo and page else None


def _pull_request(typed: str) -> PullRequestRef | None:
    if short := _match(rf"(?:({OWNER}/[\w.-]+)#|(?:PR ?)?#?)({_PULL_NUMBER})", typed):
        return PullRequestRef(int(short[2]), short[1] and repo_name(short[1].split("/")))
    host, repo, rest = _page(typed)
    page = _match(rf"pulls?/({_PULL_NUMBER})(?:[/.].*)?", rest)
    return PullRequestRef(int(page[1]), repo, host) if repo and page else None


def _branch_page(typed: str) -> BranchRef | None:
    host, repo, rest = _page(typed)
    page = _match("(?:tree|commits)/(.+)", rest)
    return _branch(unquote(page[1]), repo, host) if repo and page else None


def _branch(label: str, repo: str | None = None, host: str | None = None) -> BranchRef | None:
    """git allows no space, colon or control character in a name."""
    match = _match(rf"(?:({OWNER}):)?(?:refs/heads/)?([^\s:]{{1,255}})", label)
    return BranchRef(match[2], match[1], repo, host) if match and label.isprintable() else None
