"""A run has held its group for over a day while it waits, and the runs behind it are being dropped."""

from collections.abc import Iterator
from dataclasses import replace

from ci_history.causes.vocabulary import Cause
from ci_history.findings.finding import Finding, RuleInput, Unjudged
from ci_history.findings.kinds import Kind
from ci_history.queries.history import Attempt, History
from ci_history.times import DAY, sql_time
from ci_history.words import count, roughly

HARM = 20.0
WAITED_SECONDS = DAY
FEWEST_REPLACED = 2

_YAML = """\
jobs:
  approve:
    environment: production  # the one that needs approval
  deploy:
    needs: approve
    concurrency: production  # here, not on the workflow"""


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    history = inputs.history
    judged = set()
    for waiter in _long_waiting(history):
        key = waiter.workflow_id, waiter.event
        behind = [] if key in judged else _runs_behind(history, waiter)
        if not behind or any(map(_started_a_job, behind)):
            continue
        judged.add(key)
        workflow = history.workflow(waiter.workflow_id)
        replaced = [one for one in behind if one.was_replaced]
        if any(one.cause == Cause.UNREAD for one in behind):
            reason = f"A run of {workflow} has waited over a day, and those behind it are unread."
            yield Unjudged((Kind.STUCK_GROUP,), history.repo.name, workflow, reason, awaits_sync=True)
        elif len(replaced) >= FEWEST_REPLACED:
            yield Finding(
                kind=Kind.STUCK_GROUP,
                repo=history.repo.name,
                workflow=workflow,
                title=f"{workflow} is stuck behind a run that has waited {roughly(history.as_of - waiter.started_at)}",
                figures=f"Run {waiter.run_id} is {waiter.status}. {count(len(replaced), 'later run')} were replaced"
                " behind it, and none has started a job.",
                fix="Approve or cancel that run. If it waits for approval, take the lock only after that:",
                yaml=_YAML,
                url=history.url(waiter),
                sightings=len(replaced),
                last_seen_at=history.as_of,
                active=True,
            )


def _long_waiting(history: History) -> list[Attempt]:
    """Oldest first, and even if it began before the period."""
    selection = history.selection
    # The views have no index on status, and searching all history would slow every report.
    unfinished = "SELECT run_id FROM attempts WHERE repo_id = :repo_id AND checked_at NOT NULL"
    where = f"run_id IN ({unfinished}) AND conclusion IS NULL AND status != 'in_progress' AND started_at < :began"
    params = {"repo_id": history.repo.id, "began": sql_time(max(0, history.as_of - WAITED_SECONDS))}
    return history.load(" AND ".join([where, *selection.filter_conditions]), selection.params | params)


def _runs_behind(history: History, waiter: Attempt) -> list[Attempt]:
    def behind(attempts: list[Attempt]) -> list[Attempt]:
        return [one for one in attempts if one.event == waiter.event and one.started_at > waiter.started_at]

    in_period = behind(history.by_workflow.get(waiter.workflow_id, []))
    if any(map(_started_a_job, in_period)):
        return in_period
    later = replace(history.selection, since=waiter.started_at, branch=None)
    return behind(history.load(f"{later.where} AND workflow_id = :id", later.params | {"id": waiter.workflow_id}))


def _started_a_job(attempt: Attempt) -> bool:
    return bool(attempt.run_seconds) or attempt.status == "in_progress" or attempt.conclusion == "success"
