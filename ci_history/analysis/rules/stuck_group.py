"""A run has held its group for over a day while it waits, and the runs behind it are being dropped."""

from collections.abc import Iterator
from dataclasses import dataclass

from ci_history.analysis.finding import Finding, FindingKey, Unjudged, Wording
from ci_history.analysis.history import History
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.causes.vocabulary import Cause
from ci_history.queries.attempts import Attempt
from ci_history.times import DAY
from ci_history.words import count, roughly

WAITED_SECONDS = DAY
FEWEST_REPLACED = 2

_YAML = """\
jobs:
  approve:
    environment: production  # the one that needs approval
  deploy:
    needs: approve
    concurrency: production  # here, not on the workflow"""


@dataclass(frozen=True)
class StuckGroup:
    workflow: str
    waiter: Attempt
    waited_seconds: int
    replaced_runs: int

    def wording(self) -> Wording:
        return Wording(
            title=f"{self.workflow} is stuck behind a run that has waited {roughly(self.waited_seconds)}",
            figures=f"Run {self.waiter.run_id} is {self.waiter.status}. {count(self.replaced_runs, 'later run')} were"
            " replaced behind it, and none has started a job.",
            fix="Approve or cancel that run. If it waits for approval, take the lock only after that:",
            yaml=_YAML,
        )


def workflows_to_read(history: History, waiters: list[Attempt]) -> dict[int, int]:
    """Names the workflows whose runs `find` needs beyond the period, each with the time to read from."""
    since_by_workflow: dict[int, int] = {}
    for waiter in waiters:
        if waiter.workflow_id not in since_by_workflow and not _was_overtaken_in_period(history, waiter):
            since_by_workflow[waiter.workflow_id] = waiter.started_at
    return since_by_workflow


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    history = inputs.history
    judged = set()
    for waiter in inputs.waiters:
        queue = waiter.workflow_id, waiter.event
        if queue in judged or _was_overtaken_in_period(history, waiter):
            continue
        later = inputs.runs_since_waiters[waiter.workflow_id].created_since(waiter.started_at)
        behind = [attempt for attempt in later if _is_behind(attempt, waiter)]
        if not behind or any(map(_started_a_job, behind)):
            continue
        judged.add(queue)
        workflow = history.workflow(waiter.workflow_id)
        replaced_runs = sum(attempt.was_replaced for attempt in behind)
        if any(attempt.cause == Cause.UNREAD for attempt in behind):
            reason = f"A run of {workflow} has waited over a day, and those behind it are unread."
            yield Unjudged((Kind.STUCK_GROUP,), history.repo.name, workflow, reason, awaits_sync=True)
        elif replaced_runs >= FEWEST_REPLACED:
            yield Finding(
                key=FindingKey(Kind.STUCK_GROUP, history.repo.name, waiter.workflow_id),
                workflow=workflow,
                facts=StuckGroup(workflow, waiter, history.as_of - waiter.started_at, replaced_runs),
                url=history.url(waiter),
                sightings=replaced_runs,
                last_seen_at=history.as_of,
                active=True,
            )


def _was_overtaken_in_period(history: History, waiter: Attempt) -> bool:
    """A later run that started a job shows that the waiter holds nothing up."""
    attempts = history.by_workflow.get(waiter.workflow_id, [])
    return any(_is_behind(attempt, waiter) and _started_a_job(attempt) for attempt in attempts)


def _is_behind(attempt: Attempt, waiter: Attempt) -> bool:
    return attempt.event == waiter.event and attempt.started_at > waiter.started_at


def _started_a_job(attempt: Attempt) -> bool:
    return bool(attempt.run_seconds) or attempt.status == "in_progress" or attempt.conclusion == "success"
