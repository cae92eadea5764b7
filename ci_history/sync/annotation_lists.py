"""Fetches jobs' annotations, at a request a job."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ci_history.causes.messages import most_telling
from ci_history.github.errors import Forbidden, NeedsSingleSignOn, RequestFailed
from ci_history.github.replies import Reply
from ci_history.github.values import Annotation, items, optional, parse_annotation, required
from ci_history.store import annotations, backlog, etags, verdicts
from ci_history.store.backlog import JobRef, MissingEvidence, PendingFetch
from ci_history.store.database import transaction
from ci_history.sync.repo_session import RepoSession
from ci_history.times import MINUTE

MAX_ANNOTATION_PAGES = 20  # Actions keeps 50 annotations a job
MAX_CHECK_RUN_PAGES = 10
BATCH = 8  # jobs between commits: what a kill can cost
LAG_SECONDS = 5 * MINUTE
WORTH_COUNTING = 3  # jobs; with fewer, asking which of them have annotations saves nothing


class ChecksForbidden(Forbidden):
    def __init__(self) -> None:
        super().__init__(
            "the token may not read annotations, so causes stay unread. No fine-grained personal token can on a"
            " private repository: use a classic token with the repo scope, or a GitHub App with Checks: read"
        )


@dataclass(frozen=True)
class _Read:
    job: JobRef
    first_page: Reply | None  # None if they are gone
    annotations: list[Annotation]


def fetch_for(session: RepoSession, pending_fetch: PendingFetch) -> None:
    if pending_fetch.need == MissingEvidence.TELLING_ANNOTATIONS:
        return fetch(session, [backlog.telling_job(session.db, pending_fetch)])
    unread = backlog.unread_jobs(
        session.db, pending_fetch, stopped=pending_fetch.need == MissingEvidence.OTHER_ANNOTATIONS
    )
    worth_counting = pending_fetch.need == MissingEvidence.GREEN_ANNOTATIONS and len(unread) >= WORTH_COUNTING
    if worth_counting and (suite_id := annotations.uncounted_suite(session.db, pending_fetch)):
        return _count(session, pending_fetch, suite_id, unread)
    return fetch(session, unread[:BATCH])


def fetch(session: RepoSession, jobs: Sequence[JobRef], *, again: bool = False) -> None:
    """The jobs are of one attempt. What was paid for is stored even if a later request fails."""
    reads = []
    try:
        for job in jobs:
            reads.append(_read(session, job, again))
    except NeedsSingleSignOn:
        raise
    except Forbidden:
        session.update(checks_forbidden=True)
        raise ChecksForbidden from None
    finally:
        if reads:
            _store(session, reads, again)


def _read(session: RepoSession, job: JobRef, again: bool) -> _Read:
    known = etags.load(session.db, _etag_key(job)) if again else None
    path = f"/check-runs/{job.check_run_id}/annotations"
    replies = session.all_pages(path, MAX_ANNOTATION_PAGES, "annotations", known=known)
    rows = [row for reply in replies or () if not reply.unchanged for row in items(reply.json)]
    return _Read(job, replies[0] if replies else None, [parse_annotation(row) for row in rows])


def _store(session: RepoSession, reads: list[_Read], again: bool) -> None:
    db, now = session.db, session.client.now()
    with transaction(db):
        for read in reads:
            job, page = read.job, read.first_page
            if page is None:
                annotations.mark_gone(db, job.id)
            elif not page.unchanged:
                annotations.replace(db, job.id, read.annotations)
            if again:
                annotations.set_recheck(db, job.id, None)
                etags.drop(db, _etag_key(job))
            elif page and now - (job.completed_at or 0) < LAG_SECONDS and _lacks_a_message(read):
                annotations.set_recheck(db, job.id, now + LAG_SECONDS)
                etags.save(db, _etag_key(job), session.repo.id, None if page.has_next else page.etag)
        verdicts.classify_attempt(db, job.run_id, job.attempt)
        if session.repo.checks_forbidden:
            session.update(checks_forbidden=False)


def _lacks_a_message(read: _Read) -> bool:
    errors = [note.message for note in read.annotations if note.level == "failure" and note.message]
    if read.job.conclusion == "failure":
        return not errors
    return read.job.conclusion in ("cancelled", "timed_out") and most_telling(errors) is None


def _count(session: RepoSession, pending_fetch: PendingFetch, suite_id: int, unread: list[JobRef]) -> None:
    """One request shows which green jobs have no annotations, as most have not."""
    with_none = set()
    with suppress(Forbidden, RequestFailed):  # only a saving: each job can still be asked
        path = f"/check-suites/{suite_id}/check-runs"
        for reply in session.all_pages(path, MAX_CHECK_RUN_PAGES, "check runs", {"filter": "all"}) or ():
            for row in items(reply.json, "check_runs"):
                if optional(required(row, "output", dict), "annotations_count", int) == 0:
                    with_none.add(required(row, "id", int))
    with transaction(session.db):
        annotations.save_counts(session.db, pending_fetch, [job.id for job in unread if job.check_run_id in with_none])
        verdicts.classify_attempt(session.db, pending_fetch.run_id, pending_fetch.attempt)


def _etag_key(job: JobRef) -> str:
    return f"annotations/{job.id}"
