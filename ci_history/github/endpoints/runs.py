"""Runs and their attempts."""

from ci_history.github import payloads
from ci_history.github.client import Client, Params
from ci_history.github.pages import PAGE_SIZE, Fetched, Page, to_fetched, to_page
from ci_history.github.values import ETag, Run, RunSearch
from ci_history.times import iso


def list_runs(
    client: Client, repo: str, first: int, last: int | None, page: int, per_page: int, known: ETag | None = None
) -> Page[Run]:
    """Lists the runs created from `first` to `last`, both included, newest first."""
    params: Params = {
        "created": _created(first, last),
        "exclude_pull_requests": "true",  # They change with every push, and would void the ETag.
        "per_page": per_page,
        "page": page,
    }
    return to_page(client.get(f"/repos/{repo}/actions/runs", params, known), page, payloads.parse_run, "workflow_runs")


def search_runs(client: Client, repo: str, search: RunSearch, page: int, known: ETag | None) -> Page[Run]:
    """Lists the newest first. GitHub gives no more than 1,000."""
    params: dict[str, str | int | None] = {
        "head_sha": search.head_sha,
        "branch": search.branch,
        "event": search.event,
        "status": search.status,
        "created": None if search.first is None else _created(search.first, search.last),
        "exclude_pull_requests": "true",
        "per_page": PAGE_SIZE,
        "page": page,
    }
    given = {name: value for name, value in params.items() if value is not None}
    return to_page(client.get(f"/repos/{repo}/actions/runs", given, known), page, payloads.parse_run, "workflow_runs")


def _created(first: int, last: int | None) -> str:
    return f">={iso(first)}" if last is None else f"{iso(first)}..{iso(last)}"


def get_run(client: Client, repo: str, run_id: int, known: ETag | None = None) -> Fetched[Run]:
    return to_fetched(client.get(f"/repos/{repo}/actions/runs/{run_id}", known=known), payloads.parse_run)


def get_attempt(client: Client, repo: str, run_id: int, attempt: int) -> Run:
    return payloads.parse_run(client.get(f"/repos/{repo}/actions/runs/{run_id}/attempts/{attempt}").json)
