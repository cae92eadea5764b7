"""GitHub's JSON as values: the fields that matter, checked, and nothing else."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar, cast

from ci_history.github.errors import InvalidResponse
from ci_history.times import DAY

T = TypeVar("T")
_LAST_SECOND = 2_900_000 * DAY  # before the year 10000, where Python's and SQLite's dates end


@dataclass(frozen=True)
class ETag:
    """What to keep of a reply in order to ask for it again for free. A 304 carries no Link."""

    etag: str
    has_next: bool


@dataclass(frozen=True, slots=True)
class Repository:
    id: int
    name: str
    url: str
    default_branch: str | None
    archived: bool


@dataclass(frozen=True, slots=True)
class Workflow:
    id: int
    name: str
    path: str


@dataclass(frozen=True, slots=True)
class Run:
    """A run, with the state of one of its attempts."""

    id: int
    repo_id: int | None
    workflow: Workflow  # under the run's name, which need not be the workflow's
    title: str | None
    event: str
    branch: str | None
    from_fork: bool
    fork: str | None  # None also where the fork was deleted
    head_sha: str | None
    actor: str | None
    check_suite_id: int | None
    created_at: int
    attempt: int
    status: str
    conclusion: str | None
    started_at: int
    updated_at: int


@dataclass(frozen=True, slots=True)
class Step:
    number: int
    name: str
    conclusion: str | None
    started_at: int | None
    run_seconds: int | None


@dataclass(frozen=True, slots=True)
class Job:
    id: int
    check_run_id: int
    attempt: int | None
    name: str
    runner: str
    runner_name: str | None
    conclusion: str | None
    created_at: int | None
    started_at: int | None  # None if it never got a runner
    completed_at: int | None
    steps: tuple[Step, ...]

    @property
    def run_seconds(self) -> int | None:
        return 0 if self.started_at is None else _seconds_between(self.started_at, self.completed_at)


@dataclass(frozen=True, slots=True)
class Annotation:
    level: str | None
    path: str | None
    start_line: int | None
    end_line: int | None
    start_column: int | None
    end_column: int | None
    title: str | None
    message: str | None
    raw_details: str | None


def parse_repository(json: Any) -> Repository:
    name = required(json, "full_name", str)
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", name, re.ASCII):  # it goes into URLs
        raise InvalidResponse(f"{name[:100]!r} is not a repository's name")
    return Repository(
        id=required(json, "id", int),
        name=name,
        url=required(json, "html_url", str),
        default_branch=optional(json, "default_branch", str),
        archived=bool(optional(json, "archived", bool)),
    )


def parse_workflow(json: Any) -> Workflow:
    return _workflow(json, "id")


def parse_run(json: Any) -> Run:
    repo_id = optional(optional(json, "repository", dict) or {}, "id", int)
    head = optional(json, "head_repository", dict)
    event = required(json, "event", str)
    from_fork = optional(head, "id", int) != repo_id if head else event.startswith("pull_request")
    created_at = _time(json, "created_at")
    if created_at is None:
        raise InvalidResponse("'created_at' is missing")
    attempt = optional(json, "run_attempt", int) or 1
    if not 1 <= attempt <= 1000:  # GitHub allows 50 re-runs
        raise InvalidResponse(f"'run_attempt' is {attempt}")
    conclusion = optional(json, "conclusion", str) or None
    status = optional(json, "status", str) or ("completed" if conclusion else "queued")
    started_at = _time(json, "run_started_at") or created_at
    return Run(
        id=required(json, "id", int),
        repo_id=repo_id,
        workflow=_workflow(json, "workflow_id"),
        title=optional(json, "display_title", str),
        event=event,
        branch=optional(json, "head_branch", str),
        from_fork=from_fork,
        fork=optional(head, "full_name", str) if head and from_fork else None,
        head_sha=optional(json, "head_sha", str),
        actor=optional(optional(json, "actor", dict) or {}, "login", str),
        check_suite_id=optional(json, "check_suite_id", int),
        created_at=created_at,
        attempt=attempt,
        status=status,
        conclusion=conclusion if status == "completed" else None,
        started_at=started_at,
        updated_at=_time(json, "updated_at") or started_at,
    )


def parse_job(json: Any) -> Job:
    job_id = required(json, "id", int)
    steps = tuple(_step(step) for step in optional(json, "steps", list) or ())
    runner_name = optional(json, "runner_name", str) or None
    # GitHub fills in started_at even for a job that never left the queue.
    got_a_runner = runner_name or optional(json, "runner_id", int) or any(step.started_at for step in steps)
    # The two ids are equal today, but only check_run_url is promised.
    check_run = re.search(r"/check-runs/(\d{1,18})$", optional(json, "check_run_url", str) or "")
    return Job(
        id=job_id,
        check_run_id=int(check_run[1]) if check_run else job_id,
        attempt=optional(json, "run_attempt", int),
        name=required(json, "name", str),
        runner=_storable(",".join(sorted(map(str, optional(json, "labels", list) or ())))),
        runner_name=runner_name,
        conclusion=optional(json, "conclusion", str),
        created_at=_time(json, "created_at"),
        started_at=_time(json, "started_at") if got_a_runner else None,
        completed_at=_time(json, "completed_at"),
        steps=steps,
    )


def parse_annotation(json: Any) -> Annotation:
    return Annotation(
        level=optional(json, "annotation_level", str),
        path=optional(json, "path", str),
        start_line=optional(json, "start_line", int),
        end_line=optional(json, "end_line", int),
        start_column=optional(json, "start_column", int),
        end_column=optional(json, "end_column", int),
        title=optional(json, "title", str),
        message=optional(json, "message", str),
        raw_details=optional(json, "raw_details", str),
    )


def items(json: Any, key: str | None = None) -> list[Any]:
    """The rows of a page, which GitHub sends either bare or under a key."""
    return required(json, key, list) if key else required({"body": json}, "body", list)


def required(json: Any, key: str, kind: type[T]) -> T:
    value = optional(json, key, kind)
    if value is None:
        raise InvalidResponse(f"'{key}' is missing")
    return value


def optional(json: Any, key: str, kind: type[T]) -> T | None:
    if not isinstance(json, dict):
        raise InvalidResponse(f"an object with '{key}' was expected")
    value: Any = json.get(key)
    if value is None:
        return None
    if type(value) is not kind or (isinstance(value, int) and abs(value) >= 2**63):
        raise InvalidResponse(f"'{key}' is {repr(value)[:40]}")
    return cast(T, _storable(value) if isinstance(value, str) and not value.isascii() else value)


def _storable(text: str) -> str:
    """JSON can carry half of a surrogate pair, as when GitHub truncates a title; SQLite cannot."""
    return text.encode(errors="replace").decode()


def _time(json: Any, key: str) -> int | None:
    text = optional(json, key, str)
    if text is None:
        return None
    try:
        seconds = int(datetime.fromisoformat(text).timestamp())
    except (ValueError, OverflowError):
        raise InvalidResponse(f"'{key}' is {text[:40]!r}") from None
    return seconds if 0 < seconds < _LAST_SECOND else None  # the year 1 stands for "never"


def _workflow(json: Any, id_key: str) -> Workflow:
    path = (optional(json, "path", str) or "").partition("@")[0]
    _, folder, file = path.rpartition(".github/workflows/")  # a run's path may start with a repository
    return Workflow(required(json, id_key, int), optional(json, "name", str) or path, folder + file)


def _step(json: Any) -> Step:
    started_at = _time(json, "started_at")
    return Step(
        number=required(json, "number", int),
        name=required(json, "name", str),
        conclusion=optional(json, "conclusion", str),
        started_at=started_at,
        run_seconds=_seconds_between(started_at, _time(json, "completed_at")),
    )


def _seconds_between(start: int | None, end: int | None) -> int | None:
    return None if start is None or end is None else max(0, end - start)  # runners' clocks differ
