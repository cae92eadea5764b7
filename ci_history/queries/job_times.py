"""How long jobs and their steps ran."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ci_history.causes.vocabulary import Cause
from ci_history.queries.attempts import Attempt
from ci_history.queries.selection import STEP_IS_TIMED, TIMED_OUT, Selection

_EXECUTION = "coalesce(strftime('%s', ended_at), 0) + 0, coalesce(run_seconds, 0), job_id, run_id"


class Execution(NamedTuple):
    """One run of a job. These sort in order of ending."""

    ended_at: int
    seconds: int
    job_id: int
    run_id: int


class StepTime(NamedTuple):
    job_id: int
    step: str
    conclusion: str | None
    seconds: int


@dataclass(frozen=True)
class TimedOutJob:
    """A job's timeouts at one limit, its own or a step's. The runner is that of the latest."""

    workflow_id: int
    name: str
    cause: Cause
    runner: str
    limit_seconds: int | None
    timeouts: list[Execution]  # Both lists are in order of ending.
    greens: list[Execution]


def timed_out_jobs(db: sqlite3.Connection, selection: Selection) -> list[TimedOutJob]:
    query = f"""
        SELECT workflow_id, job, cause, coalesce(runner, ''), limit_seconds, {_EXECUTION}
        FROM job_outcomes WHERE {selection.where} AND cause NOT NULL AND {TIMED_OUT} ORDER BY ended_at
    """
    timeouts: dict[tuple[int, str, str, int | None], list[Execution]] = defaultdict(list)
    latest_runner = {}
    for workflow_id, job, cause, runner, limit_seconds, *execution in db.execute(query, selection.params):
        key = workflow_id, job, cause, limit_seconds
        timeouts[key].append(Execution(*execution))
        latest_runner[key] = runner
    if not timeouts:
        return []

    workflow_ids = [workflow_id for workflow_id, *_ in timeouts]
    greens = _green_executions(db, selection, workflow_ids, [job for _, job, *_ in timeouts])
    return [
        TimedOutJob(
            workflow_id=workflow_id,
            name=job,
            cause=Cause(cause),
            runner=latest_runner[workflow_id, job, cause, limit_seconds],
            limit_seconds=limit_seconds,
            timeouts=sorted(executions),
            greens=sorted(greens[workflow_id, job]),
        )
        for (workflow_id, job, cause, limit_seconds), executions in timeouts.items()
    ]


def seconds_in_ended_steps(db: sqlite3.Connection, executions: Iterable[Execution]) -> dict[int, int]:
    """For each of these jobs whose steps had all come to their own end, adds up the time that they took."""
    query = """
        SELECT job_id, total(run_seconds) FROM step_outcomes WHERE job_id IN (SELECT value FROM json_each(?))
        GROUP BY job_id HAVING min(
            conclusion IS 'skipped' OR (coalesce(conclusion, '') IN ('success', 'failure') AND run_seconds NOT NULL)
        ) AND max(conclusion IS 'success')
    """
    job_ids = json.dumps([execution.job_id for execution in executions])
    return {job_id: int(seconds) for job_id, seconds in db.execute(query, (job_ids,))}


def steps_of(db: sqlite3.Connection, executions: Iterable[Execution]) -> list[StepTime]:
    """A step that GitHub never marked as ended is taken to have run until its job did."""
    job_ends = {execution.job_id: execution.ended_at for execution in executions}
    query = f"""
        SELECT job_id, step, conclusion, run_seconds, strftime('%s', started_at) + 0 FROM step_outcomes
        WHERE job_id IN (SELECT value FROM json_each(?)) AND {STEP_IS_TIMED}
    """
    return [
        StepTime(job_id, step, conclusion, job_ends[job_id] - started_at if seconds is None else seconds)
        for job_id, step, conclusion, seconds, started_at in db.execute(query, (json.dumps(list(job_ends)),))
    ]


def seconds_run_after(db: sqlite3.Connection, moments: Mapping[Attempt, int]) -> Counter[Attempt]:
    """Adds up the time for which each attempt's jobs ran after the moment given for it."""
    attempts = {(attempt.run_id, attempt.number): attempt for attempt in moments}
    run_ids = json.dumps([attempt.run_id for attempt in moments])
    query = """
        SELECT run_id, attempt, strftime('%s', ended_at) + 0, run_seconds FROM job_outcomes
        WHERE run_id IN (SELECT value FROM json_each(?)) AND run_seconds > 0
    """
    seconds: Counter[Attempt] = Counter()
    for run_id, number, ended_at, run_seconds in db.execute(query, (run_ids,)):
        if attempt := attempts.get((run_id, number)):
            seconds[attempt] += min(run_seconds, max(0, ended_at - moments[attempt]))
    return seconds


def _green_executions(
    db: sqlite3.Connection, selection: Selection, workflow_ids: list[int], jobs: list[str]
) -> defaultdict[tuple[int, str], list[Execution]]:
    query = f"""
        SELECT workflow_id, job, {_EXECUTION} FROM job_outcomes WHERE {selection.where} AND conclusion = 'success'
        AND workflow_id IN (SELECT value FROM json_each(:workflows)) AND job IN (SELECT value FROM json_each(:jobs))
    """
    wanted = {"workflows": json.dumps(workflow_ids), "jobs": json.dumps(jobs)}
    greens = defaultdict(list)
    for workflow_id, job, *execution in db.execute(query, selection.params | wanted):
        greens[workflow_id, job].append(Execution(*execution))
    return greens
