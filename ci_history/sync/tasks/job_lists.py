"""Fetches an attempt's jobs."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ci_history.causes.vocabulary import Evidence
from ci_history.github.endpoints.jobs import list_jobs_of_attempt, list_jobs_of_run
from ci_history.github.errors import InconsistentResponse, InvalidResponse, NotFound, RequestFailed
from ci_history.github.pages import PAGE_SIZE, Page, each_page, too_many_pages
from ci_history.github.values import Job
from ci_history.store import jobs
from ci_history.store.backlog import PendingFetch
from ci_history.store.failed_fetches import FetchKey, Subject
from ci_history.store.jobs import JobList
from ci_history.sync.source import RepoSource
from ci_history.sync.task import Saved, Task
from ci_history.times import HOUR

MAX_JOBS = 10_000
SMALLER_PAGE = {PAGE_SIZE: 30, 30: 10}  # A heavy page can answer 502 every time, where a lighter one works.


@dataclass(frozen=True)
class _Progress:
    job_list: JobList  # Its page is the next one to ask for.
    jobs: list[Job]
    state: Evidence
    problem: RequestFailed | None = None


class FetchJobList(Task[_Progress]):
    """Fetches one page of the list."""

    def __init__(self, db: sqlite3.Connection, repo_id: int, pending: PendingFetch) -> None:
        self.key = FetchKey(Subject.ATTEMPT, pending.run_id, pending.attempt)
        self._lists_of_run = jobs.pending_lists(db, pending.run_id)

    def fetch(self, source: RepoSource) -> Iterator[_Progress]:
        job_list = self._lists_of_run[self.key.attempt]
        is_untouched = (job_list.page, job_list.per_page) == (1, PAGE_SIZE)
        if len(self._lists_of_run) > 1 and is_untouched:
            served = self._fetch_all_attempts(source, job_list)
            yield from served
            if any(progress.job_list == job_list for progress in served):
                return
        while True:
            try:
                progress = _fetch_page(source, job_list)
                break
            except (InvalidResponse, InconsistentResponse):
                raise
            except RequestFailed:
                if job_list.per_page not in SMALLER_PAGE:
                    raise
            job_list = replace(job_list, page=1, per_page=SMALLER_PAGE[job_list.per_page])
            yield _Progress(job_list, [], Evidence.PENDING)
        yield progress

    def save(self, db: sqlite3.Connection, result: _Progress, now: int) -> Saved:
        jobs.save_jobs(db, result.job_list, result.jobs)
        jobs.set_progress(db, result.job_list, result.state)
        return Saved(problem=result.problem)

    def _fetch_all_attempts(self, source: RepoSource, wanted: JobList) -> list[_Progress]:
        """One request serves every attempt of the run, where their jobs fit on a page."""
        if wanted.workflow_id in source.workflows_with_many_jobs:
            return []
        try:
            page = list_jobs_of_run(source.client, source.name, wanted.run_id, 1)
            listed = page.every_row()
        except NotFound:
            return []
        except RequestFailed:
            page = None
        if page is None or page.has_next:
            source.workflows_with_many_jobs.add(wanted.workflow_id)
            return []
        served = []
        for number, job_list in self._lists_of_run.items():
            own = [job for job in listed if job.attempt == number]
            # GitHub can leave an attempt out, so no jobs here do not mean that it has none.
            if own and all(job.conclusion for job in own):
                served.append(_Progress(job_list, own, Evidence.READ))
        return served


def _fetch_page(source: RepoSource, job_list: JobList) -> _Progress:
    if job_list.page > MAX_JOBS // job_list.per_page:
        raise too_many_pages(MAX_JOBS // job_list.per_page, "jobs")
    try:
        page = list_jobs_of_attempt(
            source.client, source.name, job_list.run_id, job_list.attempt, job_list.page, job_list.per_page
        )
    except NotFound:
        return _fetch_through_run(source, job_list)
    has_just_ended = source.client.now() - job_list.ended_at < HOUR
    if has_just_ended and not all(job.conclusion for job in page.rows):
        raise InconsistentResponse("it has ended, but some of its jobs have not")
    own = [job for job in page.rows if job.attempt in (None, job_list.attempt)]
    if page.invalid_rows:
        return _Progress(job_list, own, Evidence.PENDING, InvalidResponse(page.invalid_rows[0]))
    state = Evidence.PENDING if page.has_next and page.rows else Evidence.READ
    return _Progress(replace(job_list, page=job_list.page + 1), own, state)


def _fetch_through_run(source: RepoSource, job_list: JobList) -> _Progress:
    """An attempt's own address can answer 404 while the run's still has its jobs."""

    def get_page(number: int) -> Page[Job]:
        return list_jobs_of_run(source.client, source.name, job_list.run_id, number)

    pages = source.unless_gone(lambda: list(each_page(get_page, MAX_JOBS // PAGE_SIZE, "jobs")))
    own = [job for page in pages or () for job in page.every_row() if (job.attempt or 1) == job_list.attempt]
    is_gone = pages is None or (not own and job_list.run_attempts > 1)
    return _Progress(job_list, own, Evidence.GONE if is_gone else Evidence.READ)
