"""One repository's share of a sync: it takes the planner's next task, runs it, and notes how that went."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from ci_history.github.errors import RequestFailed
from ci_history.sync import window_plan
from ci_history.sync.depth import Stage
from ci_history.sync.planner import Planner
from ci_history.sync.repo_session import RepoSession
from ci_history.sync.retry_queue import RetryQueue
from ci_history.sync.task import Task
from ci_history.sync.tasks.annotations import ChecksForbidden
from ci_history.sync.tasks.listing import ListWindow
from ci_history.sync.tasks.repository import DescribeRepository
from ci_history.sync.window_set import WindowSet
from ci_history.times import DAY

IDLE_POLL_REQUESTS = 2


class RepoSync:
    def __init__(self, session: RepoSession, last_stage: Stage, horizon: int) -> None:
        self.session = session
        self.retries = RetryQueue(session.db, session.repo_id)
        self.forbidden: ChecksForbidden | None = None
        self._windows = WindowSet(session.db, session.repo_id)
        self._planner = Planner(session.db, self._windows, last_stage, horizon)
        self._sweep_is_noted = False

    def poll(self, since: Callable[[], int | None] = lambda: None) -> None:
        """Lists what is new, and plans what to look at again. `since` is asked once GitHub has told the time."""
        session, now = self.session, self.session.client.now
        if not self._windows.by_id:
            first = since()
            self._windows.reach_back(now() - window_plan.RETENTION_SECONDS if first is None else first, now())
        self._run(ListWindow(session.db, self._windows, self._windows.newest.id))
        if (first := since()) is not None:
            self._windows.reach_back(first, now())
        repo = session.stored()
        if now() - repo.described_at > DAY:
            self._run(DescribeRepository(repo.id))
        self._windows.merge_final()
        self._planner.plan_poll(now(), repo.swept_at)
        self._note_sweep()

    def step(self, stage: Stage) -> bool:
        """Does the most useful thing that is left, down to that stage. Returns False if there is none."""
        with closing(self._planner.candidates(stage)) as candidates:
            planned = next((planned for planned in candidates if not self.retries.holds(planned.key)), None)
        if planned is None:
            return False
        if planned.can_wait and self._has_spent_an_idle_poll():
            self._planner.cross_off(planned.key, succeeded=False)
        else:
            self._run(planned.build())
        return True

    def _run(self, task: Task[Any]) -> None:
        succeeded = False
        try:
            if not self.session.run(task).finished:
                return
            self.retries.clear(task.key)
            succeeded = True
        except ChecksForbidden as refusal:
            self.forbidden = refusal
            self._planner.may_read_annotations = False
            self.session.update(checks_forbidden=True)
        except RequestFailed as failure:
            self.retries.record(task.key, failure, self.session.client.now())
        self._planner.cross_off(task.key, succeeded=succeeded)
        self._note_sweep()

    def _has_spent_an_idle_poll(self) -> bool:
        """Asking after a run costs a request the first time, so idle polls take those in turns."""
        return not self.session.saw_changes and self.session.requests_charged >= IDLE_POLL_REQUESTS

    def _note_sweep(self) -> None:
        if self._planner.has_swept and not self._sweep_is_noted:
            self._sweep_is_noted = True
            self.session.update(swept_at=self.session.client.now())
