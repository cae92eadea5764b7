"""Runs that have nothing to do with each other share a group."""

from collections import Counter
from collections.abc import Iterator

from ci_history.findings.activity import activity_among
from ci_history.findings.finding import LOCK_CAVEAT, Finding, RuleInput
from ci_history.findings.kinds import Kind
from ci_history.queries.history import Attempt, History
from ci_history.queries.replacements import outsider
from ci_history.words import count

HARM = 2.0
FEWEST_SIGHTINGS = 2

_PULL_REQUESTS = "other pull requests"
_YAML = """\
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.ref }}"""


def find(inputs: RuleInput) -> Iterator[Finding]:
    history = inputs.history
    culprits = {one: who for one in history.attempts if one.was_replaced and (who := _culprit(history, one))}
    by_workflows = {one for one, who in culprits.items() if who != _PULL_REQUESTS}
    for workflow_id, attempts in history.by_workflow.items():
        victims = [one for one in attempts if one.was_replaced and one in culprits]
        # Between workflows the pair may differ each time, so those sightings count together.
        if len(by_workflows.union(victims) if by_workflows.intersection(victims) else victims) < FEWEST_SIGHTINGS:
            continue
        workflow, state = history.workflow(workflow_id), activity_among(victims, attempts, history.as_of)
        top = Counter(culprits[victim] for victim in victims).most_common(3)
        group = next((one.concurrency_group for one in reversed(victims) if one.concurrency_group), None)
        yield Finding(
            kind=Kind.SHARED_GROUP,
            repo=history.repo.name,
            workflow=workflow,
            title=f"{workflow} shares its concurrency group with {top[0][0]}",
            figures=f"{len(victims):,} of {count(sum(one.has_known_outcome for one in attempts), 'attempt')}"
            " were cancelled by"
            f" {', '.join(f'{name} ({times})' for name, times in top)}, going by timing."
            + (f' The latest group was "{group}".' if group else ""),
            fix="Put the workflow and the pull request's number in the group.",
            yaml=_YAML,
            caveat=LOCK_CAVEAT,
            url=history.url(victims[-1]),
            sightings=len(victims),
            last_seen_at=state.last_seen_at,
            active=state.active,
        )


def _culprit(history: History, victim: Attempt) -> str | None:
    successor = outsider(history, victim)
    if successor is None:
        return None
    if successor.workflow_id != victim.workflow_id:
        return f"the workflow {history.workflow(successor.workflow_id)}"
    both_pull_requests = victim.is_for_pull_request and successor.is_for_pull_request
    return _PULL_REQUESTS if both_pull_requests and successor.workflow_branch != victim.workflow_branch else None
