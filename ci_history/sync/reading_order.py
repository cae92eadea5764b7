"""Which of an attempt's jobs to read next. This loads no HTTP library, so `explain` can ask it cheaply."""

import sqlite3

from ci_history.causes.attempts import missing_evidence
from ci_history.causes.jobs import CANCEL_MANY_JOBS
from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.store import backlog, verdicts
from ci_history.store.backlog import JobRef, PendingFetch
from ci_history.sync.depth import STAGE_OF, STAGES, Depth, Stage


def telling_jobs(db: sqlite3.Connection, pending: PendingFetch) -> tuple[list[JobRef], set[Cause | None]]:
    """Returns the unread jobs that could change the attempt's cause, and the causes that would spare none of them."""
    siblings = verdicts.stopped_jobs(db, pending.run_id, pending.attempt)
    unread = {job.id: job for job in backlog.unread_jobs(db, pending, stopped=True)}
    wanted = [unread[job.id] for job in missing_evidence(siblings) if job.id in unread]
    told_already = {job.said.cause for job in siblings.in_order} - {*TIMEOUTS, *CANCEL_MANY_JOBS}
    return wanted, {None, *told_already}


def pending_cause(db: sqlite3.Connection, run_id: int, *, with_steps: bool = True) -> PendingFetch | None:
    """Returns what to fetch next in order to tell the causes of the run's attempts, and the steps of their jobs."""
    stages = STAGES[Depth.CAUSES] if with_steps else {Stage.CAUSES}
    wanted = [pending for pending in backlog.of_run(db, run_id) if STAGE_OF[pending.missing] in stages]
    return min(wanted, key=lambda pending: list(STAGE_OF).index(pending.missing), default=None)


def next_job_apart(db: sqlite3.Connection, run_id: int) -> JobRef | None:
    """Returns the run's first unread job that was not cancelled together with one that has been read."""
    for pending in backlog.of_run(db, run_id):
        siblings = verdicts.stopped_jobs(db, run_id, pending.attempt)
        apart = {job.id for job in siblings.in_order if not siblings.cancelled_with(job)}
        for job in backlog.unread_jobs(db, pending, stopped=True):
            if job.id in apart:
                return job
    return None


def lacks_evidence(db: sqlite3.Connection, run_id: int) -> bool:
    """Tells whether explaining the run would take a request."""
    return bool(pending_cause(db, run_id) or next_job_apart(db, run_id) or backlog.stops_outside_listing(db, run_id))
