"""What a list of stopped attempts tells beyond their own rows: the jobs at fault, and the runs that came after."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from ci_history.queries.attempts import AttemptKey


class StoppedJob(NamedTuple):
    id: int
    name: str
    cause: str
    limit_seconds: int | None


class RunOutcome(NamedTuple):
    workflow: str
    head_sha: str | None
    final_conclusion: str | None
    url: str


def jobs_at_fault(db: sqlite3.Connection, run_ids: Collection[int]) -> dict[AttemptKey, list[StoppedJob]]:
    """Leaves out the jobs that were only cancelled along with their run or matrix. The first to end comes first."""
    query = """
        SELECT run_id, attempt, job_id, job, cause, limit_seconds FROM job_outcomes
        WHERE run_id IN (SELECT value FROM json_each(?))
        AND cause NOT NULL AND cause NOT IN ('concurrency', 'manual', 'fail_fast', 'unknown', 'unread')
        ORDER BY ended_at, job_id
    """
    jobs = defaultdict(list)
    for run_id, attempt, *job in db.execute(query, (json.dumps(list(run_ids)),)):
        jobs[run_id, attempt].append(StoppedJob(*job))
    return dict(jobs)


def run_outcomes(db: sqlite3.Connection, run_ids: Collection[int]) -> dict[int, RunOutcome]:
    query = """
        SELECT run_id, workflow, head_sha, final_conclusion, url FROM run_outcomes
        WHERE run_id IN (SELECT value FROM json_each(?))
    """
    return {run_id: RunOutcome(*rest) for run_id, *rest in db.execute(query, (json.dumps(list(run_ids)),))}
