"""Peeks at the jobs of a run that has not ended, since one of them may have timed out long ago."""

import sqlite3
from collections.abc import Iterator

from ci_history.causes.vocabulary import STOPPED, Cause
from ci_history.github.endpoints.jobs import list_jobs_of_attempt
from ci_history.github.pages import PAGE_SIZE, Page, each_page
from ci_history.github.values import ETag, Job
from ci_history.store import etags, open_jobs
from ci_history.store.failed_fetches import FetchKey, Subject
from ci_history.store.open_jobs import LongRun, OpenJob
from ci_history.sync import window_plan
from ci_history.sync.source import RepoSource
from ci_history.sync.task import Saved, Task
from ci_history.sync.tasks.annotations import ChecksForbidden, fetch_cause
from ci_history.sync.tasks.job_lists import MAX_JOBS
from ci_history.times import MINUTE

MOST_READ = 5  # One peek reads the annotations of this many jobs at most.

_Peek = tuple[list[OpenJob], ETag | None]


def is_due(run: LongRun, now: int) -> bool:
    """Only a job that was running can have timed out since. A change of the run's status clears the last peek."""
    is_at_work = any(job.status == "in_progress" for job in run.jobs)
    return run.peeked_at is None or (is_at_work and window_plan.is_due(run.started_at, run.peeked_at, now))


class PeekAtJobs(Task[_Peek]):
    def __init__(self, db: sqlite3.Connection, repo_id: int, run: LongRun) -> None:
        self.key = FetchKey(Subject.OPEN_JOBS, run.run_id)
        self._repo_id = repo_id
        self._run = run
        self._etag = etags.load(db, open_jobs.etag_key(run.run_id)) if run.jobs else None

    def fetch(self, source: RepoSource) -> Iterator[_Peek]:
        def get_page(number: int) -> Page[Job]:
            known = self._etag if number == 1 else None
            return list_jobs_of_attempt(
                source.client, source.name, self.key.id, self._run.attempt, number, PAGE_SIZE, known
            )

        pages = source.unless_gone(lambda: list(each_page(get_page, MAX_JOBS // PAGE_SIZE, "jobs")))
        if not pages or pages[0].unchanged:
            yield self._run.jobs, self._etag
            return
        jobs = [job for page in pages for job in page.rows if job.conclusion not in ("success", "skipped")]
        causes = self._causes(source, jobs)
        seen = [
            OpenJob(
                *(job.id, job.name, job.status, job.conclusion, job.runner),
                since=job.completed_at or job.started_at or job.created_at,
                cause=causes.get(job.id),
            )
            for job in jobs
        ]
        yield seen, pages[0].etag if len(pages) == 1 else None

    def save(self, db: sqlite3.Connection, result: _Peek, now: int) -> Saved:
        open_jobs.save(db, self._run, result[0], now)
        etags.save(db, open_jobs.etag_key(self.key.id), self._repo_id, result[1])
        return Saved()

    def _causes(self, source: RepoSource, jobs: list[Job]) -> dict[int, str | None]:
        causes = {job.id: job.cause for job in self._run.jobs if job.conclusion and job.cause != Cause.UNREAD}
        unread = [
            job
            for job in jobs
            if job.conclusion in STOPPED and job.id not in causes and (job.run_seconds or 0) >= MINUTE
        ]
        causes |= {job.id: Cause.UNREAD for job in unread}
        try:
            for job in sorted(unread, key=lambda job: job.conclusion == "failure")[:MOST_READ]:
                causes[job.id] = fetch_cause(source, job)
        except ChecksForbidden:
            pass  # The causes stay unread, and the sync speaks of the token when it meets a finished run.
        return causes
