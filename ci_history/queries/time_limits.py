"""For each job that has timed out: how long it takes when it passes, against its limit."""

import json
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from statistics import median
from typing import NamedTuple

from ci_history.causes.vocabulary import Cause
from ci_history.queries.history import History
from ci_history.queries.selection import STEP_IS_TIMED, TIMED_OUT

ENOUGH_GREEN_RUNS = 10
TIGHT_MEDIAN, TIGHT_P95 = 0.7, 0.8  # of the limit
HANG_FACTOR = 2  # times the p95
_STEP_SAMPLE = 50  # the latest runs whose steps are compared


class Diagnosis(StrEnum):
    OUTGROWN = "outgrown"
    HANGS = "hangs"
    UNCLEAR = "unclear"
    TOO_FEW_GREEN_RUNS = "too_few_green_runs"


class Execution(NamedTuple):
    ended_at: int
    seconds: int
    job_id: int
    run_id: int


@dataclass(frozen=True)
class Overrun:
    step: str
    usual_seconds: float
    longest_green_seconds: int


@dataclass(frozen=True)
class TimeLimit:
    """For a step's own limit, the seconds are those of that step."""

    repo: str
    repo_url: str
    workflow_id: int
    workflow: str
    job: str
    runner: str
    cause: Cause
    step: str | None
    limit_seconds: int | None  # at the latest timeout
    timeouts: list[Execution]  # this and greens: in order of ending
    greens: list[Execution]

    @property
    def url(self) -> str:
        return f"{self.repo_url}/actions/runs/{self.timeouts[-1].run_id}/job/{self.timeouts[-1].job_id}"

    @property
    def stopped_after_seconds(self) -> int:
        return self.limit_seconds or self.timeouts[-1].seconds

    @cached_property
    def median_seconds(self) -> float | None:
        return median(self._durations) if self._durations else None

    @cached_property
    def p95_seconds(self) -> int | None:
        return self._durations[math.ceil(0.95 * len(self._durations)) - 1] if self._durations else None

    @property
    def diagnosis(self) -> Diagnosis:
        limit = self.stopped_after_seconds
        if self.median_seconds is None or self.p95_seconds is None:
            return Diagnosis.TOO_FEW_GREEN_RUNS
        if self.median_seconds > TIGHT_MEDIAN * limit or self.p95_seconds > TIGHT_P95 * limit:
            return Diagnosis.OUTGROWN
        return Diagnosis.HANGS if limit >= HANG_FACTOR * self.p95_seconds else Diagnosis.UNCLEAR

    @cached_property
    def _durations(self) -> list[int]:
        """Empty where there are too few to say anything."""
        return sorted(green.seconds for green in self.greens) if len(self.greens) >= ENOUGH_GREEN_RUNS else []


def time_limits(history: History) -> list[TimeLimit]:
    """Most timeouts first."""
    db, selection = history.db, history.selection
    execution = "coalesce(strftime('%s', ended_at), 0) + 0, coalesce(run_seconds, 0), job_id, run_id"
    timeouts: dict[tuple[int, str, str], list[Execution]] = defaultdict(list)
    latest = {}
    query = f"""
        SELECT workflow_id, job, cause, runner, limit_seconds, {execution}
        FROM job_outcomes WHERE {selection.where} AND cause NOT NULL AND {TIMED_OUT} ORDER BY ended_at
    """
    for workflow_id, job, cause, runner, limit, *row in db.execute(query, selection.params):
        timeouts[workflow_id, job, cause].append(Execution(*row))
        latest[workflow_id, job, cause] = runner, limit

    greens: dict[tuple[int, str], list[Execution]] = defaultdict(list)
    query = f"""
        SELECT workflow_id, job, {execution} FROM job_outcomes WHERE {selection.where} AND conclusion = 'success'
        AND workflow_id IN (SELECT value FROM json_each(:workflows)) AND job IN (SELECT value FROM json_each(:jobs))
    """
    wanted = {
        "workflows": json.dumps([key[0] for key in timeouts]),
        "jobs": json.dumps([key[1] for key in timeouts]),
    }
    for workflow_id, job, *row in db.execute(query, selection.params | wanted) if timeouts else ():
        greens[workflow_id, job].append(Execution(*row))

    limits = []
    for (workflow_id, job, cause), own in timeouts.items():
        runner, limit = latest[workflow_id, job, cause]
        step, passed = None, sorted(greens[workflow_id, job])
        if cause == Cause.STEP_TIMEOUT:
            step = _timed_out_step(history, own[-1], limit)
            in_step = {one.job_id: one for one in _of_step(history, own, step)}
            own, passed = [in_step.get(one.job_id, one) for one in own], _of_step(history, passed, step)
        repo = history.repo
        workflow = history.workflow(workflow_id)
        limits.append(
            TimeLimit(
                repo.name,
                repo.url,
                workflow_id,
                workflow,
                job,
                runner,
                Cause(cause),
                step,
                limit,
                own,
                passed,
            )
        )
    return sorted(limits, key=lambda one: (-len(one.timeouts), one.workflow, one.job))


def hung_step(history: History, limit: TimeLimit) -> Overrun | None:
    """The step that most often accounts for over half of the time by which the job overran."""
    usual: dict[str, list[int]] = defaultdict(list)
    for _, step, conclusion, seconds in _steps(history, limit.greens[-_STEP_SAMPLE:]):
        if conclusion == "success":
            usual[step].append(seconds)
    medians = {step: median(seconds) for step, seconds in usual.items()}
    sample = limit.timeouts[-_STEP_SAMPLE:]
    excess = {timeout.job_id: timeout.seconds - (limit.median_seconds or 0) for timeout in sample}
    culprits = Counter(
        step
        for job_id, step, _, seconds in _steps(history, sample)
        if step in medians and seconds - medians[step] > excess[job_id] / 2
    )
    return next((Overrun(step, medians[step], max(usual[step])) for step, _ in culprits.most_common(1)), None)


def _steps(history: History, jobs: list[Execution]) -> list[tuple[int, str, str | None, int]]:
    """A step that GitHub never marked as ended ran until its job did."""
    ends = {job.job_id: job.ended_at for job in jobs}
    query = f"""
        SELECT job_id, step, conclusion, run_seconds, strftime('%s', started_at) + 0 FROM step_outcomes
        WHERE job_id IN (SELECT value FROM json_each(?)) AND {STEP_IS_TIMED}
    """
    return [
        (job_id, step, conclusion, ends[job_id] - started_at if seconds is None else seconds)
        for job_id, step, conclusion, seconds, started_at in history.db.execute(query, (json.dumps(list(ends)),))
    ]


def _timed_out_step(history: History, timeout: Execution, limit: int | None) -> str | None:
    long_enough = [
        step
        for _, step, conclusion, seconds in _steps(history, [timeout])
        if conclusion in ("failure", "cancelled", None) and seconds >= (limit or 0)
    ]
    return long_enough[0] if len(long_enough) == 1 else None


def _of_step(history: History, jobs: list[Execution], name: str | None) -> list[Execution]:
    steps = _steps(history, jobs) if name else []
    seconds = {job_id: took for job_id, step, conclusion, took in steps if step == name and conclusion != "skipped"}
    return [job._replace(seconds=seconds[job.job_id]) for job in jobs if job.job_id in seconds]
