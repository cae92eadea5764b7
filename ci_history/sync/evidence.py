"""Fetches whatever an attempt lacks next, and single runs."""

from ci_history.github.errors import InvalidResponse
from ci_history.github.values import parse_run
from ci_history.store import etags, runs
from ci_history.store.backlog import ANNOTATION_NEEDS, MissingEvidence, PendingFetch
from ci_history.store.database import transaction
from ci_history.sync import annotation_lists
from ci_history.sync.job_lists import JobLists
from ci_history.sync.repo_session import RepoSession


class EvidenceFetcher:
    def __init__(self, session: RepoSession) -> None:
        self._session = session
        self._job_lists = JobLists(session)

    def fetch(self, pending_fetch: PendingFetch) -> None:
        """Always makes progress or raises, so that a loop over the backlog ends."""
        if pending_fetch.need == MissingEvidence.OUTCOME:
            self._fetch_earlier_attempt(pending_fetch)
        elif pending_fetch.need in ANNOTATION_NEEDS:
            annotation_lists.fetch_for(self._session, pending_fetch)
        else:
            self._job_lists.fetch(pending_fetch)

    def refresh_run(self, run_id: int) -> bool:
        """Of a stored run. Returns whether it had changed."""
        session, db, key = self._session, self._session.db, runs.etag_key(run_id)
        reply = session.get_unless_gone(f"/actions/runs/{run_id}", known=etags.load(db, key))
        now = session.client.now()
        with transaction(db):
            runs.mark_checked(db, run_id, now)
            if reply is None:
                runs.mark_gone(db, run_id)
                etags.drop(db, key)
                return True
            if reply.unchanged:
                return False
            run = parse_run(reply.json)
            etags.save(db, key, session.repo.id, None if run.conclusion else reply.etag)
            return runs.save_runs(db, session.repo.id, [run], now)

    def _fetch_earlier_attempt(self, pending_fetch: PendingFetch) -> None:
        session = self._session
        reply = session.get_unless_gone(f"/actions/runs/{pending_fetch.run_id}/attempts/{pending_fetch.attempt}")
        with transaction(session.db):
            if reply is None:
                runs.mark_gone(session.db, pending_fetch.run_id, pending_fetch.attempt)
                return
            run = parse_run(reply.json)
            if (run.id, run.attempt, run.status) != (pending_fetch.run_id, pending_fetch.attempt, "completed"):
                raise InvalidResponse(f"GitHub answered with attempt {run.attempt} of run {run.id}, {run.status}")
            runs.save_runs(session.db, session.repo.id, [run], session.client.now())
