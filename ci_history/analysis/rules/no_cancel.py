"""Pull request runs keep going after a newer commit has made them pointless."""

from collections.abc import Iterator
from dataclasses import dataclass

from ci_history.analysis.activity import activity_among
from ci_history.analysis.finding import Finding, FindingKey, Unjudged, Waste, Wording
from ci_history.analysis.history import History
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.queries.attempts import Attempt
from ci_history.times import HOUR, MINUTE
from ci_history.words import count

FEWEST_SECONDS, LEAST_SHARE = HOUR, 0.05
GRACE_SECONDS = MINUTE  # A run this close to its end may finish even though its group cancels.

_YAML = """\
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true"""
_CAVEAT = "Does this workflow deploy, publish or share state? Then skip this: a cancel could leave it half done."


@dataclass(frozen=True)
class NoCancel:
    workflow: str
    outdated_runs: int
    wasted_seconds: int
    workflow_seconds: int

    def wording(self) -> Wording:
        share = self.wasted_seconds / self.workflow_seconds
        return Wording(
            title=f"{self.workflow} keeps running outdated pull request commits",
            title_once_fixed=f"{self.workflow} no longer runs outdated pull request commits",
            figures=f"{count(self.outdated_runs, 'run')} went on after a newer commit arrived. Cancelling them would"
            f" have saved {self.wasted_seconds // MINUTE:,} runner min, {share:.0%} of the workflow's time.",
            fix="Give each pull request a group that cancels.",
            yaml=_YAML,
            offers_group=True,
            caveat=_CAVEAT,
            fix_if_deploys="This workflow deploys or publishes, and a cancel could leave that half done. Move the other"
            " jobs to a workflow of their own, and let that one cancel.",
        )


def attempts_to_time(history: History) -> dict[Attempt, int]:
    """Names the attempts whose jobs `find` needs timed, each with the moment at which it became outdated."""
    moments: dict[Attempt, int] = {}
    for workflow_id, attempts in history.by_workflow.items():
        kept_going = _kept_going(history, workflow_id)
        if kept_going and not _unfetched_greens(attempts):
            moments |= kept_going
    return moments


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    history = inputs.history
    for workflow_id, attempts in history.by_workflow.items():
        kept_going = _kept_going(history, workflow_id)
        if not kept_going:
            continue
        workflow = history.workflow(workflow_id)
        if unfetched := _unfetched_greens(attempts):
            reason = (
                f"{count(len(kept_going), 'run')} of {workflow} went on after a newer commit. What did that cost?"
                f" The jobs of {count(unfetched, 'passing run')} are not fetched yet."
            )
            yield Unjudged((Kind.NO_CANCEL,), history.repo.name, workflow, reason, awaits_sync=True)
            continue
        sightings = [attempt for attempt in kept_going if inputs.outdated_seconds[attempt]]
        wasted_seconds = sum(inputs.outdated_seconds[attempt] for attempt in sightings)
        workflow_seconds = sum(attempt.run_seconds or attempt.previewed_seconds or 0 for attempt in attempts)
        if wasted_seconds <= max(FEWEST_SECONDS, LEAST_SHARE * workflow_seconds):
            continue
        # A run whose jobs GitHub has deleted cannot show that the waste has stopped.
        chances = [attempt for attempt in history.outdated_at[workflow_id] if not attempt.jobs_are_gone]
        state = activity_among(sightings, chances, history.as_of)
        yield Finding(
            key=FindingKey(Kind.NO_CANCEL, history.repo.name, workflow_id),
            workflow=workflow,
            facts=NoCancel(workflow, len(sightings), wasted_seconds, workflow_seconds),
            url=history.url(sightings[-1]),
            sightings=len(sightings),
            activity=state,
            waste=Waste(outdated_at={attempt: kept_going[attempt] for attempt in sightings}),
        )


def _kept_going(history: History, workflow_id: int) -> dict[Attempt, int]:
    return {
        attempt: outdated_at
        for attempt, outdated_at in history.outdated_at[workflow_id].items()
        if not attempt.was_replaced and (attempt.ended_at or 0) - outdated_at > GRACE_SECONDS
    }


def _unfetched_greens(attempts: list[Attempt]) -> int:
    return sum(attempt.is_green_with_unfetched_jobs for attempt in attempts)
