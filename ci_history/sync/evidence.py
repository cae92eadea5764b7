"""Fetches whatever an attempt lacks next, and single runs."""

from ci_history.github.errors import OddReply
from ci_history.github.values import parse_run
from ci_history.store import etags, runs
from ci_history.store.backlog import ANNOTATION_NEEDS, Lack, Need
from ci_history.store.database import transaction
from ci_history.sync import annotation_lists
from ci_history.sync.job_lists import JobLists
from ci_history.sync.remote import Remote


class EvidenceFetcher:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._job_lists = JobLists(remote)

    def supply(self, lack: Lack) -> None:
        """Always makes progress or raises, so that a loop over the backlog ends."""
        if lack.need == Need.OUTCOME:
            self._fetch_earlier_attempt(lack)
        elif lack.need in ANNOTATION_NEEDS:
            annotation_lists.fetch_for(self._remote, lack)
        else:
            self._job_lists.fetch(lack)

    def refresh_run(self, run_id: int) -> bool:
        """Of a stored run. Returns whether it had changed."""
        remote, db, key = self._remote, self._remote.db, runs.etag_key(run_id)
        reply = remote.get_unless_gone(f"/actions/runs/{run_id}", known=etags.load(db, key))
        now = remote.client.now()
        with transaction(db):
            runs.mark_checked(db, run_id, now)
            if reply is None:
                runs.mark_gone(db, run_id)
                etags.drop(db, key)
                return True
            if reply.unchanged:
                return False
            run = parse_run(reply.json)
            etags.save(db, key, remote.repo.id, None if run.conclusion else reply.validator)
            return runs.save_runs(db, remote.repo.id, [run], now)

    def _fetch_earlier_attempt(self, lack: Lack) -> None:
        remote = self._remote
        reply = remote.get_unless_gone(f"/actions/runs/{lack.run_id}/attempts/{lack.attempt}")
        with transaction(remote.db):
            if reply is None:
                runs.mark_gone(remote.db, lack.run_id, lack.attempt)
                return
            run = parse_run(reply.json)
            if (run.id, run.attempt, run.status) != (lack.run_id, lack.attempt, "completed"):
                raise OddReply(f"GitHub answered with attempt {run.attempt} of run {run.id}, {run.status}")
            runs.save_runs(remote.db, remote.repo.id, [run], remote.client.now())
