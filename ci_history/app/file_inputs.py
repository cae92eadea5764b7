"""Reads what the rules need of the workflow files, and as little else as will do: a report waits for this."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from ci_history.analysis import headroom, sizing
from ci_history.analysis.files import Files, NearJob, needs_of
from ci_history.analysis.history import History
from ci_history.analysis.time_limits import TimeLimit
from ci_history.queries import job_runs, job_times, workflow_files
from ci_history.queries.attempts import Attempt
from ci_history.queries.job_runs import Green
from ci_history.queries.selection import Selection
from ci_history.queries.workflow_files import JobKey
from ci_history.times import MINUTE
from ci_history.workflows.model import Trace, Unreadable, WorkflowFile


class _ParsedFiles(Mapping[str, WorkflowFile]):
    """Parses a file when it is first asked for. One that cannot be read is not there."""

    def __init__(self, db: sqlite3.Connection, repo_id: int) -> None:
        self._db, self._repo_id = db, repo_id
        self._parsed: dict[str, WorkflowFile] = {}

    @cached_property
    def _contents(self) -> dict[str, bytes]:
        return workflow_files.contents(self._db, self._repo_id)

    def __getitem__(self, path: str) -> WorkflowFile:
        if path not in self._parsed:
            content = self._contents[path]
            from ci_history.workflows.parse import parse_workflow

            try:
                self._parsed[path] = parse_workflow(content)
            except Unreadable:
                raise KeyError(path) from None
        return self._parsed[path]

    def __iter__(self) -> Iterator[str]:
        return (path for path in self._contents if path in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def read_files(db: sqlite3.Connection, history: History) -> Files:
    repo = history.repo
    return Files(workflow_files.traces(db, repo.id), _ParsedFiles(db, repo.id), workflow_files.missing_files(db, repo))


def with_file(db: sqlite3.Connection, selection: Selection, files: Files, limit: TimeLimit) -> TimeLimit:
    """Adds where the job is defined, and what the others that share its limits take."""
    key = limit.workflow_id, limit.job
    limit = replace(limit, trace=files.traces.get(key))
    if limit.trace is None or not limit.has_finding:
        return limit
    others = _greens_of_others(db, selection, files, key)
    job = files.job(limit.trace) if limit.hung_step else None
    limit = replace(limit, needs=needs_of(others))
    if job is None or limit.hung_step is None:
        return limit
    from ci_history.workflows.steps import find_step

    step = find_step(job, limit.hung_step.name)
    if step is None:
        return limit
    steps = job_times.steps_of(db, [green.execution for greens in others for green in greens])
    # A step's name can differ from one leg to the next.
    names = {name for name in {timed.step for timed in steps} if find_step(job, name) == step}
    longest = max([limit.hung_step.longest_green_seconds, *(timed.seconds for timed in steps if timed.step in names)])
    return replace(limit, step_in_file=step, hung_step=replace(limit.hung_step, longest_green_seconds=longest))


def near_jobs(db: sqlite3.Connection, selection: Selection, history: History, files: Files) -> list[NearJob]:
    by_workflow: dict[int, dict[str, Trace]] = defaultdict(dict)
    for (workflow_id, name), trace in files.traces.items():
        by_workflow[workflow_id][name] = trace
    suspects = [
        (workflow_id, name)
        for workflow_id, traces in by_workflow.items()
        for name in _with_a_near_run(db, history.by_workflow.get(workflow_id, []), traces)
    ]
    latest = job_runs.some_greens(db, selection, suspects, headroom.RUNS_TO_READ)
    rooms = {
        key: room
        for key, greens in latest.items()
        if (room := headroom.headroom(files.traces[key], greens, history.repo.default_branch)) and room.is_near
    }
    earliest = job_runs.some_greens(db, selection, rooms, headroom.LATEST_RUNS, earliest=True)
    near = []
    for key, room in rooms.items():
        trace = files.traces[key]
        # A leg that is slower than this one is near the limit too.
        needs = needs_of(other.greens for leg, other in rooms.items() if files.traces[leg] == trace)
        near.append(NearJob(*key, trace, room, headroom.growth(sorted({*earliest[key], *room.greens})), needs))
    return near


def _greens_of_others(db: sqlite3.Connection, selection: Selection, files: Files, key: JobKey) -> list[list[Green]]:
    """A new limit also has to serve the runs that the filters leave out, and so then the job's own count too."""
    others = [other for other in files.sharing_limit(files.traces[key]) if other != key or selection.filters]
    return list(job_runs.some_greens(db, replace(selection, filters={}), others, headroom.RUNS_TO_READ).values())


def _with_a_near_run(db: sqlite3.Connection, attempts: list[Attempt], traces: dict[str, Trace]) -> set[str]:
    """Goes back through a workflow's attempts until each job has shown a near run, or enough that are not."""
    # The runner is not known yet, and may be the one with the lowest cap.
    floors = {name: _near_seconds(trace, sizing.SLIM_MINUTES) for name, trace in traces.items()}
    open_jobs = {name: floor for name, floor in floors.items() if floor}
    found: set[str] = set()
    seen: Counter[str] = Counter()
    size, total = headroom.LATEST_RUNS, len(attempts)
    while open_jobs and _has_one_longer(attempts, min(open_jobs.values())):
        for tally in job_runs.tally_greens(db, attempts[-size:], open_jobs):
            seen[tally.job] += tally.runs
            cap = sizing.runner_cap(tally.runner, tally.longest_seconds)
            if tally.longest_seconds > _near_seconds(traces[tally.job], cap):
                found.add(tally.job)
            if tally.job in found or seen[tally.job] >= headroom.LATEST_RUNS:
                open_jobs.pop(tally.job, None)
        attempts = attempts[:-size]
        # Most jobs lack only a few runs by now. One that is seldom run must not cost a query for each few.
        size = max(headroom.LATEST_RUNS // 2, (total - len(attempts)) // 2)
    return found


def _near_seconds(trace: Trace, cap: int | None) -> float:
    return headroom.NEAR_SHARE * (sizing.effective_minutes(trace, cap) or 0) * MINUTE


def _has_one_longer(attempts: list[Attempt], seconds: float) -> bool:
    """No job outlasts the sum of its attempt's jobs, which is unknown while the attempt is unfinished."""
    return any(attempt.run_seconds is None or attempt.run_seconds > seconds for attempt in attempts)
