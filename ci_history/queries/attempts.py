"""Attempts row by row, for the questions that depend on what came before or after."""

import json
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import NamedTuple

from ci_history.causes.vocabulary import NEVER_RAN, Cause, Evidence
from ci_history.queries.selection import Selection
from ci_history.times import sql_time

WorkflowBranch = tuple[int, str | None, str | None]
AttemptKey = tuple[int, int]  # A run's id, and the number of one of its attempts.


class Attempt(NamedTuple):
    """A named tuple, because a report may build and hash 100,000 of them."""

    run_id: int
    number: int
    workflow_id: int
    event: str
    branch: str | None
    head_repo: str | None
    head_sha: str | None
    started_at: int
    ended_at: int | None
    status: str
    conclusion: str | None
    cause: str | None
    concurrency_group: str | None
    replaced_by: int | None
    run_seconds: int | None  # This is None until the attempt's jobs are fetched.
    job_list: str  # This is an Evidence.
    previewed_seconds: int | None = None  # Until the job list comes, GraphQL may have shown its stopped jobs.

    @property
    def jobs_are_gone(self) -> bool:
        """GitHub has deleted its job list, so no sync will bring it."""
        return self.job_list == Evidence.GONE

    @property
    def awaits_job_list(self) -> bool:
        """Its cause may be known, but not its runners, nor the jobs that passed."""
        return self.previewed_seconds is not None and self.job_list == Evidence.PENDING

    @property
    def ran_a_job(self) -> bool:
        return bool(self.run_seconds or self.previewed_seconds)

    @property
    def key(self) -> AttemptKey:
        return self.run_id, self.number

    @property
    def workflow_branch(self) -> WorkflowBranch:
        """Identifies one workflow on one branch or pull request."""
        return self.workflow_id, self.head_repo, self.branch

    @property
    def is_from_deleted_fork(self) -> bool:
        """All deleted forks look alike, so two such runs on one branch name may be of two pull requests."""
        return self.head_repo is None

    @property
    def is_for_pull_request(self) -> bool:
        return self.event in ("pull_request", "pull_request_target")

    @property
    def has_known_outcome(self) -> bool:
        """It ran, it ended, and we know how."""
        return self.conclusion is not None and self.conclusion not in NEVER_RAN and self.cause != Cause.UNREAD

    @property
    def is_green_with_unfetched_jobs(self) -> bool:
        return self.conclusion == "success" and self.run_seconds is None and not self.jobs_are_gone

    @property
    def was_replaced(self) -> bool:
        return self.cause == Cause.CONCURRENCY


@dataclass(frozen=True)
class WorkflowRuns:
    """A workflow's attempts in order of starting, and when the run of each was created."""

    attempts: list[Attempt]
    created_at_by_run: dict[int, int]

    def created_since(self, moment: int) -> list[Attempt]:
        return [attempt for attempt in self.attempts if self.created_at_by_run[attempt.run_id] >= moment]


def selected(db: sqlite3.Connection, selection: Selection) -> list[Attempt]:
    return _load(db, selection.where, selection.params)


def successors_outside(db: sqlite3.Connection, attempts: Collection[Attempt]) -> dict[int, Attempt]:
    """Finds the runs that replaced these attempts and are not among them. Gives each run's earliest attempt."""
    successor_ids = {attempt.replaced_by for attempt in attempts if attempt.replaced_by is not None}
    run_ids = successor_ids - {attempt.run_id for attempt in attempts}
    found = _load(db, "run_id IN (SELECT value FROM json_each(:run_ids))", {"run_ids": json.dumps(list(run_ids))})
    return {attempt.run_id: attempt for attempt in reversed(found)}


def on_commits(db: sqlite3.Connection, repo_id: int, commits: Collection[str]) -> list[Attempt]:
    """Finds every attempt on these commits, whatever the period and the filters."""
    runs = "SELECT id FROM runs WHERE repo_id = :repo_id AND head_sha IN (SELECT value FROM json_each(:commits))"
    return _load(db, f"run_id IN ({runs})", {"repo_id": repo_id, "commits": json.dumps(list(commits))})


def still_waiting(db: sqlite3.Connection, selection: Selection, repo_id: int, started_before: int) -> list[Attempt]:
    """Finds the attempts that have not ended, whatever their status. The filters apply, but the period does not."""
    # The views have no index on status, and searching all history would slow every report.
    unfinished = "SELECT run_id FROM attempts WHERE repo_id = :repo_id AND checked_at NOT NULL"
    where = f"run_id IN ({unfinished}) AND conclusion IS NULL AND started_at < :began"
    params = {"repo_id": repo_id, "began": sql_time(max(0, started_before))}
    return _load(db, " AND ".join([where, *selection.filter_conditions]), selection.params | params)


def of_workflow(db: sqlite3.Connection, selection: Selection, workflow_id: int, since: int) -> WorkflowRuns:
    """Reads one workflow's runs on every branch, from `since` to the end of the period."""
    widened = replace(selection.without("branch"), since=since)
    where = f"{widened.where} AND workflow_id = :workflow_id"
    params = widened.params | {"workflow_id": workflow_id}
    query = f"SELECT run_id, strftime('%s', created_at) + 0 FROM attempt_outcomes WHERE {where}"
    return WorkflowRuns(_load(db, where, params), dict(db.execute(query, params)))


def _load(db: sqlite3.Connection, where: str, params: dict[str, object]) -> list[Attempt]:
    """Gives the attempts in order of starting."""
    query = f"""
        SELECT run_id, attempt, workflow_id, event, branch, head_repo, head_sha,
            strftime('%s', started_at) + 0, strftime('%s', ended_at) + 0,
            status, conclusion, cause, concurrency_group, replaced_by, run_seconds,
            CASE WHEN run_seconds IS NULL THEN (
                SELECT jobs FROM attempts WHERE run_id = attempt_outcomes.run_id AND number = attempt
            ) ELSE 'read' END,
            CASE WHEN run_seconds IS NULL THEN (
                SELECT sum(run_seconds) FROM jobs
                WHERE run_id = attempt_outcomes.run_id AND attempt = attempt_outcomes.attempt AND is_preview
            ) END
        FROM attempt_outcomes WHERE {where} AND status NOT IN ('not_fetched', 'gone')
    """
    return sorted(map(Attempt._make, db.execute(query, params)), key=attrgetter("started_at", "run_id"))
