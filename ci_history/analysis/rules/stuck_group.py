"""A run, or one job of it, has held its group for over a day while it waits, and those behind it are dropped."""

from collections.abc import Iterator
from dataclasses import dataclass

from ci_history.analysis.activity import Activity
from ci_history.analysis.finding import Finding, FindingKey, Unjudged, Wording
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.causes.vocabulary import Cause
from ci_history.queries.attempts import Attempt
from ci_history.queries.dropped_jobs import DroppedJob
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
    job: str | None  # This is None where the whole run holds the group.

    def wording(self) -> Wording:
        later_runs = count(self.replaced_runs, "later run")
        behind = f"{later_runs} were replaced behind it, and none has started a job."
        if self.job:
            behind = f'{later_runs} lost the job "{self.job}" behind it, and none has started that job.'
        return Wording(
            title=f"{self.workflow} is stuck behind a run that has waited {roughly(self.waited_seconds)}",
            title_once_fixed=f"{self.workflow} is no longer stuck",
            figures=f"Run {self.waiter.run_id} is {self.waiter.status.replace('_', ' ')}. {behind}",
            fix="Approve or cancel that run. If it waits for approval, take the lock only after that:",
            yaml=_YAML,
            offers_group=True,
            fix_without_file="Approve or cancel that run.",
            fix_without_group="Approve or cancel that run.",
        )


@dataclass(frozen=True)
class Jam:
    waiter: Attempt
    job: str | None
    replaced: list[Attempt]
    is_in_doubt: bool  # A later run that is not fetched or read may have got past.


def workflows_to_read(waiters: list[Attempt]) -> dict[int, int]:
    """Names the workflows whose runs `find` needs beyond the period, each with the time to read from."""
    return {waiter.workflow_id: waiter.started_at for waiter in reversed(waiters)}


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    history = inputs.history
    for jam in jams(inputs):
        waiter = jam.waiter
        workflow = history.workflow(waiter.workflow_id)
        starves_branch = waiter.event == "push" and history.is_on_default_branch(waiter)
        stands_in_for = (Kind.STARVED_BRANCH,) if starves_branch else ()
        if jam.is_in_doubt:
            reason = f"A run of {workflow} has waited over a day. Does it hold others up? Those are not fetched yet."
            yield Unjudged((Kind.STUCK_GROUP, *stands_in_for), history.repo.name, workflow, reason, awaits_sync=True)
            continue
        yield Finding(
            key=FindingKey(Kind.STUCK_GROUP, history.repo.name, waiter.workflow_id),
            workflow=workflow,
            facts=StuckGroup(workflow, waiter, history.as_of - waiter.started_at, len(jam.replaced), jam.job),
            url=history.url(waiter),
            sightings=len(jam.replaced),
            activity=Activity(history.as_of, clean_runs=0, clean_runs_needed=1),
            held_up=jam.replaced,
            stands_in_for=stands_in_for,
        )


def jams(inputs: RuleInput) -> Iterator[Jam]:
    """For each workflow and event, finds the oldest waiter that holds others up."""
    judged = set()
    for waiter in inputs.waiters:
        queue = waiter.workflow_id, waiter.event
        if queue in judged:
            continue
        later = inputs.runs_since_waiters[waiter.workflow_id].created_since(waiter.started_at)
        behind = [attempt for attempt in later if _is_behind(attempt, waiter)]
        if jam := _run_jam(waiter, behind) or _job_jam(waiter, behind, inputs.dropped_jobs[waiter.workflow_id]):
            judged.add(queue)
            yield jam


def _run_jam(waiter: Attempt, behind: list[Attempt]) -> Jam | None:
    if any(map(_started_a_job, behind)):
        return None
    replaced = [attempt for attempt in behind if attempt.was_replaced]
    is_in_doubt = any(map(_may_have_got_past, behind))
    return Jam(waiter, None, replaced, is_in_doubt) if is_in_doubt or len(replaced) >= FEWEST_REPLACED else None


def _job_jam(waiter: Attempt, behind: list[Attempt], jobs: dict[str, DroppedJob]) -> Jam | None:
    """The jobs of an unfinished run are not fetched, so the one that waits is told from those dropped behind it."""
    if not jobs or any(attempt.conclusion == "success" and attempt.jobs_are_gone for attempt in behind):
        return None
    keys = {attempt.key for attempt in behind}
    for name, job in sorted(jobs.items()):
        replaced = [attempt for attempt in behind if attempt.key in job.dropped_in]
        if len(replaced) >= FEWEST_REPLACED and job.started_in.isdisjoint(keys):
            is_in_doubt = any(other.is_green_with_unfetched_jobs or _may_have_got_past(other) for other in behind)
            return Jam(waiter, name, replaced, is_in_doubt)
    return None


def _may_have_got_past(attempt: Attempt) -> bool:
    return attempt.cause == Cause.UNREAD or attempt.awaits_job_list


def _is_behind(attempt: Attempt, waiter: Attempt) -> bool:
    return attempt.event == waiter.event and attempt.started_at > waiter.started_at


def _started_a_job(attempt: Attempt) -> bool:
    return attempt.ran_a_job or attempt.status == "in_progress" or attempt.conclusion == "success"
