"""A workflow starts twice on one commit and cancels itself, leaving a cancelled check on a live commit."""

import json
from collections import Counter
from collections.abc import Iterator

from ci_history.findings.activity import activity_among
from ci_history.findings.finding import LOCK_CAVEAT, Finding, RuleInput
from ci_history.findings.kinds import Kind
from ci_history.queries.history import Attempt, History, started_between
from ci_history.times import MINUTE
from ci_history.words import count

HARM = 1.0
FEWEST_SIGHTINGS = 2
TWIN_SECONDS = MINUTE

_YAML = """\
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.ref }}-${{ github.event_name }}-${{ github.event.action }}"""  # noqa: E501


def find(inputs: RuleInput) -> Iterator[Finding]:
    history = inputs.history
    for workflow_id, attempts in history.by_workflow.items():
        chances = [one for one in attempts if one.event == "push" or one.is_for_pull_request]
        twins = {one: twin for one in chances if one.was_replaced and (twin := _twin(history, one, attempts))}
        if len(twins) < FEWEST_SIGHTINGS:
            continue
        workflow, state = history.workflow(workflow_id), activity_among(twins, chances, history.as_of)
        pairs = Counter(tuple(sorted((one.event, twin.event))) for one, twin in twins.items())
        first, second = pairs.most_common(1)[0][0]
        if first != second and "push" in (first, second):
            fix = "Drop the extra trigger: run on pushes to the default branch only."
            yaml = f"on:\n  push:\n    branches: [{json.dumps(history.repo.default_branch)}]\n  {first}:"
        else:
            fix = "Drop the extra trigger (often the type labeled or edited), or put its event and action in the group."
            yaml = _YAML
        yield Finding(
            kind=Kind.SAME_COMMIT,
            repo=history.repo.name,
            workflow=workflow,
            title=f"{workflow} starts twice on one commit and cancels itself",
            figures=f"{count(len(twins), 'attempt')} on {count(len({one.head_sha for one in twins}), 'commit')},"
            f" mostly from {f'two {first} events' if first == second else f'{first} and {second}'}. Each leaves a"
            " cancelled check on a live commit.",
            fix=fix,
            yaml=yaml,
            caveat=LOCK_CAVEAT if yaml is _YAML else None,
            url=history.url(list(twins)[-1]),
            sightings=len(twins),
            last_seen_at=state.last_seen_at,
            active=state.active,
        )


def _twin(history: History, victim: Attempt, attempts: list[Attempt]) -> Attempt | None:
    """A twin that ran peacefully beside it, until a newer commit cancelled both, does not count."""
    successor = history.successor(victim)
    if successor.head_sha != victim.head_sha if successor else history.newer_commit(victim):
        return None
    around = started_between(attempts, victim.started_at - TWIN_SECONDS, victim.started_at + TWIN_SECONDS)
    return next((one for one in around if one.head_sha == victim.head_sha and one.run_id != victim.run_id), None)
