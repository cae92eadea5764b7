"""Fetches jobs' annotations, at a request a job."""

import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ci_history.causes.messages import most_telling, read_message
from ci_history.causes.vocabulary import Cause
from ci_history.errors import CihistError
from ci_history.github.endpoints.jobs import get_run_id_of_job, list_annotation_counts, list_annotations
from ci_history.github.errors import Forbidden, NeedsSingleSignOn, RequestFailed
from ci_history.github.pages import Page, each_page
from ci_history.github.values import Annotation, AnnotationCount, ETag, Job, errors_in
from ci_history.store import annotations, etags, repositories, verdicts
from ci_history.store.backlog import JobRef, PendingFetch
from ci_history.store.failed_fetches import FetchKey, Subject
from ci_history.sync.source import RepoSource
from ci_history.sync.task import Saved, Task
from ci_history.times import MINUTE

MAX_ANNOTATION_PAGES = 20  # Actions keeps 50 annotations a job.
MAX_CHECK_RUN_PAGES = 10
LAG_SECONDS = 5 * MINUTE
JOBS_A_COMMIT = 8  # A kill can cost this many requests.
TURNS_AN_ATTEMPT = 4  # Each turn ends by classifying all the attempt's jobs, so a huge one gets longer turns.
MOST_404S = 5


class ChecksForbidden(Forbidden):
    def __init__(self, refusal: object) -> None:
        super().__init__(
            f"the token may not read annotations ({refusal}), so causes are inferred from the workflow files or stay"
            " unread. No fine-grained personal token can on a private repository. To confirm them, use a classic token"
            " with the repo scope, or a GitHub App with Checks: read"
        )


class ChecksHidden(ChecksForbidden):
    def __init__(self) -> None:
        super().__init__("they answer 404, though their jobs exist")


@dataclass(frozen=True)
class _JobAnnotations:
    job: JobRef
    first_page: Page[Annotation] | None  # It is None if the annotations are gone.
    annotations: list[Annotation]


@dataclass(frozen=True)
class _Batch:
    jobs: list[_JobAnnotations]
    is_last: bool


class ReadAnnotations(Task[_Batch]):
    """Reads some jobs of one attempt. What was paid for is saved even if a later request fails."""

    def __init__(
        self,
        repo_id: int,
        pending: PendingFetch | JobRef,
        jobs: Sequence[JobRef],
        go_on_after: Collection[Cause | None] = (None, *Cause),
    ) -> None:
        """The reading stops after a job whose cause is not in `go_on_after`, since that may spare the others."""
        self.key = FetchKey(Subject.ATTEMPT, pending.run_id, pending.attempt)
        self._repo_id = repo_id
        self._jobs = jobs[: max(JOBS_A_COMMIT, len(jobs) // TURNS_AN_ATTEMPT)]
        self._go_on_after = go_on_after

    def fetch(self, source: RepoSource) -> Iterator[_Batch]:
        batch: list[_JobAnnotations] = []
        try:
            for job in self._jobs:
                if len(batch) == JOBS_A_COMMIT:
                    yield _Batch(batch, is_last=False)
                    batch = []
                batch.append(_fetch_annotations(source, job))
                if _cause_told(batch[-1]) not in self._go_on_after:
                    break
        except CihistError:
            yield _Batch(batch, is_last=True)
            raise
        yield _Batch(batch, is_last=True)

    def save(self, db: sqlite3.Connection, result: _Batch, now: int) -> Saved:
        for read in result.jobs:
            job, page = read.job, read.first_page
            _store(db, read)
            may_be_late = now - (job.completed_at or 0) < LAG_SECONDS and _lacks_a_message(read)
            # The runner leaves a message on every job that it stops, so a reply with none is doubted once.
            if page and (may_be_late or (not read.annotations and annotations.was_stopped_at_work(db, job.id))):
                annotations.set_recheck(db, job.id, now + LAG_SECONDS)
                etags.save(db, _etag_key(job), self._repo_id, None if page.has_next else page.etag)
        if any(read.first_page for read in result.jobs):
            repositories.allow_checks(db, self._repo_id)
        # After a kill before the last batch, the attempt is still in the backlog, and its next turn classifies it.
        if result.is_last:
            verdicts.classify_attempt(db, self.key.id, self.key.attempt)
        return Saved()


class RetryGoneAnnotations(Task[_JobAnnotations]):
    """A missing permission can answer 404 too. If this job can be read after all, the others may be."""

    def __init__(self, repo_id: int, job: JobRef) -> None:
        self.key = FetchKey(Subject.JOB, job.id)
        self._repo_id = repo_id
        self._job = job

    def fetch(self, source: RepoSource) -> Iterator[_JobAnnotations]:
        yield _fetch_annotations(source, self._job)

    def save(self, db: sqlite3.Connection, result: _JobAnnotations, now: int) -> Saved:
        if result.first_page:
            _store(db, result)
            verdicts.classify_attempt(db, self._job.run_id, self._job.attempt)
            annotations.reopen_gone(db, self._repo_id)
        return Saved()


class RecheckAnnotations(Task[_JobAnnotations]):
    """Reads a job once more, in case GitHub's message was late, or its reply empty by mistake."""

    def __init__(self, db: sqlite3.Connection, job: JobRef) -> None:
        self.key = FetchKey(Subject.JOB, job.id)
        self._job = job
        self._etag = etags.load(db, _etag_key(job))

    def fetch(self, source: RepoSource) -> Iterator[_JobAnnotations]:
        yield _fetch_annotations(source, self._job, self._etag)

    def save(self, db: sqlite3.Connection, result: _JobAnnotations, now: int) -> Saved:
        if result.annotations:  # An empty reply must not wipe out what the first one brought.
            _store(db, result)
        annotations.set_recheck(db, self._job.id, None)
        etags.drop(db, _etag_key(self._job))
        verdicts.classify_attempt(db, self._job.run_id, self._job.attempt)
        return Saved()


class CountAnnotations(Task[set[int]]):
    """One request shows which green jobs have no annotations, as most have not."""

    def __init__(self, pending: PendingFetch, suite_id: int, unread: Sequence[JobRef]) -> None:
        self.key = FetchKey(Subject.ATTEMPT, pending.run_id, pending.attempt)
        self._pending = pending
        self._suite_id = suite_id
        self._unread = unread

    def fetch(self, source: RepoSource) -> Iterator[set[int]]:
        def get_page(number: int) -> Page[AnnotationCount]:
            return list_annotation_counts(source.client, source.name, self._suite_id, number)

        pages = None
        # This is only a saving: each job can still be asked.
        with suppress(Forbidden, RequestFailed):
            pages = source.unless_gone(lambda: list(each_page(get_page, MAX_CHECK_RUN_PAGES, "check runs")))
        yield {count.check_run_id for page in pages or () for count in page.rows if count.annotations == 0}

    def save(self, db: sqlite3.Connection, result: set[int], now: int) -> Saved:
        annotations.save_counts(db, self._pending, [job.id for job in self._unread if job.check_run_id in result])
        verdicts.classify_attempt(db, self.key.id, self.key.attempt)
        return Saved()


def fetch_cause(source: RepoSource, job: Job) -> Cause | None:
    """Reads a job that is not stored."""
    read = _fetch_annotations(source, JobRef(job.id, job.check_run_id, 0, 0, job.conclusion or "", job.completed_at))
    return _cause_told(read) or (Cause.UNKNOWN if job.conclusion == "cancelled" else None)


def _fetch_annotations(source: RepoSource, job: JobRef, known: ETag | None = None) -> _JobAnnotations:
    def get_page(number: int) -> Page[Annotation]:
        return list_annotations(source.client, source.name, job.check_run_id, number, known if number == 1 else None)

    try:
        pages = source.unless_gone(lambda: list(each_page(get_page, MAX_ANNOTATION_PAGES, "annotations")))
    except NeedsSingleSignOn:
        raise
    except Forbidden as refusal:
        raise ChecksForbidden(refusal) from None
    source.annotation_404s = 0 if pages else source.annotation_404s + 1
    # GitHub deletes a job together with its annotations, so if the job is there, they are hidden.
    if source.annotation_404s == MOST_404S and _job_exists(source, job):
        raise ChecksHidden
    if pages is None:
        return _JobAnnotations(job, None, [])
    return _JobAnnotations(job, pages[0], [annotation for page in pages for annotation in page.every_row()])


def _store(db: sqlite3.Connection, read: _JobAnnotations) -> None:
    if read.first_page is None:
        annotations.mark_gone(db, read.job.id)
    elif not read.first_page.unchanged:
        annotations.replace(db, read.job.id, read.annotations)


def _job_exists(source: RepoSource, job: JobRef) -> bool:
    return source.unless_gone(lambda: get_run_id_of_job(source.client, source.name, job.id)) is not None


def _cause_told(read: _JobAnnotations) -> Cause | None:
    message = most_telling(errors_in(read.annotations))
    said = read_message(message) if message else None
    return said.cause if said else None


def _lacks_a_message(read: _JobAnnotations) -> bool:
    if read.job.conclusion == "failure":
        return not errors_in(read.annotations)
    return read.job.conclusion in ("cancelled", "timed_out") and _cause_told(read) is None


def _etag_key(job: JobRef) -> str:
    return f"annotations/{job.id}"
