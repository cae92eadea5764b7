"""Answers cihist's two GraphQL queries, known by their names, and charges points from a quota of their own."""

import json
import re
from collections.abc import Mapping

import httpx

from ci_history.demo import payloads
from ci_history.demo.model import Job, Run
from ci_history.demo.payloads import Json
from ci_history.times import HOUR, iso

MOST_IDS = 100
_STOPPED = ("cancelled", "failure", "timed_out")


class SimulatedGraphQL:
    def __init__(self, quota: int = 5000) -> None:
        self.quota = quota
        self.charged = 0  # These are points, not queries.
        self._used, self._reset_at = 0, 0

    def answer(
        self, request: httpx.Request, runs: Mapping[int, Run], jobs: Mapping[int, Job], now: int
    ) -> httpx.Response:
        if now >= self._reset_at:
            self._used, self._reset_at = 0, now + HOUR
        if "authorization" not in request.headers:
            return httpx.Response(401, json={"message": "Requires authentication"})
        body = self._execute(json.loads(request.content), runs, jobs, now)
        quota = {"limit": self.quota, "remaining": self.quota - self._used, "reset": self._reset_at}
        headers = {f"x-ratelimit-{name}": str(value) for name, value in (quota | {"resource": "graphql"}).items()}
        return httpx.Response(200, content=json.dumps(body).encode(), headers=headers)

    def _execute(self, asked: Json, runs: Mapping[int, Run], jobs: Mapping[int, Job], now: int) -> Json:
        operation = re.search(r"query (Suites|Jobs)\b", asked["query"])
        if not operation:
            return {"errors": [{"message": "The simulator does not know this query."}]}
        ids = asked["variables"]["ids"]
        if len(ids) > MOST_IDS:
            return {"errors": [{"type": "ARGUMENT_LIMIT", "message": f"Ask for {MOST_IDS} ids at most."}]}
        page_sizes = [int(size) for size in re.findall(r"first: (\d+)", asked["query"])]
        is_for_suites = operation[1] == "Suites"
        # A suite has two lists of check runs, and each check run on its page has steps and annotations.
        lists_a_node = 2 + 2 * page_sizes[0] if is_for_suites else 1
        points = max(1, round(len(ids) * lists_a_node / 100))
        if self._used + points > self.quota:
            return {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}
        self._used += points
        self.charged += points

        if is_for_suites:
            nodes = [_suite(runs.get(_number(node_id, "CS")), now, *page_sizes) for node_id in ids]
        else:
            nodes = [_annotated(jobs.get(_number(node_id, "CR")), *page_sizes) for node_id in ids]
        errors = [
            {"type": "NOT_FOUND", "path": ["nodes", position], "message": "Could not resolve to a node."}
            for position, node in enumerate(nodes)
            if node is None
        ]
        return {"data": {"nodes": nodes}} | ({"errors": errors} if errors else {})


def _number(node_id: str, kind: str) -> int:
    match = re.fullmatch(rf"{kind}_(\d+)", node_id)
    return int(match[1]) if match else 0


def _suite(run: Run | None, now: int, most_jobs: int, most_annotations: int) -> Json | None:
    """A suite holds the jobs of every attempt, and has the conclusion of the latest."""
    if run is None:
        return None
    attempts = [attempt for attempt in run.attempts if attempt.starts_at <= now]
    jobs = sorted((job for attempt in attempts for job in attempt.jobs), key=lambda job: job.id)
    stopped = [job for job in jobs if job.conclusion in _STOPPED and job.ends_at <= now]
    shown = [_stopped_job(job, most_annotations) for job in stopped[:most_jobs]]
    return {
        "databaseId": run.id,
        "conclusion": attempts[-1].conclusion.upper() if attempts[-1].ends_at <= now else None,
        "all": {"totalCount": len(jobs)},
        "stopped": {"totalCount": len(stopped), "nodes": shown},
    }


def _stopped_job(job: Job, most_annotations: int) -> Json:
    return {
        "id": payloads.node_id("CR", job.id),
        "databaseId": job.id,
        "name": job.name,
        "conclusion": job.conclusion.upper(),
        "startedAt": iso(job.starts_at),
        "completedAt": iso(job.ends_at),
        # On GitHub, a job that got a runner has at least the step that sets it up.
        "steps": {"totalCount": max(1, len(job.steps)) if job.gets_runner else 0},
        "annotations": _annotations(job, most_annotations),
    }


def _annotated(job: Job | None, most_annotations: int) -> Json | None:
    return {"databaseId": job.id, "annotations": _annotations(job, most_annotations)} if job else None


def _annotations(job: Job, most: int) -> Json:
    """GitHub promises no order, so this is the reverse of REST's."""
    notes = payloads.annotations(job)[::-1]
    return {"totalCount": len(notes), "nodes": [_annotation(note) for note in notes[:most]]}


def _annotation(note: Json) -> Json:
    return {
        "annotationLevel": note["annotation_level"].upper(),
        "path": note["path"],
        "title": note["title"] or None,
        "message": note["message"],
        "rawDetails": note["raw_details"] or None,
        "location": {end: {"line": note[f"{end}_line"], "column": None} for end in ("start", "end")},
    }
