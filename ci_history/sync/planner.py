"""Decides what one repository fetches next. It reads the backlog, and makes no request."""

import heapq
import sqlite3
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from typing import Any

from ci_history.causes.missing import MissingEvidence
from ci_history.causes.model import AttemptKey
from ci_history.store import annotations, backlog, findings_backlog, open_jobs, workflows
from ci_history.store.backlog import PendingFetch, UnfinishedRun
from ci_history.store.failed_fetches import FetchKey, Subject
from ci_history.store.listing_model import Window
from ci_history.sync import reading_order, window_plan
from ci_history.sync.depth import STAGE_OF, Stage
from ci_history.sync.read_ahead import NextBatch, ReadAhead
from ci_history.sync.task import Task
from ci_history.sync.tasks.annotations import (
    CountAnnotations,
    ReadAnnotations,
    RecheckAnnotations,
    RetryGoneAnnotations,
)
from ci_history.sync.tasks.batches import Batch
from ci_history.sync.tasks.job_lists import FetchJobList
from ci_history.sync.tasks.listing import ListWindow, window_key
from ci_history.sync.tasks.open_jobs import PeekAtJobs, is_due
from ci_history.sync.tasks.repository import ListWorkflows
from ci_history.sync.tasks.runs import FetchEarlierAttempt, RefreshRun
from ci_history.sync.window_set import WindowSet
from ci_history.times import DAY, WEEK

WORTH_COUNTING = 3  # With fewer jobs, asking which of them have annotations saves nothing.


@dataclass(frozen=True)
class Planned:
    """A task is built only when its turn comes, since that takes queries."""

    key: FetchKey
    build: Callable[[], Task[Any]]
    stage: Stage = Stage.NEW_RUNS
    can_wait: bool = False  # An idle poll may leave it for the next.


def task_for(db: sqlite3.Connection, repo_id: int, pending: PendingFetch) -> Task[Any]:
    match pending.missing:
        case MissingEvidence.OUTCOME:
            return FetchEarlierAttempt(db, repo_id, pending)
        case MissingEvidence.STOPPED_JOBS | MissingEvidence.PREVIEWED_JOBS | MissingEvidence.GREEN_JOBS:
            return FetchJobList(db, repo_id, pending)
        case MissingEvidence.TELLING_ANNOTATIONS:
            return ReadAnnotations(repo_id, pending, *reading_order.telling_jobs(db, pending))
        case MissingEvidence.OTHER_ANNOTATIONS:
            return ReadAnnotations(repo_id, pending, backlog.unread_jobs(db, pending, stopped=True))
        case MissingEvidence.GREEN_ANNOTATIONS:
            unread = backlog.unread_jobs(db, pending, stopped=False)
            if len(unread) >= WORTH_COUNTING and (suite_id := annotations.uncounted_suite(db, pending)):
                return CountAnnotations(pending, suite_id, unread)
            return ReadAnnotations(repo_id, pending, unread)


def _planned_batch(batch: Batch, missing: MissingEvidence) -> Planned:
    return Planned(batch.key, lambda: batch, STAGE_OF[missing])


class Planner:
    def __init__(
        self, db: sqlite3.Connection, windows: WindowSet, read_ahead: ReadAhead, stages: set[Stage], horizon: int
    ) -> None:
        """Work on runs created before `horizon` is left for another sync."""
        self.may_read_annotations = True
        self._db = db
        self._windows = windows
        self._repo_id = windows.repo_id
        self._read_ahead = read_ahead
        self._stages = stages
        self._horizon = horizon
        self._follow_ups: dict[FetchKey, Planned] = {}
        self._sweep: dict[FetchKey, Planned] | None = None
        self._wanted_first: list[AttemptKey] | None = None
        self._workflows_are_listed = False
        self._follow_up_was_last = False

    @property
    def has_swept(self) -> bool:
        return self._sweep == {}

    def plan_poll(self, now: int, swept_at: int | None, *, token_may_be_new: bool) -> None:
        """Chooses what to look at again, once the newest runs are listed. A sync sweeps only once."""
        windows = list(self._windows.by_id.values())
        if self._sweep is None:
            chosen = map(self._list_window, window_plan.choose_sweep(windows, now, swept_at))
            self._sweep = {planned.key: planned for planned in chosen}
        follow_ups = list(self._unfinished_runs(windows, now))
        if Stage.CAUSES in self._stages:
            follow_ups += [*self._second_readings(now, token_may_be_new), *self._peeks(now)]
        self._follow_ups = {planned.key: planned for planned in follow_ups}
        self._wanted_first = None

    def candidates(self, stage: Stage) -> Generator[Planned, None, None]:
        """Yields what is left to do down to that stage, the most useful first."""
        if not self._workflows_are_listed and workflows.need_looking_up(self._db, self._repo_id):
            yield Planned(ListWorkflows.key, partial(ListWorkflows, self._db, self._repo_id))
        # Follow-ups take turns with the backlog, or they could use up a small budget at every poll.
        if not self._follow_up_was_last:
            yield from self._follow_ups.values()
        yield from self._listing_and_evidence(stage)
        if stage is Stage.FINDINGS:
            yield from self._for_the_findings()
        yield from self._follow_ups.values()
        yield from (self._sweep or {}).values()

    def cross_off(self, key: FetchKey, *, succeeded: bool) -> None:
        self._workflows_are_listed |= succeeded and key == ListWorkflows.key
        self._follow_up_was_last = self._follow_ups.pop(key, None) is not None
        if self._sweep:
            self._sweep.pop(key, None)

    def _listing_and_evidence(self, stage: Stage) -> Iterator[Planned]:
        """The two go together, newest first, so that a spent budget leaves a true answer about the last days."""
        unlisted = [
            window
            for window in self._windows.unlisted()
            if window.missing_runs or window.repeats or window_plan.frontier(window) > self._horizon
        ]
        batches: dict[MissingEvidence, NextBatch | None] = {}
        short_batches: dict[MissingEvidence, Planned] = {}
        with ExitStack() as cursors:
            queues = [
                cursors.enter_context(closing(backlog.newest_first(self._db, self._repo_id, missing, self._horizon)))
                for missing, its_stage in STAGE_OF.items()
                if its_stage <= stage
                and its_stage in self._stages
                and (self.may_read_annotations or not missing.is_annotations)
            ]
            for pending in heapq.merge(*queues, key=lambda pending: -pending.created_at):
                while unlisted and window_plan.frontier(unlisted[0]) - 1 > pending.created_at:
                    yield self._list_window(unlisted.pop(0))
                missing = pending.missing
                if missing not in batches:
                    batches[missing] = self._read_ahead.next_batch(missing, self._horizon)
                batch = batches[missing]
                if batch is None or (pending.run_id, pending.attempt) not in batch.attempts:
                    yield self._by_rest(pending)
                    continue
                planned = _planned_batch(batch.task, missing) if batch.task else self._by_rest(pending)
                if batch.should_fill_up:
                    short_batches[missing] = planned
                else:
                    yield planned
        yield from map(self._list_window, unlisted)
        # Suites go first, since what they leave to REST can add to the other batches.
        yield from (short_batches[missing] for missing in STAGE_OF if missing in short_batches)

    def _for_the_findings(self) -> Iterator[Planned]:
        if self._wanted_first is None:
            self._wanted_first = findings_backlog.wanted_first(self._db, self._repo_id, self._horizon)
        for run_id, number in list(self._wanted_first):
            pending = next((one for one in backlog.of_run(self._db, run_id) if one.attempt == number), None)
            if pending and pending.missing in (MissingEvidence.PREVIEWED_JOBS, MissingEvidence.GREEN_JOBS):
                yield self._by_rest(pending)
            else:
                self._wanted_first.remove((run_id, number))

    def _by_rest(self, pending: PendingFetch) -> Planned:
        key = FetchKey(Subject.ATTEMPT, pending.run_id, pending.attempt)
        return Planned(key, partial(task_for, self._db, self._repo_id, pending), STAGE_OF[pending.missing])

    def _unfinished_runs(self, windows: list[Window], now: int) -> Iterator[Planned]:
        """Each unfinished run is seen in its window or asked for by id, whichever costs less."""
        window_of: dict[UnfinishedRun, Window | None] = {}
        for run in backlog.unfinished_runs(self._db, self._repo_id):
            if window_plan.is_due(run.watched_from, run.checked_at, now):
                window_of[run] = next((window for window in windows if window.holds(run.created_at)), None)
        due_in = Counter(window_of.values())
        for run, window in window_of.items():
            # A listing cannot show that a run was deleted, so each is asked for by id now and then.
            if window and now - run.checked_at < WEEK:
                if window.ends_at is None or not window.is_listed:
                    continue
                if due_in[window] >= window.pages or window_key(window) in (self._sweep or ()):
                    yield self._list_window(window)
                    continue
            refresh = partial(RefreshRun, self._db, self._repo_id, run.id)
            yield Planned(FetchKey(Subject.RUN, run.id), refresh, can_wait=now - run.checked_at <= DAY)

    def _second_readings(self, now: int, token_may_be_new: bool) -> Iterator[Planned]:
        for job in backlog.jobs_to_recheck(self._db, self._repo_id, now):
            yield Planned(FetchKey(Subject.JOB, job.id), partial(RecheckAnnotations, self._db, job), Stage.CAUSES)
        if token_may_be_new and (gone := backlog.doubtful_gone_job(self._db, self._repo_id)):
            retry = partial(RetryGoneAnnotations, self._repo_id, gone)
            yield Planned(FetchKey(Subject.JOB, gone.id), retry, Stage.CAUSES)

    def _peeks(self, now: int) -> Iterator[Planned]:
        for run in open_jobs.unfinished(self._db, self._repo_id, now - open_jobs.PEEK_AFTER_SECONDS):
            if is_due(run, now):
                peek = partial(PeekAtJobs, self._db, self._repo_id, run)
                yield Planned(FetchKey(Subject.OPEN_JOBS, run.run_id), peek, Stage.CAUSES, can_wait=True)

    def _list_window(self, window: Window) -> Planned:
        return Planned(window_key(window), partial(ListWindow, self._db, self._windows, window.id))
