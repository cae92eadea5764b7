"""A run, or one job of it, has held its group for over a day while it waits, and those behind it are dropped."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from ci_history.analysis.finding import NO_FILE, Change, Finding, Place, Sighting, Unjudged, finding_id
from ci_history.analysis.groups.findings import group_place
from ci_history.analysis.history import History
from ci_history.analysis.kinds import Kind
from ci_history.analysis.life import life_of
from ci_history.analysis.rule_input import RuleInput
from ci_history.causes.model import Attempt
from ci_history.causes.vocabulary import Cause
from ci_history.queries.dropped_jobs import DroppedJob
from ci_history.times import DAY
from ci_history.words import count, roughly

WAITED_SECONDS = DAY
FEWEST_REPLACED = 2

_FREE_IT = "Approve or cancel that run."
# An environment's secrets reach only the job that names it, so the approval needs an environment of its own.
_APPROVE_FIRST = (
    "If it waits for approval, approve in a job of its own, with a second environment that has the reviewers."
    " The deploying job keeps its environment, and so its secrets, and takes the lock only afterwards."
)
_YAML = """\
jobs:
  approve:
    runs-on: ubuntu-latest
    environment: production-approval  # has the reviewers, and no secrets
    steps:
      - run: echo approved
  deploy:
    needs: approve
    environment: production  # has the secrets, and no reviewers
    concurrency: production  # here, not on the workflow"""


class Jam(NamedTuple):
    waiter: Attempt
    job: str | None  # This is None where the whole run holds the group.
    replaced: list[Attempt]
    is_in_doubt: bool  # A later run that is not fetched or read may have got past.

    def starves_branch(self, history: History) -> bool:
        return self.waiter.event == "push" and history.events.is_on_default_branch(self.waiter)


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    history = inputs.history
    for jam in jams(inputs):
        about = history.about(jam.waiter.workflow_id)
        stands_in_for = (Kind.STARVED_BRANCH,) if jam.starves_branch(history) else ()
        if jam.is_in_doubt:
            reason = (
                f"A run of {about.workflow} has waited over a day. Does it hold others up? Those are not fetched yet."
            )
            yield Unjudged((Kind.STUCK_GROUP, *stands_in_for), about, reason, awaits_sync=True)
        else:
            yield replace(_finding(inputs, jam), stands_in_for=stands_in_for)


def jams(inputs: RuleInput) -> Iterator[Jam]:
    """For each workflow and event, finds the oldest waiter that holds others up."""
    judged = set()
    for waiter in inputs.waiters:
        queue = waiter.attempt.workflow_id, waiter.attempt.event
        if queue in judged:
            continue
        behind = [attempt for attempt in waiter.later if _is_behind(attempt, waiter.attempt)]
        if jam := _run_jam(waiter.attempt, behind) or _job_jam(waiter.attempt, behind, waiter.dropped_jobs):
            judged.add(queue)
            yield jam


def _finding(inputs: RuleInput, jam: Jam) -> Finding:
    history, waiter = inputs.history, jam.waiter
    workflow = history.workflows[waiter.workflow_id]
    later_runs = count(len(jam.replaced), "later run")
    behind = f"{later_runs} were replaced behind it, and none has started a job."
    if jam.job:
        behind = f'{later_runs} lost the job "{jam.job}" behind it, and none has started that job.'
    life = life_of([history.as_of], [], history.as_of).seen_earlier(waiter.started_at + WAITED_SECONDS)
    return Finding(
        id=finding_id(Kind.STUCK_GROUP, history.repo.id, workflow.path, waiter.event),
        kind=Kind.STUCK_GROUP,
        about=history.about(workflow.id),
        title=f"{workflow.label} is stuck behind a run that has waited {roughly(history.as_of - waiter.started_at)}",
        title_once_fixed=f"{workflow.label} is no longer stuck",
        figures=f"Run {waiter.run_id} is {waiter.status.replace('_', ' ')}. {behind}",
        fix=f"{_FREE_IT} {_APPROVE_FIRST}" if workflow.has_file else f"{NO_FILE} {_FREE_IT}",
        yaml=_YAML if workflow.has_file else None,
        url=history.url(waiter),
        place=_place(inputs, jam),
        life=life._replace(clean_runs_needed=1, back_at=life.first_seen_at),
        sightings=list(map(Sighting.of, jam.replaced)),
        holders=[waiter.run_id],
        change=Change(declined="it takes a person to approve or cancel that run"),
    )


def _place(inputs: RuleInput, jam: Jam) -> Place | None:
    trace = inputs.files.traces.get((jam.waiter.workflow_id, jam.job or ""))
    if trace and (job := inputs.files.job(trace)) and job.concurrency:
        return inputs.history.place(trace.path, job.concurrency)
    return group_place(inputs.groups, inputs.history.paths[jam.waiter.workflow_id])


def _run_jam(waiter: Attempt, behind: list[Attempt]) -> Jam | None:
    if any(map(_started_a_job, behind)):
        return None
    replaced = [attempt for attempt in behind if attempt.was_replaced]
    is_in_doubt = any(map(_may_have_got_past, behind))
    return Jam(waiter, None, replaced, is_in_doubt) if is_in_doubt or len(replaced) >= FEWEST_REPLACED else None


def _job_jam(waiter: Attempt, behind: list[Attempt], jobs: Mapping[str, DroppedJob]) -> Jam | None:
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
    return attempt.event == waiter.event and attempt.created_at >= waiter.started_at and attempt.run_id != waiter.run_id


def _started_a_job(attempt: Attempt) -> bool:
    return attempt.ran_a_job or attempt.status == "in_progress" or attempt.conclusion == "success"
