"""Reads what the rules need. Where reading it all would be slow, a rule says first which part can matter."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile

from ci_history.analysis import time_limits
from ci_history.analysis.activity import deciding_clean_runs
from ci_history.analysis.history import History
from ci_history.analysis.rule_input import RuleInput, TroubledRunner
from ci_history.analysis.rules import no_cancel, runner_trouble, stuck_group
from ci_history.analysis.streaks import latest_streak
from ci_history.analysis.time_limits import Diagnosis, TimeLimit
from ci_history.app import file_inputs
from ci_history.causes.vocabulary import Cause
from ci_history.queries import attempts, job_endings, job_times, runners
from ci_history.queries.attempts import Attempt
from ci_history.queries.coverage import Coverage
from ci_history.queries.dropped_jobs import dropped_jobs
from ci_history.queries.refusals import refusal_messages
from ci_history.queries.selection import Selection
from ci_history.queries.workflows import workflows_by_repo


def read_rule_inputs(db: sqlite3.Connection, selection: Selection, coverages: list[Coverage]) -> Iterator[RuleInput]:
    """Yields one repository at a time, so that a large report never holds all their attempts at once."""
    workflows = workflows_by_repo(db)
    for coverage in coverages:
        name = coverage.repo.name
        in_repo = selection.only(name)
        in_period = attempts.selected(db, in_repo)
        successors = attempts.successors_outside(db, in_period)
        yield _rule_input(db, in_repo, History(coverage, in_repo.until, workflows.get(name, {}), in_period, successors))


def _rule_input(db: sqlite3.Connection, selection: Selection, history: History) -> RuleInput:
    files = file_inputs.read_files(db, history)
    limits = []
    for limit in time_limits.of_jobs(history, job_times.timed_out_jobs(db, selection)):
        diagnosed = _with_steps(db, _with_streak(db, selection, limit, history.as_of))
        limits.append(time_limits.with_activity(history, file_inputs.with_file(db, selection, files, diagnosed)))
    waiters = []
    if history.repo.finished_at is None:  # Nobody can free a run in a finished repository, and none queues behind it.
        waiters = attempts.still_waiting(db, selection, history.repo.id, history.as_of - stuck_group.WAITED_SECONDS)
    runs_since_waiters = {
        workflow_id: attempts.of_workflow(db, selection, workflow_id, since)
        for workflow_id, since in stuck_group.workflows_to_read(waiters).items()
    }
    return RuleInput(
        history=history,
        time_limits=sorted(limits, key=lambda limit: (-len(limit.timeouts), limit.workflow, limit.job)),
        files=files,
        near_jobs=file_inputs.near_jobs(db, selection, history, files),
        troubled_runners=_troubled_runners(db, selection, history),
        waiters=waiters,
        runs_since_waiters=runs_since_waiters,
        dropped_jobs={workflow_id: dropped_jobs(db, runs.attempts) for workflow_id, runs in runs_since_waiters.items()},
        refusals=refusal_messages(db, history.attempts),
        outdated_seconds=job_times.seconds_run_after(db, no_cancel.attempts_to_time(history)),
        possible_twins=_possible_twins(db, selection, history),
    )


def _possible_twins(db: sqlite3.Connection, selection: Selection, history: History) -> dict[int, list[Attempt]]:
    """A twin often has another event than the run that it cancelled, and may have another branch or workflow."""
    if not selection.filters:
        return history.by_workflow
    commits = {attempt.head_sha for attempt in history.attempts if attempt.was_replaced and attempt.head_sha}
    by_workflow = defaultdict(list)
    for attempt in attempts.on_commits(db, history.repo.id, commits):
        by_workflow[attempt.workflow_id].append(attempt)
    return dict(by_workflow)


def _with_streak(db: sqlite3.Connection, selection: Selection, limit: TimeLimit, now: int) -> TimeLimit:
    if limit.cause is not Cause.JOB_TIMEOUT or not limit.is_latest:
        return limit
    endings = job_endings.newest_first(db, selection, limit.workflow_id, limit.job)
    if streak := latest_streak(endings):
        return replace(limit, streak=streak)
    if not limit.may_be_mended_streak(now):
        return limit
    back_then = replace(selection, until=min(selection.until, limit.timeouts[-1].ended_at))
    endings = job_endings.newest_first(db, back_then, limit.workflow_id, limit.job)
    streak = latest_streak(dropwhile(lambda ending: ending.end is not job_endings.End.TIMED_OUT, endings))
    is_all_of_them = streak and not streak.is_in_doubt and streak.timeouts_by_limit.total() >= len(limit.timeouts)
    return replace(limit, mended_streak=streak) if is_all_of_them else limit


def _with_steps(db: sqlite3.Connection, limit: TimeLimit) -> TimeLimit:
    """Steps are many, so they are read only for a step's own limit and for a job that hangs."""
    if limit.cause is Cause.STEP_TIMEOUT:
        step = time_limits.timed_out_step(limit, job_times.steps_of(db, limit.timeouts[-1:]))
        steps = job_times.steps_of(db, limit.timeouts + limit.greens) if step else []
        return time_limits.narrowed_to_step(limit, step, steps)
    if limit.diagnosis is Diagnosis.HANGS:
        green_steps = job_times.steps_of(db, time_limits.step_sample(limit.greens))
        timed_out_steps = job_times.steps_of(db, time_limits.step_sample(limit.timeouts))
        ended = job_times.seconds_in_ended_steps(db, time_limits.step_sample(limit.timeouts))
        return time_limits.with_hung_step(limit, green_steps, timed_out_steps, ended)
    return limit


def _troubled_runners(db: sqlite3.Connection, selection: Selection, history: History) -> list[TroubledRunner]:
    troubled = []
    for labels, failures in runners.failures_by_runner(db, selection).items():
        if runner_trouble.is_troubled(failures):
            newest_first = runners.clean_end_times(db, labels, runner_trouble.maybe_clean(history, failures))
            clean_end_times = deciding_clean_runs(runner_trouble.sighting_times(failures), newest_first)
            troubled.append(TroubledRunner(labels, failures, clean_end_times))
    return troubled
