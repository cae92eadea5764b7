"""A workflow starts twice on one commit and cancels itself, leaving a cancelled check on a live commit."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ci_history.analysis.activity import activity_among
from ci_history.analysis.finding import LOCK_CAVEAT, Finding, FindingKey, Waste, Wording
from ci_history.analysis.history import History, started_between
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.queries.attempts import Attempt
from ci_history.times import MINUTE
from ci_history.words import count

FEWEST_SIGHTINGS = 2
TWIN_SECONDS = MINUTE

_YAML = """\
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.ref }}-${{ github.event_name }}-${{ github.event.action }}"""  # noqa: E501


@dataclass(frozen=True)
class SameCommit:
    workflow: str
    attempts: int
    commits: int
    commonest_events: tuple[str, str]  # These two events, in alphabetical order, started the most twins.
    default_branch: str | None

    @property
    def has_extra_push(self) -> bool:
        first, second = self.commonest_events
        return first != second and "push" in (first, second)

    def wording(self) -> Wording:
        first, second = self.commonest_events
        events = f"two {first} events" if first == second else f"{first} and {second}"
        if self.has_extra_push:
            fix = "Drop the extra trigger: run on pushes to the default branch only."
            yaml = f"on:\n  push:\n    branches: [{json.dumps(self.default_branch)}]\n  {first}:"
            caveat = None
        else:
            fix = "Drop the extra trigger (often the type labeled or edited), or put its event and action in the group."
            yaml, caveat = _YAML, LOCK_CAVEAT
        return Wording(
            title=f"{self.workflow} starts twice on one commit and cancels itself",
            title_once_fixed=f"{self.workflow} no longer cancels itself on one commit",
            figures=f"That happened {count(self.attempts, 'time')} on {count(self.commits, 'commit')},"
            f" mostly from {events}."
            " Each time, the commit is left with a cancelled check.",
            fix=fix,
            yaml=yaml,
            caveat=caveat,
            fix_if_deploys="Drop the extra trigger (often the type labeled or edited). Keep the group: this workflow"
            " deploys or publishes, so it is a lock.",
            offers_group=not self.has_extra_push,
            fix_without_group="Drop the extra trigger (often the type labeled or edited).",
        )


def find(inputs: RuleInput) -> Iterator[Finding]:
    history = inputs.history
    for workflow_id, attempts in history.by_workflow.items():
        chances = [attempt for attempt in attempts if attempt.event == "push" or attempt.is_for_pull_request]
        replaced = [attempt for attempt in chances if attempt.was_replaced]
        others = inputs.possible_twins.get(workflow_id, [])
        twins = {victim: twin for victim in replaced if (twin := _twin(history, victim, others))}
        if len(twins) < FEWEST_SIGHTINGS:
            continue
        victims = list(twins)
        workflow, state = history.workflow(workflow_id), activity_among(victims, chances, history.as_of)
        event_pairs = Counter(_events(victim, twin) for victim, twin in twins.items())
        [(commonest_events, _)] = event_pairs.most_common(1)
        commits = len({victim.head_sha for victim in victims})
        yield Finding(
            key=FindingKey(Kind.SAME_COMMIT, history.repo.name, workflow_id),
            workflow=workflow,
            facts=SameCommit(workflow, len(victims), commits, commonest_events, history.repo.default_branch),
            url=history.url(victims[-1]),
            sightings=len(victims),
            activity=state,
            waste=Waste(replaced=victims),
        )


def _twin(history: History, victim: Attempt, attempts: list[Attempt]) -> Attempt | None:
    """A twin that ran peacefully beside it, until a newer commit cancelled both, does not count."""
    replaced_by = history.successor(victim) or history.newer_commit(victim)
    if replaced_by and replaced_by.head_sha != victim.head_sha:
        return None
    for other in started_between(attempts, victim.started_at - TWIN_SECONDS, victim.started_at + TWIN_SECONDS):
        if other.head_sha == victim.head_sha and other.run_id != victim.run_id:
            return other
    return None


def _events(victim: Attempt, twin: Attempt) -> tuple[str, str]:
    first, second = sorted((victim.event, twin.event))
    return first, second
