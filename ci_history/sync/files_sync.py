"""One repository's workflow files. They are optional, so no failure here is spoken of or fails the sync."""

import logging
from typing import Any

from ci_history.errors import CihistError
from ci_history.github.errors import Conflict, Forbidden, NotFound, Outage, RequestFailed
from ci_history.store import from_files, workflow_files
from ci_history.store.connection import transaction
from ci_history.store.repositories import FilesProblem, Repository
from ci_history.sync.depth import Stage
from ci_history.sync.repo_session import RepoSession
from ci_history.sync.task import Task
from ci_history.sync.tasks.files import DateFile, FetchBlob, ListFiles, PollFiles, drop_commit, drop_files
from ci_history.times import DAY, HOUR, MINUTE

ANONYMOUS_POLL_SECONDS = 6 * HOUR  # Without a token, even an unchanged answer is charged.
FIRST_RETRY_SECONDS = 15 * MINUTE
MOST_DOUBLINGS = 7
MOST_FAILED_BLOBS = 3

log = logging.getLogger(__name__)


class FilesSync:
    def __init__(self, session: RepoSession) -> None:
        self._session = session
        self._stages_left: set[Stage] = set()
        self._has_asked = False
        self._failed_blobs: set[str] = set()

    def plan_poll(self, *, token_may_be_new: bool) -> None:
        session = self._session
        self._stages_left, self._has_asked = set(Stage), False
        self._failed_blobs.clear()
        repo = session.stored()
        is_refused = repo.files_problem in (FilesProblem.FORBIDDEN, FilesProblem.NOT_FOUND)
        if is_refused and token_may_be_new and not session.client.credentials.anonymous:
            # New runs void the listing's ETag too, so a busy repository is asked only hourly.
            is_an_hour_on = session.client.now() - (repo.files_checked_at or 0) >= HOUR
            if is_an_hour_on or not session.saw_changes:
                session.update(files_due_at=None)

    def step(self, stage: Stage, *, may_spend: bool) -> bool:
        """Returns False if nothing is left. Without `may_spend`, it goes on only with what is known to be new."""
        if stage not in self._stages_left:
            return False
        session, repo = self._session, self._session.stored()
        may_spend &= session.client.budget.requests_left() >= 1
        if self._ask_for_commit(repo, may_spend):
            return True
        # After a failure, the rest waits until the commit has been asked for again.
        is_held = repo.files_problem and not self._failed_blobs
        if not is_held and (self._fetch_next(repo, may_spend) or (may_spend and self._date_next(repo))):
            return True
        self._stages_left.discard(stage)
        with transaction(session.db):
            from_files.derive(session.db)
        return False

    def _ask_for_commit(self, repo: Repository, may_spend: bool) -> bool:
        session, now = self._session, self._session.client.now()
        # No wait is longer than a day, so a later time was stored by a wrong clock.
        is_waiting = now < (repo.files_due_at or 0) <= now + DAY
        if self._has_asked or is_waiting or (repo.files_checked_at is not None and not may_spend):
            return False
        self._has_asked = True
        if not workflow_files.paths_with_runs(session.db, repo.id):
            return False
        wait_seconds = ANONYMOUS_POLL_SECONDS if session.client.credentials.anonymous else 0
        self._run(PollFiles(session.db, repo, wait_seconds))
        return True

    def _fetch_next(self, repo: Repository, may_spend: bool) -> bool:
        if repo.files_latest_commit and repo.files_latest_commit != repo.files_commit:
            if repo.files_failures and not may_spend:
                return False
            self._run(ListFiles(repo.id, repo.files_latest_commit))
            return True
        pending = [
            file
            for file in workflow_files.wanted(self._session.db, repo)
            if file.is_pending and file.blob_sha not in self._failed_blobs and (may_spend or not file.failures)
        ]
        if not pending or len(self._failed_blobs) >= MOST_FAILED_BLOBS:
            if repo.files_failures and not repo.files_problem and may_spend:
                self._session.update(files_failures=0)
            return False
        # A file that always fails must not hold up the others.
        file = min(pending, key=lambda file: file.failures)
        if not self._run(FetchBlob(file.blob_sha)):
            self._failed_blobs.add(file.blob_sha)
            workflow_files.note_failure(self._session.db, repo.id, file.path)
        return True

    def _date_next(self, repo: Repository) -> bool:
        # An idle poll has learnt nothing that could make a date matter.
        path = workflow_files.worth_dating(self._session.db, repo) if self._session.requests_charged else None
        return path is not None and not repo.files_problem and self._run(DateFile(repo.id, path))

    def _run(self, task: Task[Any]) -> bool:
        try:
            self._session.run(task)
        except (Forbidden, NotFound, RequestFailed, Outage) as failure:
            # Many failures in a row count as an outage, but here they may be the files' alone.
            if isinstance(failure, Outage) and not self._session.client.server_answers():
                raise
            log.info("%s failed: %s", task.key, failure)
            self._note(task, _problem(task, failure))
            return False
        return True

    def _note(self, task: Task[Any], problem: FilesProblem) -> None:
        session, now = self._session, self._session.client.now()
        failures = session.stored().files_failures
        wait_seconds = min(DAY, FIRST_RETRY_SECONDS << min(failures, MOST_DOUBLINGS))
        with transaction(session.db):
            if problem is not FilesProblem.FAILED:
                # Files that can no longer be checked would go out of date unseen.
                drop_files(session.db, session.repo_id)
                if isinstance(task, PollFiles):
                    drop_commit(session.db, session.repo_id)
                    wait_seconds = DAY
            session.update(
                files_problem=problem,
                files_failures=failures + 1,
                files_checked_at=now,
                files_due_at=now + wait_seconds,
            )


def _problem(task: Task[Any], failure: CihistError) -> FilesProblem:
    if isinstance(failure, Forbidden):
        return FilesProblem.FORBIDDEN
    # The last commit that touched the folder may be the one that deleted it.
    if isinstance(failure, NotFound | Conflict) and not isinstance(task, FetchBlob):
        return FilesProblem.NOT_FOUND
    return FilesProblem.FAILED
