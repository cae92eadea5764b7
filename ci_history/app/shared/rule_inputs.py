"""Reads what the rules need of one repository. Where that would be slow, a rule says first what can matter."""

import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from ci_history.analysis.files import Files
from ci_history.analysis.grouping import grouped
from ci_history.analysis.groups.groups import Groups
from ci_history.analysis.history import History
from ci_history.analysis.rule_input import RuleInput, TroubledRunner, Waiter
from ci_history.analysis.rules import runner_trouble, stuck_group
from ci_history.analysis.timing.baseline import LATEST_GREENS
from ci_history.analysis.timing.judge import Judgement, judge
from ci_history.analysis.timing.legs import is_suspect
from ci_history.analysis.timing.series import JobSeries, Leg, legs_by_job, sizing_since
from ci_history.queries import attempts, executions, runners, workflow_files
from ci_history.queries.coverage import Coverage
from ci_history.queries.dropped_jobs import dropped_jobs
from ci_history.queries.executions import StoredSteps
from ci_history.queries.refusals import refusal_messages
from ci_history.queries.selection import Selection
from ci_history.queries.workflows import Workflow
from ci_history.store.workflow_files import parsed
from ci_history.times import WEEK


def read_rule_input(
    db: sqlite3.Connection,
    selection: Selection,
    coverage: Coverage,
    workflows: Mapping[int, Workflow],
    *,
    every_job: bool = False,
) -> RuleInput:
    """Without `every_job`, only the jobs that may be in trouble are judged."""
    selection = selection.only(coverage.repo.name)
    history, files = read_history(db, selection, coverage, workflows)
    jobs_of = partial(executions.jobs_of, db)
    return RuleInput(
        history=history,
        files=files,
        judgements=judge_jobs(db, history, files, every_job=every_job),
        groups=Groups(history, files.parsed, jobs_of),
        jobs_of=jobs_of,
        troubled_runners=_troubled_runners(db, selection, history, files),
        waiters=_waiters(db, selection, history),
        refusals=refusal_messages(db, history.attempts),
    )


def read_history(
    db: sqlite3.Connection, selection: Selection, coverage: Coverage, workflows: Mapping[int, Workflow]
) -> tuple[History, Files]:
    repo = coverage.repo
    in_reach = attempts.around_period(db, repo.id, selection.since, selection.until)
    files = Files(workflow_files.traces(db, repo.id), parsed(db, repo.id), workflow_files.missing_files(db, repo))
    return History(coverage, workflows, in_reach, attempts.matching_runs(db, selection)), files


def judge_jobs(db: sqlite3.Connection, history: History, files: Files, *, every_job: bool = False) -> list[Judgement]:
    return list(map(judge, _job_series(db, history, files, every_job=every_job)))


def _job_series(db: sqlite3.Connection, history: History, files: Files, *, every_job: bool) -> Iterator[JobSeries]:
    """A leg that may be in trouble is read whole. Of the others, only what a new limit has to serve is read."""
    name_ids, period, steps = executions.name_ids(db, history.repo.id), history.period, StoredSteps(db)
    unfetched = executions.unfetched_attempts(db, history.repo.id, period.until) if name_ids else {}
    timed_out = executions.timed_out_name_ids(db, history.repo.id, period.since)
    for legs in legs_by_job(name_ids, files.traces):
        greens, suspects = {}, set()
        for keys in legs:
            ids = [name_ids[key] for key in keys]
            greens[keys] = sorted(
                run for one in ids for run in executions.latest_greens(db, one, period.until, LATEST_GREENS)
            )
            latest, trace = greens[keys][-LATEST_GREENS:], files.traces.get(keys[0])
            longest_stop = max(executions.longest_stop(db, one, period.since) for one in ids)
            has_run = longest_stop or (latest and latest[-1].ended_at >= period.since)
            if timed_out.intersection(ids) or (has_run and is_suspect(trace, latest, longest_stop, steps)):
                suspects.add(keys)
        if not (suspects or every_job):
            continue
        read = []
        for keys in legs:
            since = 0 if keys in suspects else sizing_since(history)
            runs = [run for key in keys for run in executions.ended_since(db, name_ids[key], since, period.until)]
            runs += [run for run in greens[keys] if run.ended_at < since]
            awaited = [
                attempt for workflow_id in {key[0] for key in keys} for attempt in unfetched.get(workflow_id, ())
            ]
            read.append(Leg(keys, files.traces.get(keys[0]), sorted(runs), awaited))
        yield JobSeries(read, steps, history, files)


def _troubled_runners(
    db: sqlite3.Connection, selection: Selection, history: History, files: Files
) -> list[TroubledRunner]:
    if not any(attempt.cause for attempt in history.attempts):
        return []

    def is_the_pools_doing(failure: runners.RunnerFailure) -> bool:
        if not failure.waited_seconds:
            return True
        if not runner_trouble.is_long(failure):
            return False
        job = files.job(files.traces.get((failure.workflow_id, failure.job)))
        waits_for_more = job and (job.environment or job.concurrency)  # An approval or a lock comes before the runner.
        return not waits_for_more and not runners.may_have_been_served(db, history.repo.id, failure)

    found = filter(is_the_pools_doing, runners.failures(db, selection, runner_trouble.LONG_WAIT_SECONDS))
    troubled = []
    for pool, failures in grouped(found, lambda failure: failure.pool).items():
        if runner_trouble.is_troubled(failures):
            failures.sort(key=lambda failure: failure.ended_at)
            clean = runners.clean_end_times(db, selection, pool)
            for failure in failures:
                clean.pop((failure.run_id, failure.attempt), None)
            first_at = _first_failed_at(db, selection, history.repo.id, failures[0])
            troubled.append(TroubledRunner(pool, failures, list(clean.values()), first_at))
    return troubled


def _first_failed_at(db: sqlite3.Connection, selection: Selection, repo_id: int, seen: runners.RunnerFailure) -> int:
    """Searches the weeks before the period, oldest first, until no later run's job can have failed earlier."""
    first_at, since = seen.ended_at, 0
    until = attempts.first_started_at(db, repo_id) or selection.since
    while since < min(first_at, selection.since):
        until = min(until + WEEK, selection.since)
        earlier = runners.failures(db, replace(selection, since=since, until=until, filters={}))
        first_at = min([first_at, *(failure.ended_at for failure in earlier if failure.pool == seen.pool)])
        since = until
    return first_at


def _waiters(db: sqlite3.Connection, selection: Selection, history: History) -> list[Waiter]:
    if history.repo.finished_at is not None:  # Nobody can free a run there, and none queues behind it.
        return []
    waiters: list[Waiter] = []
    oldest: dict[int, Waiter] = {}
    for attempt in attempts.still_waiting(db, selection, history.repo.id, history.as_of - stuck_group.WAITED_SECONDS):
        if attempt.workflow_id not in oldest:
            later = attempts.of_workflow_since(db, selection, history.repo.id, attempt)
            oldest[attempt.workflow_id] = Waiter(attempt, later, dropped_jobs(db, later))
        waiters.append(oldest[attempt.workflow_id]._replace(attempt=attempt))
    return waiters
