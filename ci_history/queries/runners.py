"""How jobs fared on each pool of runners."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ci_history.causes.vocabulary import Cause
from ci_history.queries.attempts import Attempt
from ci_history.queries.pools import pool_of
from ci_history.queries.selection import Selection


@dataclass(frozen=True)
class RunnerFailure:
    """A job that lost its runner, or never got one."""

    ended_at: int
    run_id: int
    attempt: int
    workflow_id: int
    cause: Cause
    job: str
    url: str
    job_id: int


def failures_by_runner(db: sqlite3.Connection, selection: Selection) -> dict[str, list[RunnerFailure]]:
    """The keys are pools. Each list is in order of ending."""
    query = f"""
        SELECT runner, strftime('%s', coalesce(ended_at, created_at)) + 0, run_id, attempt, workflow_id, cause, job,
            url, job_id
        FROM job_outcomes WHERE {selection.where} AND cause NOT NULL
        AND cause IN ('runner_lost', 'no_runner') AND runner != '' ORDER BY 2
    """
    failures = defaultdict(list)
    for runner, ended_at, run_id, attempt, workflow_id, cause, job, url, job_id in db.execute(query, selection.params):
        pool = pool_of(runner, run_id, attempt, job_id)
        failures[pool].append(RunnerFailure(ended_at, run_id, attempt, workflow_id, Cause(cause), job, url, job_id))
    return dict(failures)


def clean_end_times(db: sqlite3.Connection, pool: str, attempts: Iterable[Attempt]) -> Iterator[int]:
    """Yields the end of each of these attempts in which a job in that pool came to its own end.

    Each attempt costs a query, so the caller should take no more than it needs.
    """
    query = """
        SELECT runner, job_id FROM job_outcomes WHERE run_id = ? AND attempt = ?
        AND conclusion IN ('success', 'failure') AND cause IS NULL AND runner LIKE ?
    """
    look_alikes = pool.replace("*", "%")  # This spares most jobs the slower, exact test below.
    for attempt in attempts:
        jobs = db.execute(query, (attempt.run_id, attempt.number, look_alikes)).fetchall()
        if any(pool_of(labels, attempt.run_id, attempt.number, job_id) == pool for labels, job_id in jobs):
            yield attempt.ended_at or 0
