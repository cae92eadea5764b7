"""How jobs fared on each pool of runners."""

import sqlite3
from collections import defaultdict
from typing import NamedTuple

from ci_history.causes.vocabulary import Cause
from ci_history.queries.pools import pool_of
from ci_history.queries.selection import Selection
from ci_history.times import HOUR

_SERVED_LATELY_SECONDS = HOUR


class RunnerFailure(NamedTuple):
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
    siblings_seconds: int = 0  # None of the other jobs of its attempt waited longer than this for their runners.


def failures(db: sqlite3.Connection, selection: Selection, long_wait_seconds: int | None = None) -> list[RunnerFailure]:
    """With `long_wait_seconds`, it also finds the jobs that waited so long, and were cancelled with no runner."""
    query = f"""
        SELECT runner, strftime('%s', coalesce(ended_at, created_at)) + 0, run_id, attempt, workflow_id, cause, job,
            job_id, strftime('%s', ended_at) - strftime('%s', queued_at) AS waited,
            (SELECT max(started_at - created_at) FROM jobs WHERE run_id = own.run_id AND attempt = own.attempt)
        FROM job_outcomes AS own WHERE {selection.where} AND cause NOT NULL AND (
            cause IN ('runner_lost', 'no_runner')
            OR (run_seconds = 0 AND conclusion = 'cancelled' AND started_at IS NULL AND waited >= :long_wait)
        ) AND runner != ''
    """
    found = []
    rows = db.execute(query, selection.params | {"long_wait": long_wait_seconds})
    for runner, ended_at, run_id, attempt, workflow_id, cause, job, job_id, waited, siblings in rows:
        pool = pool_of(runner, run_id, attempt, job_id)
        failure = RunnerFailure(ended_at, run_id, attempt, workflow_id, Cause(cause), job, job_id, pool)
        if cause not in (Cause.RUNNER_LOST, Cause.NO_RUNNER):
            failure = failure._replace(cause=Cause.NO_RUNNER, waited_seconds=waited, siblings_seconds=siblings or 0)
        found.append(failure)
    return found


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
    is_alike = "runner LIKE :look_alikes" if "*" in pool else "runner = :look_alikes"  # The second is quicker.
    query = f"""
        SELECT runner, run_id, attempt, jobs.id, completed_at FROM runs CROSS JOIN jobs ON run_id = runs.id
        WHERE repo_id = (SELECT id FROM repositories WHERE name = :repo)
        AND datetime(runs.created_at, 'unixepoch') >= :since AND datetime(runs.created_at, 'unixepoch') < :until
        AND {is_alike} AND conclusion IN ('success', 'failure') AND cause IS NULL AND NOT is_copy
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
