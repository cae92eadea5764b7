"""Answers requests as GitHub does: pages, the cap on listings, ETags, a quota, and redirects after a rename."""

import json
import re
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from datetime import datetime
from email.utils import formatdate
from typing import Any, TypeVar

import httpx

from ci_history.clock import Clock
from ci_history.demo import payloads
from ci_history.demo.files import SimulatedFiles
from ci_history.demo.graphql import SimulatedGraphQL
from ci_history.demo.model import Repository, Run
from ci_history.times import HOUR

T = TypeVar("T")
LISTING_CAP = 1000


class SimulatedGitHub:
    def __init__(self, repos: Sequence[Repository], clock: Clock, quota: int = 5000) -> None:
        self.repos = list(repos)
        self.clock = clock
        self.quota = quota
        self.former_names: dict[str, Repository] = {}
        self.graphql = SimulatedGraphQL()
        self._files = SimulatedFiles()
        self.charged = 0  # A GraphQL query counts as one request here, though it uses none of REST's quota.
        self._used, self._reset_at = 0, 0
        self.reindex()

    def reindex(self) -> None:
        """Call it after changing the repositories."""
        self._in_order = {repo.id: sorted(repo.runs, key=lambda run: (run.created_at, run.id)) for repo in self.repos}
        self._runs = {(repo.id, run.id): run for repo in self.repos for run in repo.runs}
        self._suites = {run.id: run for run in self._runs.values()}
        self._jobs = {job.id: job for run in self._runs.values() for attempt in run.attempts for job in attempt.jobs}

    def __call__(self, request: httpx.Request) -> httpx.Response:
        now = int(self.clock.now())
        if (request.method, request.url.path) == ("POST", "/graphql"):
            self.charged += 1
            response = self.graphql.answer(request, self._suites, self._jobs, now)
        else:
            response = self._answer_rest(request, now)
        response.headers["date"] = formatdate(now, usegmt=True)
        return response

    def _answer_rest(self, request: httpx.Request, now: int) -> httpx.Response:
        token = request.headers.get("authorization", "")
        if now >= self._reset_at:
            self._used, self._reset_at = 0, now + HOUR
        if request.url.path == "/rate_limit":
            response = _json({})
        elif self._used >= self.quota:
            response = _json({"message": "API rate limit exceeded"}, 403)
        else:
            response = self._route(request, now) or _json({"message": "Not Found"}, 404)
            if response.is_success:
                etag = response.headers["etag"] = f'W/"{zlib.crc32(response.content + token.encode())}"'
                response = httpx.Response(304) if request.headers.get("if-none-match") == etag else response
            is_charged = not (token and response.status_code == 304)
            self._used += is_charged
            self.charged += is_charged
        quota = {"limit": self.quota, "remaining": self.quota - self._used, "reset": self._reset_at}
        response.headers.update({f"x-ratelimit-{name}": str(value) for name, value in quota.items()})
        return response

    def _route(self, request: httpx.Request, now: int) -> httpx.Response | None:
        if owner := re.fullmatch(r"/orgs/([^/]+)/repos", request.url.path):
            owned = [repo for repo in self.repos if repo.name.lower().startswith(f"{owner[1].lower()}/")]
            return _page(request, owned, payloads.repository) if owned else None
        match = re.fullmatch(r"/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(.*)", request.url.path)
        if not match:
            return None
        name, rest = (match[1] or "").lower(), match[3]
        if repo := next((repo for repo in self.repos if repo.name.lower() == name or str(repo.id) == match[2]), None):
            return self._route_within(request, repo, rest, now)
        if moved := self.former_names.get(name):
            location = request.url.copy_with(path=f"/repositories/{moved.id}{rest}")
            return httpx.Response(301, headers={"location": str(location)})
        return None

    def _route_within(self, request: httpx.Request, repo: Repository, path: str, now: int) -> httpx.Response | None:
        if not path:
            return _json(payloads.repository(repo))
        if path == "/actions/runs":
            return self._list_runs(request, repo, now)
        if path == "/actions/workflows":
            return _page(request, sorted({run.workflow for run in repo.runs}), payloads.workflow, "workflows")
        if (body := self._files.answer(request, repo, path)) is not None:
            return _json(body)
        if (match := re.fullmatch(r"/pulls/(\d+)", path)) and int(match[1]) in repo.pull_requests:
            return _json(payloads.pull_request(repo, int(match[1]), now))
        if match := re.fullmatch(r"/commits/(\w+)", path):
            shas = {run.sha for run in repo.runs if run.sha.startswith(match[1])}
            return _json({"sha": shas.pop()}) if len(shas) == 1 else _json({"message": "No commit found"}, 422)
        if match := re.fullmatch(r"/check-runs/(\d+)/annotations", path):
            job = self._jobs.get(int(match[1]))
            return _page(request, payloads.annotations(job), dict) if job else None
        if match := re.fullmatch(r"/actions/jobs/(\d+)", path):
            candidates = ((run, job) for run in repo.runs for attempt in run.attempts for job in attempt.jobs)
            return next((_json({"run_id": run.id}) for run, job in candidates if job.id == int(match[1])), None)
        match = re.fullmatch(r"/(?:actions/runs|check-suites)/(\d+)(?:/attempts/(\d+))?(/jobs|/check-runs)?", path)
        run = self._runs.get((repo.id, int(match[1]))) if match else None
        if not match or not run or not 1 <= (number := int(match[2] or _latest(run, now))) <= _latest(run, now):
            return None
        if not match[3]:
            return _json(payloads.run(repo, run, number, now))
        numbers = range(1, number + 1) if request.url.params.get("filter") == "all" else [number]
        jobs = [(job, n, run.attempts[n - 1].starts_at) for n in numbers for job in run.attempts[n - 1].jobs]
        if match[3] == "/jobs":
            return _page(request, jobs, lambda row: payloads.job(*row, now), "jobs")
        counts = [{"id": job.id, "output": {"annotations_count": len(job.errors + job.warnings)}} for job, _, _ in jobs]
        return _page(request, counts, dict, "check_runs")

    def _list_runs(self, request: httpx.Request, repo: Repository, now: int) -> httpx.Response:
        params = request.url.params
        bounds = params.get("created", ">=1970-01-01T00:00:00Z").removeprefix(">=").split("..")
        first, *last = (int(datetime.fromisoformat(bound).timestamp()) for bound in bounds)
        in_order = self._in_order[repo.id]
        for name, field in (("head_sha", "sha"), ("branch", "branch"), ("event", "event")):
            if name in params:
                in_order = [run for run in in_order if getattr(run, field) == params[name]]
        low = bisect_left(in_order, first, key=lambda run: run.created_at)
        high = bisect_right(in_order, min([*last, now]), key=lambda run: run.created_at)
        # GitHub stops counting at 2,500.
        runs = in_order[max(low, high - 2500) : high][::-1]
        if _paging(request)[0] >= LISTING_CAP:
            runs = []
        return _page(request, runs, lambda run: payloads.run(repo, run, _latest(run, now), now), "workflow_runs")


def _latest(run: Run, now: int) -> int:
    return sum(attempt.starts_at <= now for attempt in run.attempts)


def _paging(request: httpx.Request) -> tuple[int, int]:
    size, page = int(request.url.params.get("per_page", 30)), int(request.url.params.get("page", 1))
    return (page - 1) * size, page * size


def _page(request: httpx.Request, rows: Sequence[T], show: Callable[[T], Any], key: str = "") -> httpx.Response:
    start, end = _paging(request)
    shown = [show(row) for row in rows[start:end]]
    response = _json({"total_count": len(rows), key: shown} if key else shown)
    if end < len(rows):
        response.headers["link"] = f'<{request.url.copy_set_param("page", end // (end - start) + 1)}>; rel="next"'
    return response


def _json(body: object, status: int = 200) -> httpx.Response:
    return httpx.Response(status, content=json.dumps(body).encode())
