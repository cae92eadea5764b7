"""The runs of jobs, and their steps. Every judgement of a job's time reads them here."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import repeat
from typing import NamedTuple, Protocol

from ci_history.causes.model import AttemptKey
from ci_history.causes.vocabulary import TIMEOUTS
from ci_history.queries.selection import STEP_IS_TIMED

JobKey = tuple[int, str]  # This is a workflow's id, and a job's name as the API gives it.

# This is the condition of the index jobs_by_name. It leaves out test reporters' checks, which never get a runner.
_RAN = "name_id = :name_id AND NOT is_copy AND jobs.started_at IS NOT NULL AND run_seconds IS NOT NULL"
_STOPPED = "conclusion IN ('cancelled', 'failure', 'timed_out')"


class Execution(NamedTuple):
    """One run of a job. These sort in order of starting."""

    started_at: int
    seconds: int
    job_id: int
    run_id: int
    attempt: int
    workflow_id: int
    job: str
    conclusion: str | None
    cause: str | None
    limit_seconds: int | None
    runner: str | None  # It is None until the job list is fetched, and so are the steps.
    event: str
    branch: str | None
    is_fork: bool
    head_sha: str | None
    created_at: int  # This is the run's.

    @property
    def ended_at(self) -> int:
        return self.started_at + self.seconds

    @property
    def key(self) -> JobKey:
        return self.workflow_id, self.job

    @property
    def passed(self) -> bool:
        return self.conclusion == "success"

    @property
    def timed_out(self) -> bool:
        return self.cause in TIMEOUTS


class TimedStep(NamedTuple):
    name: str
    conclusion: str | None
    seconds: int


class Steps(Protocol):
    """Steps are many, so they are read only for the runs that a judgement turns out to need."""

    def of(self, runs: Sequence[Execution]) -> list[Sequence[TimedStep]]: ...

    def named(self, runs: Sequence[Execution], names: Collection[str]) -> list[tuple[Execution, TimedStep]]: ...


class UnfetchedAttempt(NamedTuple):
    """An attempt whose job list is still to come, so that any job of its workflow may have passed in it."""

    run_id: int
    started_at: int
    is_green: bool
    branch: str | None  # A fork's is None.


class TimedJob(NamedTuple):
    name: str
    created_at: int | None
    started_at: int | None
    ended_at: int | None
    conclusion: str | None
    cause: str | None


def name_ids(db: sqlite3.Connection, repo_id: int) -> dict[JobKey, int]:
    query = "SELECT workflow_id, name, id FROM job_names WHERE repo_id = ?"
    return {(workflow_id, name): name_id for workflow_id, name, name_id in db.execute(query, (repo_id,))}


def latest_greens(db: sqlite3.Connection, name_id: int, until: int, most: int) -> list[Execution]:
    return _load(db, "conclusion = 'success' ORDER BY completed_at DESC LIMIT :most", name_id, until, most=most)


def ended_since(db: sqlite3.Connection, name_id: int, since: int, until: int) -> list[Execution]:
    return _load(db, f"(conclusion = 'success' OR {_STOPPED}) AND completed_at >= :since", name_id, until, since=since)


def longest_stop(db: sqlite3.Connection, name_id: int, since: int) -> int:
    """Gives the seconds of the longest run that did not pass, or 0. The index alone answers this."""
    query = f"SELECT max(run_seconds) FROM jobs WHERE {_RAN} AND {_STOPPED} AND completed_at >= :since"
    return db.execute(query, {"name_id": name_id, "since": since}).fetchone()[0] or 0


def timed_out_name_ids(db: sqlite3.Connection, repo_id: int, since: int) -> set[int]:
    query = """
        SELECT name_id FROM runs CROSS JOIN jobs INDEXED BY jobs_with_cause ON run_id = runs.id
        WHERE repo_id = ? AND datetime(runs.created_at, 'unixepoch') >= datetime(?, 'unixepoch')
        AND cause NOT NULL AND cause IN ('job_timeout', 'step_timeout')
    """
    return {name_id for (name_id,) in db.execute(query, (repo_id, since))}


def _load(db: sqlite3.Connection, condition: str, name_id: int, until: int, **params: int) -> list[Execution]:
    query = f"""
        SELECT started_at, run_seconds, jobs.id, run_id, attempt, workflow_id, name, conclusion, cause, limit_seconds,
            CASE WHEN NOT is_preview THEN runner END, event, branch, from_fork, head_sha, runs.created_at
        FROM jobs INDEXED BY jobs_by_name CROSS JOIN runs ON runs.id = run_id
        WHERE {_RAN} AND runs.created_at < :until AND {condition}
    """
    rows = db.execute(query, {"name_id": name_id, "until": until, **params})
    return list(map(tuple.__new__, repeat(Execution), rows))  # This is Execution._make, with no call into Python.


def unfetched_attempts(db: sqlite3.Connection, repo_id: int, until: int) -> dict[int, list[UnfetchedAttempt]]:
    """Gives them by workflow id. GraphQL's preview of an attempt has only the jobs that did not pass."""
    query = """
        SELECT runs.workflow_id, run_id, coalesce(started_at, runs.created_at), conclusion IS 'success',
            CASE WHEN NOT from_fork THEN runs.branch END
        FROM attempts INDEXED BY attempts_missing_evidence CROSS JOIN runs ON runs.id = run_id
        WHERE attempts.repo_id = ? AND missing IS NOT NULL AND attempts.created_at < ? AND jobs = 'pending'
    """
    found = defaultdict(list)
    for workflow_id, run_id, started_at, is_green, branch in db.execute(query, (repo_id, until)):
        found[workflow_id].append(UnfetchedAttempt(run_id, started_at, bool(is_green), branch))
    return dict(found)


def jobs_of(db: sqlite3.Connection, run_ids: Iterable[int]) -> Mapping[AttemptKey, list[TimedJob]]:
    query = """
        SELECT run_id, attempt, name, created_at, started_at, completed_at, conclusion, cause FROM jobs
        WHERE run_id IN (SELECT value FROM json_each(?)) AND NOT is_copy
        AND (runner != '' OR started_at NOT NULL OR conclusion = 'cancelled')
    """
    jobs = defaultdict(list)
    for run_id, attempt, *job in db.execute(query, (json.dumps(list(run_ids)),)):
        jobs[run_id, attempt].append(TimedJob(*job))
    return dict(jobs)


class StoredSteps:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._known: dict[int, list[TimedStep]] = {}

    def of(self, runs: Sequence[Execution]) -> list[Sequence[TimedStep]]:
        if new := [run for run in runs if run.job_id not in self._known]:
            self._known |= {run.job_id: [] for run in new}
            for run, step in self._read(new, "TRUE"):
                self._known[run.job_id].append(step)
        return [self._known[run.job_id] for run in runs]

    def named(self, runs: Sequence[Execution], names: Collection[str]) -> list[tuple[Execution, TimedStep]]:
        query = "SELECT id FROM step_names WHERE name IN (SELECT value FROM json_each(?))"
        name_ids = [str(name_id) for (name_id,) in self._db.execute(query, (json.dumps(list(names)),))]
        return self._read(runs, f"name_id IN ({', '.join(name_ids)})")  # A subquery would be searched for every step.

    def _read(self, runs: Sequence[Execution], condition: str) -> list[tuple[Execution, TimedStep]]:
        """A step that GitHub never marked as ended is taken to have run until its job did."""
        by_id = {run.job_id: run for run in runs}
        query = f"""
            SELECT job_id, name, conclusion, run_seconds, started_at FROM steps CROSS JOIN step_names ON id = name_id
            WHERE job_id IN (SELECT value FROM json_each(:ids)) AND {condition} AND conclusion IS NOT 'skipped'
            AND {STEP_IS_TIMED} ORDER BY job_id, number
        """
        rows = self._db.execute(query, {"ids": json.dumps(list(by_id))})
        return [
            (by_id[job_id], TimedStep(name, conclusion, by_id[job_id].ended_at - began if seconds is None else seconds))
            for job_id, name, conclusion, seconds, began in rows
        ]
