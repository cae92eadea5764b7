"""Fetches an attempt's jobs."""

from dataclasses import replace

from ci_history.causes.vocabulary import Evidence
from ci_history.github.client import PAGE_SIZE, page_numbers
from ci_history.github.errors import InvalidResponse, NotFound, RequestFailed
from ci_history.github.replies import Reply
from ci_history.github.values import Job, items, parse_job
from ci_history.store import jobs
from ci_history.store.backlog import PendingFetch
from ci_history.store.database import transaction
from ci_history.store.jobs import JobList
from ci_history.sync.repo_session import RepoSession
from ci_history.sync.retry_queue import InconsistentResponse
from ci_history.times import HOUR

MAX_JOBS = 10_000
SMALLER_PAGE = {PAGE_SIZE: 30, 30: 10}  # a heavy page can answer 502 every time, and a lighter one work


class JobLists:
    def __init__(self, session: RepoSession) -> None:
        self._session = session
        self._unwieldy_workflows: set[int] = set()

    def fetch(self, pending_fetch: PendingFetch) -> None:
        """One page."""
        pending = jobs.pending_lists(self._session.db, pending_fetch.run_id)
        job_list = pending[pending_fetch.attempt]
        untouched = (job_list.page, job_list.per_page) == (1, PAGE_SIZE)
        if len(pending) > 1 and untouched and pending_fetch.attempt in self._fetch_together(job_list, pending):
            return None
        while True:
            try:
                return self._fetch_page(job_list)
            except RequestFailed as failure:
                if isinstance(failure, InvalidResponse | InconsistentResponse) or job_list.per_page not in SMALLER_PAGE:
                    raise
                job_list = replace(job_list, page=1, per_page=SMALLER_PAGE[job_list.per_page])
                self._set_state(job_list, Evidence.PENDING)

    def _fetch_together(self, wanted: JobList, pending: dict[int, JobList]) -> set[int]:
        """All attempts' jobs for one request, where they fit on a page. Returns the attempts it served."""
        if wanted.workflow_id in self._unwieldy_workflows:
            return set()
        try:
            reply = self._session.get(f"/actions/runs/{wanted.run_id}/jobs", {"filter": "all", "per_page": PAGE_SIZE})
            listed = _jobs(reply)
        except NotFound:
            return set()
        except RequestFailed:
            reply = None
        if reply is None or reply.has_next:
            self._unwieldy_workflows.add(wanted.workflow_id)
            return set()
        served = set()
        with transaction(self._session.db):
            for number, job_list in pending.items():
                own = [job for job in listed if job.attempt == number]
                if own and all(job.conclusion for job in own):  # GitHub can leave an attempt out
                    jobs.save_page(self._session.db, job_list, own, last=True)
                    served.add(number)
        return served

    def _fetch_page(self, job_list: JobList) -> None:
        page = next(page_numbers(MAX_JOBS // job_list.per_page, "jobs", first=job_list.page))
        path = f"/actions/runs/{job_list.run_id}/attempts/{job_list.attempt}/jobs"
        try:
            reply = self._session.get(path, {"per_page": job_list.per_page, "page": page})
        except NotFound:
            return self._fetch_through_run(job_list)
        listed = _jobs(reply)
        if not all(job.conclusion for job in listed) and self._session.client.now() - job_list.ended_at < HOUR:
            raise InconsistentResponse("it has ended, but some of its jobs have not")
        with transaction(self._session.db):
            own = [job for job in listed if job.attempt in (None, job_list.attempt)]
            return jobs.save_page(self._session.db, job_list, own, last=not (reply.has_next and listed))

    def _fetch_through_run(self, job_list: JobList) -> None:
        """An attempt's own address can answer 404 while the run's still has its jobs."""
        path = f"/actions/runs/{job_list.run_id}/jobs"
        replies = self._session.all_pages(path, MAX_JOBS // PAGE_SIZE, "jobs", {"filter": "all"})
        listed = [job for reply in replies or () for job in _jobs(reply)]
        own = [job for job in listed if (job.attempt or 1) == job_list.attempt]
        if replies is None or (not own and job_list.run_attempts > 1):
            return self._set_state(job_list, Evidence.GONE)
        with transaction(self._session.db):
            return jobs.save_page(self._session.db, job_list, own, last=True)

    def _set_state(self, job_list: JobList, state: Evidence) -> None:
        with transaction(self._session.db):
            jobs.set_progress(self._session.db, job_list, state, job_list.page, job_list.per_page)


def _jobs(reply: Reply) -> list[Job]:
    return [parse_job(row) for row in items(reply.json, "jobs")]
