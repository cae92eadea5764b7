"""Finds the runs that arrived around the time at which an attempt was stopped."""

import sqlite3
from collections.abc import Collection

from ci_history.causes.successors import (
    DELETED_FORK,
    SECONDS_AFTER,
    SECONDS_BEFORE,
    SECONDS_BEFORE_ON_ANY_BRANCH,
    SECONDS_BEFORE_ON_ITS_BRANCH,
    Arrival,
)
from ci_history.times import DAY

# The rules only ask whether a class of candidates has none, one or more, so a crowd need not be read whole.
ENOUGH_CANDIDATES = 6
# A job is looked for in runs that began this long before at most.
LONGEST_RUN_SECONDS = DAY

_FORK = f"CASE WHEN from_fork THEN coalesce(fork, '{DELETED_FORK}') END"
_SAME_WORKFLOW = "attempts.workflow_id = :workflow_id"
_SAME_BRANCH = f"attempts.branch IS :branch AND {_FORK} IS :fork"
_WAS_RUNNING = f"""
    attempts.repo_id = :repo_id AND attempts.run_id != :run_id
    AND attempts.started_at BETWEEN :first - {LONGEST_RUN_SECONDS} AND :last
    AND (attempts.conclusion IS NULL OR attempts.updated_at >= :first)
"""


def columns(moment: str = "attempts.started_at") -> str:
    """Names an Arrival's fields, in attempts joined with runs."""
    return f"runs.id, runs.workflow_id, runs.branch, {_FORK}, {moment}, head_sha"


class Arrivals:
    def __init__(self, db: sqlite3.Connection, repo_id: int, victim: Arrival, stopped_at: int) -> None:
        self._db = db
        self._stopped_at = stopped_at
        self._params = {
            "repo_id": repo_id,
            "run_id": victim.run_id,
            "workflow_id": victim.workflow_id,
            "branch": victim.branch,
            "fork": victim.fork,
            "head_sha": victim.head_sha,
            "stopped_at": stopped_at,
            "first": stopped_at - SECONDS_BEFORE,
            "last": stopped_at + SECONDS_AFTER,
        }

    def of_runs(self, workflows_in_group: Collection[int]) -> set[Arrival]:
        longer_ago = self._stopped_at - SECONDS_BEFORE_ON_ITS_BRANCH
        on_its_branch = self._latest("attempts_by_branch", f"{_SAME_BRANCH} AND {_SAME_WORKFLOW}", first=longer_ago)
        anyone = self._latest("attempts_by_start", "TRUE")
        if len(anyone) < ENOUGH_CANDIDATES:
            return anyone | on_its_branch
        just_before = {"first": self._stopped_at - SECONDS_BEFORE_ON_ANY_BRANCH, "last": self._stopped_at}
        # One query for all the workflows would have to sort their whole crowd before it could stop.
        of_each_workflow = [
            self._latest("attempts_by_workflow", _SAME_WORKFLOW, workflow_id=workflow_id)
            for workflow_id in {self._params["workflow_id"], *workflows_in_group}
        ]
        return anyone.union(
            on_its_branch,
            self._latest("attempts_by_branch", _SAME_BRANCH),
            self._latest("attempts_by_workflow", _SAME_WORKFLOW, **just_before),
            *of_each_workflow,
        )

    def on_its_commit(self) -> set[Arrival]:
        query = f"""
            SELECT {columns()} FROM runs INDEXED BY runs_by_commit JOIN attempts ON run_id = runs.id
            WHERE runs.repo_id = :repo_id AND head_sha = :head_sha AND runs.workflow_id != :workflow_id
            AND started_at BETWEEN :stopped_at - {SECONDS_BEFORE_ON_ANY_BRANCH} AND :stopped_at
        """
        return {Arrival(*row) for row in self._db.execute(query, self._params)}

    def of_jobs(self, name: str, not_before: int, *, on_its_branch: bool) -> set[Arrival]:
        """Finds where a job of that name was created."""
        index, condition = ("attempts_by_branch", _SAME_BRANCH) if on_its_branch else ("attempts_by_start", "TRUE")
        query = f"""
            SELECT {columns("jobs.created_at")} {_running_attempts(index)}
            CROSS JOIN jobs ON jobs.run_id = attempts.run_id AND jobs.attempt = attempts.number
            WHERE {_WAS_RUNNING} AND {condition} AND jobs.name = :name AND NOT is_copy
            AND jobs.conclusion IS NOT 'skipped' AND jobs.created_at BETWEEN max(:first, :not_before) AND :last
        """
        params = self._params | {"name": name, "not_before": not_before}
        return {Arrival(*row) for row in self._db.execute(query, params)}

    def could_hide_in_unread_jobs(self) -> bool:
        """Whether an earlier run of its workflow was under way, whose jobs are not stored."""
        query = f"""
            SELECT 1 {_running_attempts("attempts_by_workflow")}
            WHERE {_WAS_RUNNING} AND {_SAME_WORKFLOW} AND attempts.started_at < :first AND attempts.jobs != 'read'
            AND status NOT IN ('not_fetched', 'gone') AND coalesce(conclusion, '') NOT IN ('skipped', 'action_required')
        """
        return self._db.execute(query, self._params).fetchone() is not None

    def _latest(self, index: str, condition: str, **params: object) -> set[Arrival]:
        query = f"""
            SELECT {columns()} FROM attempts INDEXED BY {index} JOIN runs ON runs.id = run_id
            WHERE attempts.repo_id = :repo_id AND started_at BETWEEN :first AND :last AND run_id != :run_id
            AND {condition} ORDER BY started_at DESC LIMIT {ENOUGH_CANDIDATES}
        """
        return {Arrival(*row) for row in self._db.execute(query, self._params | params)}


def _running_attempts(index: str) -> str:
    return f"FROM attempts INDEXED BY {index} CROSS JOIN runs ON runs.id = attempts.run_id"
