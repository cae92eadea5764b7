"""Runs that have nothing to do with each other share a group."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ci_history.analysis.activity import activity_among
from ci_history.analysis.finding import LOCK_CAVEAT, Finding, FindingKey, Waste, Wording
from ci_history.analysis.history import started_between
from ci_history.analysis.kinds import Kind
from ci_history.analysis.replacements import outsider
from ci_history.analysis.rule_input import RuleInput
from ci_history.causes.successors import SECONDS_AFTER, SECONDS_BEFORE
from ci_history.queries.attempts import Attempt
from ci_history.words import count

FEWEST_SIGHTINGS = 2

_YAML = """\
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.ref }}"""


@dataclass(frozen=True)
class Culprit:
    name: str
    is_another_workflow: bool = False


@dataclass(frozen=True)
class SharedGroup:
    workflow: str
    attempts: int
    cancels_by_culprit: Counter[Culprit]
    latest_group: str | None

    def wording(self) -> Wording:
        top = self.cancels_by_culprit.most_common(3)
        worst, _ = top[0]
        culprits = worst.name if len(top) == 1 else ", ".join(f"{culprit.name} ({times})" for culprit, times in top)
        cancels = self.cancels_by_culprit.total()
        how_many = "All" if cancels == self.attempts > 1 else f"{cancels:,} of"
        group = f' The latest group was "{self.latest_group}".' if self.latest_group else ""
        return Wording(
            title=f"{self.workflow} shares its concurrency group with {worst.name}",
            title_once_fixed=f"{self.workflow} is no longer cancelled by {worst.name}",
            figures=f"{how_many} {count(self.attempts, 'attempt')} appear to have been cancelled by {culprits}.{group}",
            fix="Put the workflow and the pull request's number in the group.",
            yaml=_YAML,
            offers_group=True,
            caveat=LOCK_CAVEAT,
        )


def find(inputs: RuleInput) -> Iterator[Finding]:
    history = inputs.history
    replaced = [attempt for attempt in history.attempts if attempt.was_replaced]
    culprits = {victim: culprit for victim in replaced if (culprit := _culprit(inputs, victim))}
    between_workflows = {victim for victim, culprit in culprits.items() if culprit.is_another_workflow}
    for workflow_id, attempts in history.by_workflow.items():
        victims = [attempt for attempt in attempts if attempt.was_replaced and attempt in culprits]
        evidence = set(victims)
        if evidence & between_workflows:
            # Between workflows the pair may differ each time, so those sightings count together.
            evidence |= between_workflows
        if len(evidence) < FEWEST_SIGHTINGS:
            continue
        workflow, state = history.workflow(workflow_id), activity_among(victims, attempts, history.as_of)
        groups = [victim.concurrency_group for victim in victims if victim.concurrency_group]
        yield Finding(
            key=FindingKey(Kind.SHARED_GROUP, history.repo.name, workflow_id),
            workflow=workflow,
            facts=SharedGroup(
                workflow=workflow,
                attempts=sum(attempt.has_known_outcome for attempt in attempts),
                cancels_by_culprit=Counter(culprits[victim] for victim in victims),
                latest_group=groups[-1] if groups else None,
            ),
            url=history.url(victims[-1]),
            sightings=len(victims),
            activity=state,
            waste=Waste(replaced=victims),
        )


def _culprit(inputs: RuleInput, victim: Attempt) -> Culprit | None:
    history = inputs.history
    if _lost_its_place_to_one_of_several(inputs, victim):
        return Culprit("other workflows", is_another_workflow=True)
    successor = outsider(history, victim)
    if successor is None:
        return None
    if successor.workflow_id != victim.workflow_id:
        return Culprit(f"the workflow {history.workflow(successor.workflow_id)}", is_another_workflow=True)
    if successor.workflow_branch == victim.workflow_branch:
        return None
    if victim.is_for_pull_request and successor.is_for_pull_request:
        return Culprit("other pull requests")
    if victim.is_for_pull_request and history.is_on_default_branch(successor):
        return Culprit(f"runs on {successor.branch}")
    if successor.is_for_pull_request and history.is_on_default_branch(victim):
        # An open pull request has a ref of its own, so it cannot join a group that is keyed on the branch's.
        is_keyed_on_ref = f"refs/heads/{victim.branch}" in (victim.concurrency_group or "")
        return None if is_keyed_on_ref and successor.event == "pull_request" else Culprit("pull requests")
    return None


def _lost_its_place_to_one_of_several(inputs: RuleInput, victim: Attempt) -> bool:
    """It was replaced while pending, and every run that can have done so is another workflow's, on its commit."""
    if victim.replaced_by or victim.concurrency_group or victim.run_seconds != 0 or victim.ended_at is None:
        return False
    first, last = victim.ended_at - SECONDS_BEFORE, victim.ended_at + SECONDS_AFTER
    own = started_between(inputs.history.by_workflow[victim.workflow_id], first, last)
    if any(other.run_id != victim.run_id for other in own):
        return False
    return any(
        other.head_sha == victim.head_sha
        for workflow_id, attempts in inputs.possible_twins.items()
        if workflow_id != victim.workflow_id
        for other in started_between(attempts, max(first, victim.started_at), last)
    )
