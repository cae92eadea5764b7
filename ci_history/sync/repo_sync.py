"""One repository's share of a sync: what it should fetch next."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from ci_history.github.errors import RequestFailed
from ci_history.store import backlog, workflows
from ci_history.store.backlog import ANNOTATION_NEEDS, MissingEvidence, UnfinishedRun
from ci_history.store.database import transaction
from ci_history.store.window import Window
from ci_history.sync import annotation_lists, planning
from ci_history.sync.annotation_lists import ChecksForbidden
from ci_history.sync.evidence import EvidenceFetcher
from ci_history.sync.listing import Listing
from ci_history.sync.repo_session import RepoSession
from ci_history.sync.retry_queue import RetryQueue
from ci_history.times import DAY, WEEK, iso

IDLE_POLL_REQUESTS = 2


@dataclass(frozen=True)
class Task:
    item: str  # names it to the user, and in the record of setbacks
    run: Callable[[], bool | None]  # False while the item has pages to go


class RepoSync:
    def __init__(self, session: RepoSession, needs: list[MissingEvidence], horizon: int) -> None:
        """Work on runs created before `horizon` is left for another sync."""
        self.session = session
        self.retries = RetryQueue(session.db, session.repo.id)
        self.forbidden: ChecksForbidden | None = None
        self._needs = needs
        self._horizon = horizon
        self._listing = Listing(session)
        self._evidence = EvidenceFetcher(session)
        self._follow_ups: dict[str, Task] = {}
        self._sweep: dict[str, Task] | None = None
        self._workflows_looked_up = False

    def poll(self, since: Callable[[], int | None] = lambda: None) -> None:
        """Lists what is new, and plans what to look at again. `since` is asked once GitHub has told the time."""
        if not self._listing.windows:
            first = since()
            self._listing.reach_back(self.session.client.now() - planning.RETENTION_SECONDS if first is None else first)
        self._perform(Task("the newest runs", self._listing.list_newest))
        if (first := since()) is not None:
            self._listing.reach_back(first)
        if self.session.client.now() - self.session.repo.described_at > DAY:
            self._perform(Task("the repository", self._describe))
        self._plan(self.session.client.now())

    def step(self, deepest: MissingEvidence) -> bool:
        """Does the most useful thing that is left, down to that need. Returns False if there is none."""
        with closing(self._tasks(deepest)) as tasks:
            task = next((task for task in tasks if not self.retries.holds(task.item)), None)
        if task:
            self._perform(task)
        return task is not None

    def _perform(self, task: Task) -> None:
        try:
            if task.run() is False:
                return
            self.retries.clear(task.item)
        except ChecksForbidden as refusal:
            self.forbidden = refusal
        except RequestFailed as failure:
            self.retries.record(task.item, failure, self.session.client.now())
        self._follow_ups.pop(task.item, None)
        if self._sweep and self._sweep.pop(task.item, None) and not self._sweep:
            self.session.update(swept_at=self.session.client.now())

    def _tasks(self, deepest: MissingEvidence) -> Generator[Task, None, None]:
        db, repo_id = self.session.db, self.session.repo.id
        if not self._workflows_looked_up and workflows.need_looking_up(db, repo_id):
            yield Task("the workflows", self._look_up_workflows)
        yield from self._follow_ups.values()

        # Listing and causes go together, newest first.
        unlisted = [w for w in self._listing.unlisted() if w.missing_runs or planning.frontier(w) > self._horizon]
        needs = [n for n in self._needs if n <= deepest and not (self.forbidden and n in ANNOTATION_NEEDS)]
        with closing(backlog.newest_first(db, repo_id, needs, self._horizon)) as pending_fetches:
            for pending_fetch in pending_fetches:
                while unlisted and planning.frontier(unlisted[0]) - 1 > pending_fetch.created_at:
                    yield self._window_task(unlisted.pop(0))
                yield Task(
                    f"run {pending_fetch.run_id} attempt {pending_fetch.attempt}",
                    partial(self._evidence.fetch, pending_fetch),
                )
        yield from map(self._window_task, unlisted)
        yield from (self._sweep or {}).values()

    def _plan(self, now: int) -> None:
        self._listing.tidy()
        windows = list(self._listing.windows.values())
        if self._sweep is None:
            chosen = planning.choose_sweep(windows, now, self.session.repo.swept_at)
            self._sweep = {task.item: task for task in map(self._window_task, chosen)}
            if not chosen:
                self.session.update(swept_at=now)
        tasks = list(self._unfinished_tasks(windows, now))
        if self._needs:
            for job in backlog.jobs_to_recheck(self.session.db, self.session.repo.id, now):
                tasks.append(Task(f"job {job.id}", partial(annotation_lists.fetch, self.session, [job], again=True)))
        self._follow_ups = {task.item: task for task in tasks}

    def _unfinished_tasks(self, windows: list[Window], now: int) -> Iterator[Task]:
        """Each unfinished run is seen in its window or asked for by id, whichever costs less."""
        unfinished = backlog.unfinished_runs(self.session.db, self.session.repo.id)
        due = [
            (run, next((window for window in windows if window.holds(run.created_at)), None))
            for run in unfinished
            if planning.is_due(run.watched_from, run.checked_at, now)
        ]
        due_in = Counter(window for _, window in due)
        for run, window in due:
            # A listing cannot show that a run was deleted, so each is asked for by id now and then.
            if window and now - run.checked_at < WEEK:
                if window.ends_at is None or not window.is_listed:
                    continue
                relist = self._window_task(window)
                if due_in[window] >= window.pages or relist.item in (self._sweep or ()):
                    yield relist
                    continue
            yield Task(f"run {run.id}", partial(self._ask_after, run))

    def _ask_after(self, run: UnfinishedRun) -> None:
        # The first time costs a request even if nothing changed, so idle polls take those in turns.
        idle = not self._listing.saw_changes and self.session.charged >= IDLE_POLL_REQUESTS
        if not idle or self.session.client.now() - run.checked_at > DAY:
            self._listing.saw_changes |= self._evidence.refresh_run(run.id)

    def _window_task(self, window: Window) -> Task:
        return Task(f"the runs up to {iso(window.ends_at or 0)}", partial(self._listing.list_next_page, window.id))

    def _look_up_workflows(self) -> None:
        self.session.look_up_workflows()
        self._workflows_looked_up = True

    def _describe(self) -> None:
        self.session.describe()
        with transaction(self.session.db):
            self.session.update(described_at=self.session.client.now())
            workflows.set_looked_up(self.session.db, self.session.repo.id, False)
