"""Picks from the backlog the job lists that the findings need, so that a small budget brings every finding."""

import sqlite3

from ci_history.causes.model import AttemptKey

TIMEOUTS_A_JOB = 3
GREENS_A_WORKFLOW = 10

_LACKS_JOB_LIST = "missing IN ('previewed_jobs', 'green_jobs')"
_IN_PERIOD = "attempts.repo_id = :repo_id AND attempts.created_at >= :since"
# GraphQL has told these causes, but a hang needs its steps, and runner trouble its labels.
_TROUBLE = f"""
    SELECT run_id, attempt, attempts.workflow_id, jobs.cause GLOB '*timeout', missing IS 'previewed_jobs',
        dense_rank() OVER (
            PARTITION BY coalesce(path || ' ' || job_key, name_id), jobs.cause ORDER BY attempts.created_at DESC
        )
    FROM attempts CROSS JOIN jobs USING (run_id) JOIN job_names ON job_names.id = name_id
    WHERE {_IN_PERIOD} AND attempts.cause NOT NULL AND attempt = number
    AND jobs.cause IN ('job_timeout', 'step_timeout', 'no_runner', 'runner_lost', 'platform')
"""
_LATEST_GREENS = f"""
    SELECT run_id, number, {_LACKS_JOB_LIST} FROM attempts INDEXED BY attempts_by_workflow
    WHERE workflow_id = :workflow_id AND {_IN_PERIOD} AND conclusion = 'success'
    ORDER BY started_at DESC LIMIT {GREENS_A_WORKFLOW}
"""


def wanted_first(db: sqlite3.Connection, repo_id: int, since: int) -> list[AttemptKey]:
    """Goes broad before deep. What is in trouble comes first, and then what may be close to its limit."""
    params = {"repo_id": repo_id, "since": since}
    query = f"SELECT DISTINCT workflow_id FROM attempts WHERE {_IN_PERIOD} AND {_LACKS_JOB_LIST}"
    workflow_ids = [workflow_id for (workflow_id,) in db.execute(query, params)]
    ranked, timing_out = [], set()
    trouble = db.execute(_TROUBLE, params) if workflow_ids else ()
    for run_id, number, workflow_id, is_timeout, is_pending, rank in trouble:
        if is_timeout:
            timing_out.add(workflow_id)
        if is_pending:
            tier = 2 if is_timeout and rank > TIMEOUTS_A_JOB else 0
            ranked.append((tier, rank, run_id, number))
    for workflow_id in workflow_ids:
        greens = db.execute(_LATEST_GREENS, params | {"workflow_id": workflow_id})
        tier = 0 if workflow_id in timing_out else 1
        ranked += [(tier, rank, run_id, number) for rank, (run_id, number, lacks) in enumerate(greens, 1) if lacks]
    return list(dict.fromkeys((run_id, number) for _, _, run_id, number in sorted(ranked)))
