"""Infers why jobs were cancelled from the files' limits and keys, where their annotations cannot be read."""

import sqlite3
from typing import TYPE_CHECKING, NamedTuple

from ci_history.causes.model import Attempt
from ci_history.causes.vocabulary import Cause
from ci_history.store import verdicts
from ci_history.times import MINUTE
from ci_history.workflows.model import DEFAULT_MINUTES

if TYPE_CHECKING:
    from ci_history.workflows.keys import Keys, Membership

STOPPING_SECONDS = 6 * MINUTE  # A job that is told to stop has five minutes to do so.
# Whether the job `later` shows that this limit was not in force when the job `jobs` ran.
_OUTLASTS = f"""
    later.name_id = jobs.name_id AND NOT later.is_copy AND later.started_at > jobs.started_at
    AND later.run_seconds > {{limit}} + CASE later.conclusion WHEN 'success' THEN {MINUTE} ELSE {STOPPING_SECONDS} END
"""


class _CancelledJob(NamedTuple):
    id: int
    name: str
    ended_at: int
    run_seconds: int
    got_runner: bool
    path: str | None
    limit_seconds: int | None

    @property
    def ended_at_its_limit(self) -> bool:
        return self.limit_seconds is not None and 0 <= self.run_seconds - self.limit_seconds <= STOPPING_SECONDS


def infer(db: sqlite3.Connection, attempt: Attempt, keys: "Keys") -> None:
    query = f"""
        SELECT jobs.id, jobs.name, completed_at, run_seconds, started_at NOT NULL, path,
            {MINUTE} * CASE limit_state WHEN 'unset' THEN {DEFAULT_MINUTES} ELSE timeout_minutes END
        FROM jobs JOIN job_names ON job_names.id = name_id
        WHERE run_id = ? AND attempt = ? AND NOT is_copy AND conclusion = 'cancelled' AND completed_at NOT NULL
    """
    jobs = list(map(_CancelledJob._make, db.execute(query, attempt.key).fetchall()))
    timeouts = [job for job in jobs if job.ended_at_its_limit and _limit_was_in_force(db, attempt, job, keys)]
    inferred: list[tuple[Cause, int | None, int]] = [(Cause.JOB_TIMEOUT, job.limit_seconds, job.id) for job in timeouts]
    # A limit that may not have been in force yet may still have been, so calling that concurrency could hide a timeout.
    if attempt.conclusion == "cancelled" and (timeouts or not any(job.ended_at_its_limit for job in jobs)):
        replaced = [job for job in jobs if not job.ended_at_its_limit and _was_replaced(attempt, job, keys)]
        inferred += [(Cause.CONCURRENCY, None, job.id) for job in replaced]
    if inferred:
        db.executemany("UPDATE jobs SET inferred_cause = ?, inferred_limit_seconds = ? WHERE id = ?", inferred)
        verdicts.classify_attempt(db, *attempt.key)


def notice_jobs(db: sqlite3.Connection, run_id: int) -> None:
    """Takes back the timeouts that were inferred from a limit which one of this run's jobs has outlasted."""
    query = f"""
        SELECT DISTINCT jobs.id, jobs.run_id, jobs.attempt
        FROM jobs AS later CROSS JOIN jobs INDEXED BY jobs_inferred
        WHERE later.run_id = ? AND jobs.inferred_cause IS NOT NULL
        AND {_OUTLASTS.format(limit="jobs.inferred_limit_seconds")}
    """
    for job_id, *key in db.execute(query, (run_id,)).fetchall():
        db.execute("UPDATE jobs SET inferred_cause = NULL, inferred_limit_seconds = NULL WHERE id = ?", (job_id,))
        verdicts.classify_attempt(db, *key)


def try_again(db: sqlite3.Connection, repo_id: int) -> None:
    """Call it when more is known of the files."""
    query = "UPDATE attempts SET awaits_files = 1 WHERE repo_id = ? AND cause = 'unread' AND jobs = 'read'"
    db.execute(query, (repo_id,))


def _limit_was_in_force(db: sqlite3.Connection, attempt: Attempt, job: _CancelledJob, keys: "Keys") -> bool:
    if not (keys.ran_under_its_file(attempt) and keys.files.was_in_force(job.path or "", attempt.created_at)):
        return False
    query = f"SELECT 1 FROM jobs CROSS JOIN jobs AS later WHERE jobs.id = ? AND {_OUTLASTS.format(limit='?')} LIMIT 1"
    return db.execute(query, (job.id, job.limit_seconds)).fetchone() is None


def _was_replaced(victim: Attempt, job: _CancelledJob, keys: "Keys") -> bool:
    from ci_history.store.successors_by_key import MOST_RIVALS, arrivals  # This loads the expression language.

    def groups(attempt: Attempt) -> "list[Membership]":
        if keys.file_of(attempt) is None:
            return []
        of_job = keys.of_job(attempt, job.name) if keys.has_job_groups(attempt) else None
        return [one for one in (keys.of_run(attempt), *(of_job or ())) if one]

    own = groups(victim)
    for rival in arrivals(victim, job.ended_at, keys)[-MOST_RIVALS:] if own else ():
        for theirs in groups(rival):
            # A job that is skipped takes no group, and one that waits in its own gives way to any newcomer.
            is_taken = not theirs.holder or rival.conclusion != "skipped"
            drops_waiter = theirs.holder and not job.got_runner and not theirs.queues
            if is_taken and (theirs.cancels or drops_waiter) and any(one.is_shared_with(theirs) for one in own):
                return True
    return False
