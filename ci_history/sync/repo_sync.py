"""One repository's share of a sync: it takes the planner's next task, runs it, and notes how that went."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from ci_history.github.errors import InconsistentResponse, InvalidResponse, RequestFailed
from ci_history.store import annotations
from ci_history.store.connection import transaction
from ci_history.store.failed_fetches import FetchKey, Subject
from ci_history.sync import window_plan
from ci_history.sync.depth import Stage
from ci_history.sync.files_sync import FilesSync
from ci_history.sync.planner import Planner
from ci_history.sync.repo_session import RepoSession
from ci_history.sync.retry_queue import RetryQueue
from ci_history.sync.task import Task
from ci_history.sync.tasks.annotations import ChecksForbidden, ChecksHidden
from ci_history.sync.tasks.listing import ListWindow
from ci_history.sync.tasks.repository import DescribeRepository
from ci_history.sync.window_set import WindowSet
from ci_history.times import DAY

IDLE_POLL_REQUESTS = 2
FAILURES_TO_STEP_BACK = 3  # After so many in a row, the other repositories go first.
FAILURES_TO_GIVE_UP = 10

_ANNOTATIONS = FetchKey(Subject.ANNOTATIONS)


class RepoSync:
    def __init__(self, session: RepoSession, stages: set[Stage], horizon: int) -> None:
        self.session = session
        self.retries = RetryQueue(session.db, session.repo_id)
        self.complaints: list[str] = []
        self.patience = FAILURES_TO_STEP_BACK
        self._failures_in_a_row = 0
        self._stages = stages
        self._horizon = horizon
        self._windows = WindowSet(session.db, session.repo_id)
        self._planner = Planner(session.db, self._windows, session.read_ahead, stages, horizon)
        self._files = FilesSync(session)
        self._sweep_is_noted = False

    @property
    def keeps_failing(self) -> bool:
        return self._failures_in_a_row >= self.patience

    def poll(self, since: Callable[[], int | None] = lambda: None) -> None:
        """Lists what is new, and plans what to look at again. `since` is asked once GitHub has told the time."""
        session, now = self.session, self.session.client.now
        if not self._windows.by_id:
            first = since()
            self._windows.reach_back(now() - window_plan.RETENTION_SECONDS if first is None else first, now())
        charged_before = session.requests_charged
        while not self._run(ListWindow(session.db, self._windows, self._windows.newest.id)):
            pass
        self.retries.clear(FetchKey(Subject.ACCESS))
        # A new token voids every ETag, so a listing that was free shows that the token is the same.
        token_may_be_new = session.requests_charged > charged_before
        if (first := since()) is not None:
            self._windows.reach_back(first, now())
        repo = session.stored()
        if abs(now() - repo.described_at) > DAY:
            self._run(DescribeRepository(repo.id))
        self._windows.merge_final()
        self._planner.plan_poll(now(), repo.swept_at, token_may_be_new=token_may_be_new)
        self._files.plan_poll(token_may_be_new=token_may_be_new)
        self._note_sweep()

    def step(self, stage: Stage) -> bool:
        """Does the most useful thing that is left, down to that stage. Returns False if there is none."""
        if self.keeps_failing:
            return False
        # Without annotations, only the files can tell a cause, so they go first.
        needs_files = not self._planner.may_read_annotations and Stage.WORKFLOW_FILES in self._stages
        if stage is Stage.CAUSES and needs_files and self._files.step(stage, may_spend=self.session.saw_changes):
            return True
        with closing(self._planner.candidates(stage)) as candidates:
            planned = next((planned for planned in candidates if not self.retries.holds(planned.key)), None)
        if planned is None:
            return stage is Stage.WORKFLOW_FILES and self._files.step(
                stage, may_spend=not self._has_spent_an_idle_poll()
            )
        if planned.can_wait and self._has_spent_an_idle_poll():
            self._planner.cross_off(planned.key, succeeded=False)
        else:
            self._run(planned.build(), planned.stage)
        return True

    def conclude(self, *, whole: bool) -> bool:
        """Notes what is wrong for `status`. Returns whether everything that was wanted is fetched."""
        if whole and not self.keeps_failing and not self._horizon:
            may_read = self._planner.may_read_annotations
            self.retries.drop_outdated(self._stages if may_read else {Stage.NEW_RUNS})
        if not self.session.stored().checks_forbidden:
            self.retries.clear(_ANNOTATIONS)
        failures = list(self.retries.failed.values())
        self.session.update(error=f"{failures[-1].key}: {failures[-1].message}" if failures else None)
        return whole and not self.retries.outstanding

    def _run(self, task: Task[Any], stage: Stage = Stage.NEW_RUNS) -> bool:
        """Returns False while the task's subject has pages to go."""
        succeeded, now = False, self.session.client.now
        try:
            saved = self.session.run(task)
            self._failures_in_a_row = 0
            if not saved.finished:
                return False
            self.retries.clear(task.key)
            succeeded = True
        except ChecksForbidden as refusal:
            self._stop_reading_annotations(refusal)
        except RequestFailed as failure:
            self._failures_in_a_row += not isinstance(failure, InconsistentResponse | InvalidResponse)
            if self.retries.record(task.key, failure, now(), stage):
                self.complaints.append(f"could not fetch {task.key}: {failure}; it will be tried again")
        self._planner.cross_off(task.key, succeeded=succeeded)
        self._note_sweep()
        return True

    def _stop_reading_annotations(self, refusal: ChecksForbidden) -> None:
        """Each sync asks once, so that a better token works at once."""
        session = self.session
        self._planner.may_read_annotations = False
        with transaction(session.db):
            session.update(checks_forbidden=True)
            if isinstance(refusal, ChecksHidden):
                annotations.reopen_gone(session.db, session.repo_id)
            if self.retries.record(_ANNOTATIONS, refusal, session.client.now(), Stage.CAUSES):
                self.complaints.append(str(refusal))

    def _has_spent_an_idle_poll(self) -> bool:
        """Asking after a run costs a request the first time, so idle polls take those in turns."""
        return not self.session.saw_changes and self.session.requests_charged >= IDLE_POLL_REQUESTS

    def _note_sweep(self) -> None:
        if self._planner.has_swept and not self._sweep_is_noted:
            self._sweep_is_noted = True
            self.session.update(swept_at=self.session.client.now())
