"""Simulated runs as GitHub's JSON, at about GitHub's size."""

import zlib
from typing import Any

from ci_history.demo.model import Job, Repository, Run
from ci_history.times import iso

Json = dict[str, Any]

WEB_URL = "https://github.example"
# Stands in for the links that make up most of a real run's 13 kB.
_LINKS = {f"link_{number}_url": f"{WEB_URL}/{'unused/' * 8}{number}" for number in range(60)}


def repository(repo: Repository) -> Json:
    described = {"default_branch": repo.default_branch, "archived": repo.archived}
    return {"id": repo.id, "full_name": repo.name, "html_url": f"{WEB_URL}/{repo.name}", **described, **_LINKS}


def workflow(name: str) -> Json:
    path = f".github/workflows/{name.lower().replace(' ', '-')}.yml"
    return {"id": zlib.crc32(name.encode()), "name": name, "path": path}


def run(repo: Repository, one: Run, number: int, now: int) -> Json:
    attempt, flow, home = one.attempts[number - 1], workflow(one.workflow), repository(repo)
    ended = attempt.ends_at <= now
    fork = one.fork and {"id": zlib.crc32(one.fork.encode()), "full_name": f"{one.fork}/fork", **_LINKS}
    return {
        "id": one.id,
        "name": one.workflow,
        "workflow_id": flow["id"],
        "path": flow["path"],
        "display_title": one.title,
        "event": one.event,
        "head_branch": one.branch,
        "head_sha": one.sha,
        "check_suite_id": one.id,
        "run_attempt": number,
        "status": "completed" if ended else attempt.status_until_then,
        "conclusion": attempt.conclusion if ended else None,
        "created_at": iso(one.created_at),
        "run_started_at": iso(attempt.starts_at),
        "updated_at": iso(attempt.ends_at if ended else attempt.starts_at),
        "actor": {"login": "someone"},
        "repository": home,
        "head_repository": fork or home,
    }


def job(one: Job, attempt: int, queued_at: int, now: int) -> Json:
    ended = one.ends_at <= now
    return {
        "id": one.id,
        "run_attempt": attempt,
        "name": one.name,
        "labels": one.runner.split(","),
        "runner_id": int(one.gets_runner),
        "runner_name": f"GitHub Actions {1_000_000_000 + one.id % 9999}" if one.gets_runner else "",
        "status": "completed" if ended else "in_progress",
        "conclusion": one.conclusion if ended else None,
        "created_at": iso(queued_at),
        "started_at": iso(one.starts_at),
        "completed_at": iso(one.ends_at) if ended else None,
        "check_run_url": f"{WEB_URL}/check-runs/{one.id}",
        "steps": _steps(one) if one.gets_runner and ended else [],
        **{f"link_{number}_url": _LINKS["link_0_url"] for number in range(6)},
    }


def annotations(one: Job) -> list[Json]:
    levelled = [*(("warning", text) for text in one.warnings), *(("failure", text) for text in one.errors)]
    place = {"path": ".github", "start_line": 1, "end_line": 1, "title": "", "raw_details": ""}
    return [place | {"annotation_level": level, "message": text} for level, text in levelled]


def _steps(one: Job) -> list[Json]:
    steps, time = [], one.starts_at
    for number, (name, seconds) in enumerate(one.steps, 1):
        end = min(time + seconds, one.ends_at)
        cut_short = one.conclusion if time < one.ends_at else "skipped"
        conclusion = "success" if end == time + seconds else cut_short
        times = {"started_at": iso(time), "completed_at": iso(end)}
        steps.append({"name": name, "number": number, "status": "completed", "conclusion": conclusion, **times})
        time = end
    return steps
