"""Pushes to the default branch keep cancelling each other, so that it goes untested."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby, pairwise

from ci_history.findings.activity import activity_among
from ci_history.findings.finding import LOCK_CAVEAT, Finding, RuleInput
from ci_history.findings.kinds import Kind
from ci_history.queries.history import Attempt
from ci_history.times import HOUR
from ci_history.words import roughly

HARM = 3.0
FEWEST_PUSHES = 10
STREAK, STREAK_SECONDS = 5, 3 * HOUR

_YAML = """\
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}"""


def find(inputs: RuleInput) -> Iterator[Finding]:
    history = inputs.history
    for workflow_id, attempts in history.by_workflow.items():
        on_branch = [one for one in attempts if one.event == "push" and history.is_on_default_branch(one)]
        pushes = [one for one in {one.run_id: one for one in on_branch}.values() if one.has_known_outcome]
        if len(pushes) < FEWEST_PUSHES:
            continue
        verdicts = sorted(one.ended_at or 0 for one in on_branch if _has_verdict(one))
        waiting_since = min((one.started_at for one in on_branch if one.status == "waiting"), default=history.as_of)
        streaks = [
            (streak, gap)
            for streak in _streaks(pushes)
            # Behind a run that waits for approval, it is a stuck group, and has another fix.
            if streak[0].started_at <= waiting_since
            and (gap := _longest_gap(streak, verdicts, history.as_of)) >= STREAK_SECONDS
        ]
        stopped = [one for one in pushes if one.was_replaced and one.run_seconds]
        if len(stopped) > len(pushes) / 2:
            sightings, figures = stopped, f"Concurrency stopped {len(stopped):,} runs after they had started."
        elif streaks:
            longest, gap = max(streaks, key=lambda pair: pair[1])
            sightings = [one for streak, _ in streaks for one in streak]
            figures = f"Concurrency cancelled {len(longest)} in a row, which left it {roughly(gap)} without a verdict."
        else:
            continue
        workflow, state = history.workflow(workflow_id), activity_among(sightings, pushes, history.as_of)
        yield Finding(
            kind=Kind.STARVED_BRANCH,
            repo=history.repo.name,
            workflow=workflow,
            title=f"{workflow} reached a verdict on {sum(map(_has_verdict, pushes)):,} of {len(pushes):,} pushes"
            f" to {history.repo.default_branch}",
            figures=figures,
            fix="Cancel only on pull requests, and key the group on the commit so that each one is tested.",
            yaml=_YAML,
            caveat=LOCK_CAVEAT,
            url=history.url(sightings[-1]),
            sightings=len(sightings),
            last_seen_at=state.last_seen_at,
            active=state.active,
        )


def _has_verdict(attempt: Attempt) -> bool:
    return attempt.conclusion in ("success", "failure") and not attempt.was_replaced


def _streaks(pushes: list[Attempt]) -> list[list[Attempt]]:
    stretches = (list(group) for replaced, group in groupby(pushes, lambda one: one.was_replaced) if replaced)
    return [stretch for stretch in stretches if len(stretch) >= STREAK]


def _longest_gap(streak: list[Attempt], verdicts: list[int], now: int) -> int:
    """From the streak's first push to the first verdict after its last."""
    first, last = (bisect_left(verdicts, one.started_at) for one in (streak[0], streak[-1]))
    moments = [streak[0].started_at, *verdicts[first:last], verdicts[last] if last < len(verdicts) else now]
    return max(later - earlier for earlier, later in pairwise(moments))
