"""Counts the backlog, and samples what was fetched so far, to estimate the work left and to judge GraphQL."""

import sqlite3
from typing import NamedTuple

SAMPLE = 500
_STOPPED = "('cancelled', 'failure', 'timed_out')"
_IN_PERIOD = "attempts.repo_id = :repo_id AND attempts.created_at >= :since"

_AS_STORED = f"""
    SELECT run_id, missing, runs.attempts = 1 AND check_suite_node_id NOT NULL AND preview IS NULL AS has_suite
    FROM attempts CROSS JOIN runs ON runs.id = run_id WHERE {_IN_PERIOD} AND missing IS NOT NULL
"""
_AS_LISTED = f"""
    SELECT run_id, runs.attempts = 1 AS has_suite, CASE
        WHEN attempts.number < runs.attempts THEN 'outcome'
        WHEN conclusion IN {_STOPPED} THEN 'stopped_jobs'
        WHEN conclusion NOT IN ('skipped', 'action_required') THEN 'green_jobs'
    END AS missing
    FROM attempts CROSS JOIN runs ON runs.id = run_id WHERE {_IN_PERIOD}
"""


class BacklogSize(NamedTuple):
    """What some runs lack. One job list serves all the attempts of a run."""

    runs: float
    outcomes: float
    stopped_attempts: float  # Their jobs are not known yet. Earlier attempts are taken to have been stopped.
    stopped_lists: float
    suites: float  # GraphQL can stand in for so many of the stopped lists.
    previewed_lists: float
    green_lists: float
    attempts_without_list: float
    telling_attempts: float
    green_annotation_attempts: float


class UnreadJobs(NamedTuple):
    stopped: int
    stopped_for_rest: int  # GraphQL cannot read so many of them.
    green: int


class Rates(NamedTuple):
    """Each is None where nothing that was fetched shows it."""

    share_with_stopped_jobs: float | None
    stopped_jobs_an_attempt: float | None
    green_jobs_an_attempt: float | None
    share_of_green_annotated: float | None


def tally(db: sqlite3.Connection, repo_id: int, since: int, *, as_listed: bool = False) -> BacklogSize:
    """With `as_listed`, it counts what the runs lacked when they were first listed."""
    query = f"""
        SELECT count(*), total(outcomes), total(stopped), total(stopped > 0), total(stopped > 0 AND has_suite),
            total(previewed), total(green > 0 AND stopped = 0), total(stopped + previewed + green),
            total(telling), total(green_annotations)
        FROM (
            SELECT max(has_suite) AS has_suite, total(missing = 'outcome') AS outcomes,
                total(missing IN ('outcome', 'stopped_jobs')) AS stopped,
                total(missing = 'previewed_jobs') AS previewed, total(missing = 'green_jobs') AS green,
                total(missing = 'telling_annotations') AS telling,
                total(missing = 'green_annotations') AS green_annotations
            FROM ({_AS_LISTED if as_listed else _AS_STORED}) GROUP BY run_id
        )
    """
    return BacklogSize(*db.execute(query, {"repo_id": repo_id, "since": since}).fetchone())


def unread_jobs(db: sqlite3.Connection, repo_id: int, since: int) -> UnreadJobs:
    query = f"""
        SELECT coalesce(sum(is_stopped), 0), coalesce(sum(is_stopped AND for_rest), 0), coalesce(sum(NOT is_stopped), 0)
        FROM (
            SELECT jobs.conclusion IN {_STOPPED} AS is_stopped, needs_rest OR node_id IS NULL AS for_rest
            FROM attempts CROSS JOIN jobs ON jobs.run_id = attempts.run_id AND attempt = number
            WHERE {_IN_PERIOD} AND missing IS NOT NULL
            AND annotations = 'pending' AND NOT is_copy AND jobs.conclusion != 'skipped'
        )
    """
    return UnreadJobs(*db.execute(query, {"repo_id": repo_id, "since": since}).fetchone())


def rates(db: sqlite3.Connection, repo_id: int) -> Rates:
    def sample(attempts: str, jobs: str) -> str:
        return f"""
            SELECT (
                SELECT count(*) FROM jobs WHERE jobs.run_id = newest.run_id AND attempt = newest.number
                AND NOT is_copy AND {jobs}
            ) AS jobs
            FROM (
                SELECT run_id, number FROM attempts WHERE repo_id = :repo_id AND {attempts}
                ORDER BY started_at DESC LIMIT {SAMPLE}
            ) AS newest
        """

    stopped = sample(f"conclusion IN {_STOPPED} AND (jobs = 'read' OR preview = 'read')", f"conclusion IN {_STOPPED}")
    is_green = f"conclusion NOT IN {_STOPPED} AND conclusion != 'skipped'"
    is_read = "jobs = 'read' AND missing IS NULL"
    annotated = sample(is_read, f"{is_green} AND EXISTS (SELECT 1 FROM annotations WHERE job_id = jobs.id)")
    query = f"""
        SELECT avg(jobs > 0), avg(jobs), (SELECT avg(jobs) FROM ({sample("jobs = 'read'", is_green)})),
            (SELECT total(jobs) FROM ({annotated})) / (SELECT total(jobs) FROM ({sample(is_read, is_green)}))
        FROM ({stopped})
    """
    return Rates(*db.execute(query, {"repo_id": repo_id}).fetchone())


def disagreements(db: sqlite3.Connection, repo_id: int, most: int = -1) -> tuple[int, int]:
    """Counts the latest previews that were wrong, and all of those that have been held against their job list."""
    query = """
        SELECT coalesce(sum(preview = 'wrong'), 0), count(*) FROM (
            SELECT preview FROM attempts WHERE repo_id = ? AND (preview = 'wrong' OR preview = 'read' AND jobs = 'read')
            ORDER BY started_at DESC LIMIT ?
        )
    """
    wrong, checked = db.execute(query, (repo_id, most)).fetchone()
    return wrong, checked
