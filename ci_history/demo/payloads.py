"""Simulated runs as GitHub's JSON, at about GitHub's size."""

import zlib
from typing import Any

from ci_history.demo.model import Job, Repository, Run
from ci_history.times import iso

Json = dict[str, Any]

WEB_URL = "https://github.example"
# This stands in for the links that make up most of a real run's 13 kB.
_LINKS = {f"link_{number}_url": f"{WEB_URL}/{'unused/' * 8}{number}" for number in range(60)}


def node_id(kind: str, number: int) -> str:
    """Makes an id as long as GitHub's, since the benchmark measures the size of the database."""
    return f"{kind}_{number:020d}"


def repository(repo: Repository) -> Json:
    described = {"default_branch": repo.default_branch, "archived": repo.archived, "private": False}
    return {"id": repo.id, "full_name": repo.name, "html_url": f"{WEB_URL}/{repo.name}", **described, **_LINKS}


def workflow(name: str) -> Json:
    path = f".github/workflows/{name.lower().replace(' ', '-')}.yml"
    return {"id": zlib.crc32(name.encode()), "name": name, "path": path}


def run(repo: Repository, simulated: Run, number: int, now: int) -> Json:
    attempt, flow, home = simulated.attempts[number - 1], workflow(simulated.workflow), repository(repo)
    ended = attempt.ends_at <= now
    return {
        "id": simulated.id,
        "name": simulated.workflow,
        "workflow_id": flow["id"],
        "path": flow["path"],
        "display_title": simulated.title,
        "event": simulated.event,
        "head_branch": simulated.branch,
        "head_sha": simulated.sha,
        "head_commit": {"timestamp": iso(simulated.committed_at)} if simulated.committed_at else None,
        "check_suite_id": simulated.id,
        "check_suite_node_id": node_id("CS", simulated.id),
        "run_number": simulated.number,
        "run_attempt": number,
        "status": "completed" if ended else attempt.status_until_then,
        "conclusion": attempt.conclusion if ended else None,
        "created_at": iso(simulated.created_at),
        "run_started_at": iso(attempt.starts_at),
        "updated_at": iso(attempt.ends_at if ended else attempt.starts_at),
        "actor": {"login": simulated.actor},
        "repository": home,
        "head_repository": _head_repository(home, simulated.fork),
    }


def pull_request(repo: Repository, number: int, now: int) -> Json:
    pull, home = repo.pull_requests[number], repository(repo)
    return {
        "number": number,
        "title": pull.title,
        "user": {"login": pull.author},
        "head": {"ref": pull.branch, "sha": pull.head_sha, "repo": _head_repository(home, pull.fork)},
        "base": {"repo": home},
        "created_at": iso(pull.opened_at),
        "closed_at": iso(pull.closed_at) if pull.closed_at and pull.closed_at <= now else None,
    }


def _head_repository(home: Json, fork: str | None) -> Json | None:
    if fork is None:
        return home
    return {"id": zlib.crc32(fork.encode()), "full_name": f"{fork}/fork", **_LINKS} if fork else None


def job(simulated: Job, attempt: int, queued_at: int, now: int) -> Json:
    ended = simulated.ends_at <= now
    return {
        "id": simulated.id,
        "node_id": node_id("CR", simulated.id),
        "run_attempt": attempt,
        "name": simulated.name,
        "labels": simulated.runner.split(",") if simulated.runner else [],
        "runner_id": int(simulated.gets_runner),
        "runner_name": f"GitHub Actions {1_000_000_000 + simulated.id % 9999}" if simulated.gets_runner else "",
        "status": "completed" if ended else "in_progress" if simulated.starts_at <= now else "queued",
        "conclusion": simulated.conclusion if ended else None,
        "created_at": iso(simulated.queued_at or queued_at),
        "started_at": iso(simulated.starts_at),
        "completed_at": iso(simulated.ends_at) if ended else None,
        "check_run_url": f"{WEB_URL}/check-runs/{simulated.id}",
        "steps": _steps(simulated) if simulated.gets_runner and ended else [],
        **{f"link_{number}_url": _LINKS["link_0_url"] for number in range(6)},
    }


def annotations(simulated: Job) -> list[Json]:
    levelled = [*(("warning", text) for text in simulated.warnings), *(("failure", text) for text in simulated.errors)]
    place = {"path": ".github", "start_line": 1, "end_line": 1, "title": "", "raw_details": ""}
    return [place | {"annotation_level": level, "message": text} for level, text in levelled]


def _steps(simulated: Job) -> list[Json]:
    steps, time = [], simulated.starts_at
    for number, (name, seconds) in enumerate(simulated.steps, 1):
        end = min(time + seconds, simulated.ends_at)
        cut_short = simulated.conclusion if time < simulated.ends_at else "skipped"
        conclusion = "success" if end == time + seconds else cut_short
        times = {"started_at": iso(time), "completed_at": iso(end)}
        steps.append({"name": name, "number": number, "status": "completed", "conclusion": conclusion, **times})
        time = end
    return steps
