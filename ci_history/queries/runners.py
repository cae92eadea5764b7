"""How jobs fared on each pool of runners."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass

from ci_history.causes.vocabulary import Cause
from ci_history.queries.pools import pool_of
from ci_history.queries.selection import Selection
from ci_history.times import HOUR

_SERVED_LATELY_SECONDS = HOUR


@dataclass(frozen=True)
class RunnerFailure:
    """A job that lost its runner, or never got one."""

    ended_at: int
    run_id: int
    attempt: int
    workflow_id: int
    cause: Cause
    job: str
    job_id: int
    pool: str
    waited_seconds: int = 0  # This is set where it waited in vain until someone or something else cancelled it.


@dataclass(frozen=True)
class Wait:
    failure: RunnerFailure
    siblings_seconds: int  # None of the other jobs of its attempt waited longer than this for their runners.

    @property
    def seconds(self) -> int:
        return self.failure.waited_seconds


def failures(db: sqlite3.Connection, selection: Selection) -> list[RunnerFailure]:
    query = f"""
        SELECT runner, strftime('%s', coalesce(ended_at, created_at)) + 0,
            run_id, attempt, workflow_id, cause, job, job_id
        FROM job_outcomes WHERE {selection.where} AND cause NOT NULL
        AND cause IN ('runner_lost', 'no_runner') AND runner != ''
    """
    return [
        RunnerFailure(
            ended_at, run_id, attempt, workflow_id, Cause(cause), job, job_id, pool_of(runner, run_id, attempt, job_id)
        )
        for runner, ended_at, run_id, attempt, workflow_id, cause, job, job_id in db.execute(query, selection.params)
    ]


def cancelled_waits(db: sqlite3.Connection, selection: Selection, at_least_seconds: int) -> list[Wait]:
    """Finds the jobs that were cancelled before any runner took them."""
    query = f"""
        SELECT runner, strftime('%s', ended_at) + 0, run_id, attempt, workflow_id, job, job_id,
            strftime('%s', ended_at) - strftime('%s', queued_at) AS waited,
            (SELECT max(started_at - created_at) FROM jobs WHERE run_id = own.run_id AND attempt = own.attempt)
        FROM job_outcomes AS own WHERE {selection.where} AND cause NOT NULL AND run_seconds = 0 AND cause != 'no_runner'
        AND conclusion = 'cancelled' AND started_at IS NULL AND runner != '' AND waited >= :at_least
    """
    waits = []
    for runner, ended_at, run_id, attempt, workflow_id, job, job_id, waited, siblings in db.execute(
        query, selection.params | {"at_least": at_least_seconds}
    ):
        pool = pool_of(runner, run_id, attempt, job_id)
        failure = RunnerFailure(ended_at, run_id, attempt, workflow_id, Cause.NO_RUNNER, job, job_id, pool, waited)
        waits.append(Wait(failure, siblings or 0))
    return waits


def may_have_been_served(db: sqlite3.Connection, repo_id: int, waited: RunnerFailure) -> bool:
    """Whether a runner of that pool was at work during the wait, or may have been in jobs that are not fetched."""
    query = """
        SELECT runner, jobs.run_id, attempt, jobs.id FROM attempts INDEXED BY attempts_by_start
        LEFT JOIN jobs ON jobs.run_id = attempts.run_id AND attempt = number
        WHERE repo_id = :repo_id AND attempts.started_at BETWEEN :first - 86400 AND :last
        AND (
            (runner LIKE :look_alikes AND jobs.started_at <= :last AND completed_at >= :first)
            OR (attempts.jobs = 'pending' AND attempts.conclusion = 'success' AND updated_at >= :first)
        )
    """
    first = waited.ended_at - waited.waited_seconds - _SERVED_LATELY_SECONDS
    params = {"repo_id": repo_id, "first": first, "last": waited.ended_at, "look_alikes": _look_alikes(waited.pool)}
    return any(labels is None or pool_of(labels, *ids) == waited.pool for labels, *ids in db.execute(query, params))


def clean_end_times(db: sqlite3.Connection, selection: Selection, pool: str) -> dict[tuple[int, int], int]:
    """Gives the end of each attempt in which a job in that pool came to its own end. The filters do not apply."""
    query = """
        SELECT runner, run_id, attempt, jobs.id, completed_at FROM runs CROSS JOIN jobs ON run_id = runs.id
        WHERE repo_id = (SELECT id FROM repositories WHERE name = :repo)
        AND datetime(runs.created_at, 'unixepoch') >= :since AND datetime(runs.created_at, 'unixepoch') < :until
        AND runner LIKE :look_alikes AND conclusion IN ('success', 'failure') AND cause IS NULL AND NOT is_copy
    """
    ends: dict[tuple[int, int], int] = defaultdict(int)
    params = selection.params | {"repo": selection.repos[0], "look_alikes": _look_alikes(pool)}
    for labels, run_id, attempt, job_id, ended_at in db.execute(query, params):
        if labels == pool or pool_of(labels, run_id, attempt, job_id) == pool:
            ends[run_id, attempt] = max(ends[run_id, attempt], ended_at or 0)
    return ends


def _look_alikes(pool: str) -> str:
    """This pattern spares most jobs the slower, exact test."""
    return pool.replace("*", "%")
