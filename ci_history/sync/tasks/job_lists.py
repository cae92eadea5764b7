"""Fetches an attempt's jobs."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ci_history.causes.vocabulary import STOPPED, Evidence
from ci_history.github.endpoints.jobs import list_jobs_of_attempt, list_jobs_of_run
from ci_history.github.errors import InconsistentResponse, InvalidResponse, NotFound, RequestFailed
from ci_history.github.pages import PAGE_SIZE, Page, each_page, too_many_pages
from ci_history.github.values import ETag, Job
from ci_history.store import jobs, previews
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
        self._repo_id = repo_id
        self._lists_of_run = jobs.pending_lists(db, pending.run_id)
        self._stored_ids = jobs.stored_ids(db, pending.run_id, pending.attempt)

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
                yield from self._fetch_page(source, job_list)
                return
            except (InvalidResponse, InconsistentResponse):
                raise
            except RequestFailed:
                if job_list.per_page not in SMALLER_PAGE:
                    raise
            job_list = replace(job_list, page=1, counted=0, per_page=SMALLER_PAGE[job_list.per_page])
            yield _Progress(job_list, [], Evidence.PENDING)

    def save(self, db: sqlite3.Connection, result: _Progress, now: int) -> Saved:
        if previews.hold_against_list(db, result.job_list, result.jobs, is_whole=result.state is Evidence.READ):
            previews.distrust_if_often_wrong(db, self._repo_id, now)
        jobs.save_jobs(db, result.job_list, result.jobs)
        jobs.set_progress(db, result.job_list, result.state)
        return Saved(finished=result.state is not Evidence.PENDING, problem=result.problem)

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
        if len({job.id for job in listed}) < (page.total_count or 0):
            return []
        served = []
        for number, job_list in self._lists_of_run.items():
            own = [job for job in listed if job.attempt == number]
            # GitHub can leave an attempt out, so no jobs here do not mean that it has none.
            if not _looks_stale(job_list, own):
                served.append(_Progress(job_list, own, Evidence.READ))
        return served

    def _fetch_page(self, source: RepoSource, job_list: JobList) -> Iterator[_Progress]:
        if job_list.page > MAX_JOBS // job_list.per_page:
            raise too_many_pages(MAX_JOBS // job_list.per_page, "jobs")
        try:
            page = _get_page(source, job_list)
            is_whole_list = page.number == 1 and not page.has_next and not page.invalid_rows
            if is_whole_list and job_list.short is None and _looks_stale(job_list, page.rows):
                # The doubt is saved first, so that a small budget never pays for this page again and again.
                yield _Progress(replace(job_list, short=0), [], Evidence.PENDING)
                again = _get_page(source, job_list, page.etag)
                page = page if again.unchanged else again
        except NotFound:
            yield _fetch_through_run(source, job_list)
            return
        has_just_ended = source.client.now() - job_list.ended_at < HOUR
        if has_just_ended and not all(job.conclusion for job in page.rows):
            raise InconsistentResponse("GitHub says that it has ended, but some of its jobs have not")
        yield self._after(page, job_list)

    def _after(self, page: Page[Job], job_list: JobList) -> _Progress:
        """A list is read once it holds as many jobs as GitHub counts, or if it is one short twice."""
        own = [job for job in page.rows if job.attempt in (None, job_list.attempt)]
        if page.invalid_rows:
            return _Progress(job_list, own, Evidence.PENDING, InvalidResponse(page.invalid_rows[0]))
        counted = max(job_list.counted, page.total_count or 0)
        is_full = len(page.rows) >= job_list.per_page
        if page.rows and (page.has_next or (is_full and page.number * job_list.per_page < counted)):
            return _Progress(replace(job_list, page=page.number + 1, counted=counted), own, Evidence.PENDING)
        short = counted - len(self._stored_ids | {job.id for job in page.rows})
        if short <= 0 or short == job_list.short == 1:
            return _Progress(job_list, own, Evidence.READ)
        problem = InconsistentResponse(f"GitHub counts {short} more jobs than it lists") if job_list.short else None
        return _Progress(replace(job_list, page=1, counted=0, short=short), own, Evidence.PENDING, problem)


def _get_page(source: RepoSource, job_list: JobList, known: ETag | None = None) -> Page[Job]:
    run_id, attempt = job_list.run_id, job_list.attempt
    return list_jobs_of_attempt(source.client, source.name, run_id, attempt, job_list.page, job_list.per_page, known)


def _looks_stale(job_list: JobList, listed: list[Job]) -> bool:
    """These could be the jobs as they were before the attempt ended. Asking again is free if they are not."""
    conclusions = {job.conclusion for job in listed}
    return not listed or None in conclusions or (job_list.conclusion in STOPPED and not conclusions & STOPPED)


def _fetch_through_run(source: RepoSource, job_list: JobList) -> _Progress:
    """An attempt's own address can answer 404 while the run's still has its jobs."""

    def get_page(number: int) -> Page[Job]:
        return list_jobs_of_run(source.client, source.name, job_list.run_id, number)

    pages = source.unless_gone(lambda: list(each_page(get_page, MAX_JOBS // PAGE_SIZE, "jobs")))
    # One short is let pass, since a count can stay one too high for ever.
    if pages and len({job.id for page in pages for job in page.rows}) < (pages[0].total_count or 0) - 1:
        raise InconsistentResponse("GitHub counts more jobs than it lists")
    own = [job for page in pages or () for job in page.every_row() if (job.attempt or 1) == job_list.attempt]
    is_gone = pages is None or (not own and job_list.run_attempts > 1)
    return _Progress(job_list, own, Evidence.GONE if is_gone else Evidence.READ)
