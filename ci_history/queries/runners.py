"""How jobs fared on each pool of runners."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ci_history.causes.vocabulary import Cause
from ci_history.queries.attempts import Attempt
from ci_history.queries.pools import pool_of
from ci_history.queries.selection import Selection

_BATCH = 200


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


def clean_end_times(db: sqlite3.Connection, pool: str, attempts: Sequence[Attempt]) -> Iterator[int]:
    """Yields the end of each of these attempts in which a job in that pool came to its own end.

    They are read a batch at a time, so the caller should take no more than it needs.
    """
    query = """
        SELECT runner, run_id, attempt, job_id FROM job_outcomes WHERE run_id IN (SELECT value FROM json_each(?))
        AND runner LIKE ? AND conclusion IN ('success', 'failure') AND cause IS NULL
    """
    look_alikes = pool.replace("*", "%")  # This spares most jobs the slower, exact test below.
    for start in range(0, len(attempts), _BATCH):
        batch = attempts[start : start + _BATCH]
        jobs = db.execute(query, (json.dumps([attempt.run_id for attempt in batch]), look_alikes))
        clean = {
            (run_id, number)
            for labels, run_id, number, job_id in jobs
            if labels == pool or pool_of(labels, run_id, number, job_id) == pool
        }
        yield from (attempt.ended_at or 0 for attempt in batch if attempt.key in clean)
