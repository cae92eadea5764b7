"""Reads attempts as plain values."""

import sqlite3
from collections.abc import Mapping
from operator import attrgetter

from ci_history.causes.model import Attempt


def load(db: sqlite3.Connection, where: str, params: Mapping[str, object]) -> list[Attempt]:
    """Gives them in order of starting. `where` is a condition on the tables attempts and runs."""
    query = f"""
        SELECT run_id, attempts.number, runs.workflow_id, event, runs.branch,
            CASE WHEN from_fork THEN fork ELSE repositories.name END, head_sha,
            runs.created_at, started_at, ended_at, status, conclusion, cause, concurrency_group, replaced_by,
            replacement, stopped_at, first_job_at, run_seconds, jobs,
            CASE WHEN run_seconds IS NULL THEN (
                SELECT sum(run_seconds) FROM jobs
                WHERE jobs.run_id = attempts.run_id AND attempt = attempts.number AND is_preview
            ) END,
            title, actor, pull_request, committed_at
        FROM attempts CROSS JOIN runs ON runs.id = run_id CROSS JOIN repositories ON repositories.id = runs.repo_id
        WHERE {where} AND status NOT IN ('not_fetched', 'gone')
    """
    return sorted(map(Attempt._make, db.execute(query, params)), key=attrgetter("started_at", "run_id"))


def around(db: sqlite3.Connection, repo_id: int, started_from: int, created_before: int) -> list[Attempt]:
    where = "attempts.repo_id = :repo_id AND started_at >= :first AND attempts.created_at < :end"
    return load(db, where, {"repo_id": repo_id, "first": started_from, "end": created_before})
