"""Pushes to the default branch keep cancelling each other, so that it goes untested."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from ci_history.analysis.activity import activity_among
from ci_history.analysis.finding import LOCK_CAVEAT, Finding, FindingKey, Waste, Wording
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.rules.stuck_group import jams
from ci_history.queries.attempts import Attempt
from ci_history.times import HOUR
from ci_history.words import roughly

FEWEST_PUSHES = 10
STREAK, STREAK_SECONDS = 5, 3 * HOUR

_YAML = """\
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}"""


@dataclass(frozen=True)
class Streak:
    """Pushes that concurrency cancelled in a row, and the longest that they left the branch without a verdict."""

    pushes: list[Attempt]
    gap_seconds: int


@dataclass(frozen=True)
class StarvedBranch:
    workflow: str
    branch: str | None
    pushes: int
    cancelled: int
    stopped_after_starting: int
    worst_streak: Streak | None  # This is None where over half were stopped, which is reason enough.

    def wording(self) -> Wording:
        if streak := self.worst_streak:
            gap = roughly(streak.gap_seconds)
            figures = f"{len(streak.pushes)} were cancelled in a row, which left {self.branch} untested for {gap}."
        elif self.stopped_after_starting < self.cancelled:
            figures = f"Concurrency stopped {self.stopped_after_starting:,} of them midway, and the rest in the queue."
        else:
            figures = "Concurrency stopped them midway."
        pushes = f"{self.cancelled:,} of {self.pushes:,} pushes to {self.branch}"
        return Wording(
            title=f"{pushes} were cancelled before {self.workflow} finished",
            title_once_fixed=f"{self.workflow} finishes on pushes to {self.branch} again",
            figures=figures,
            fix="Cancel only on pull requests, and key the group on the commit so that each one is tested.",
            yaml=_YAML,
            offers_group=True,
            caveat=LOCK_CAVEAT,
        )


def find(inputs: RuleInput) -> Iterator[Finding]:
    history = inputs.history
    waiters = [jam.waiter for jam in jams(inputs)]
    stuck = {
        waiter.workflow_id for waiter in waiters if waiter.event == "push" and history.is_on_default_branch(waiter)
    }
    for workflow_id, attempts in history.by_workflow.items():
        if workflow_id in stuck:  # That has a finding of its own, and another fix.
            continue
        on_branch = [
            attempt for attempt in attempts if attempt.event == "push" and history.is_on_default_branch(attempt)
        ]
        latest_by_run = {attempt.run_id: attempt for attempt in on_branch}
        pushes = [attempt for attempt in latest_by_run.values() if attempt.has_known_outcome]
        if len(pushes) < FEWEST_PUSHES:
            continue
        stopped = [push for push in pushes if push.was_replaced and push.ran_a_job]
        if len(stopped) > len(pushes) / 2:
            sightings, worst_streak = stopped, None
        elif streaks := _starving_streaks(pushes, on_branch, history.as_of):
            sightings = [push for streak in streaks for push in streak.pushes]
            worst_streak = max(streaks, key=lambda streak: streak.gap_seconds)
        else:
            continue
        workflow, state = history.workflow(workflow_id), activity_among(sightings, pushes, history.as_of)
        yield Finding(
            key=FindingKey(Kind.STARVED_BRANCH, history.repo.name, workflow_id),
            workflow=workflow,
            facts=StarvedBranch(
                workflow=workflow,
                branch=history.repo.default_branch,
                pushes=len(pushes),
                cancelled=sum(push.was_replaced for push in pushes),
                stopped_after_starting=len(stopped),
                worst_streak=worst_streak,
            ),
            url=history.url(sightings[-1]),
            sightings=len(sightings),
            activity=state,
            waste=Waste(replaced=sightings),
        )


def _has_verdict(attempt: Attempt) -> bool:
    return attempt.conclusion in ("success", "failure") and not attempt.was_replaced


def _starving_streaks(pushes: list[Attempt], on_branch: list[Attempt], now: int) -> list[Streak]:
    verdict_times = sorted(attempt.ended_at or 0 for attempt in on_branch if _has_verdict(attempt))
    waiting_since = min((attempt.started_at for attempt in on_branch if attempt.status == "waiting"), default=now)
    streaks = []
    for were_replaced, group in groupby(pushes, lambda push: push.was_replaced):
        in_a_row = list(group)
        # Behind a run that waits for approval, it is a stuck group, and has another fix.
        if were_replaced and len(in_a_row) >= STREAK and in_a_row[0].started_at <= waiting_since:
            streaks.append(Streak(in_a_row, _longest_gap(in_a_row, verdict_times, now)))
    return [streak for streak in streaks if streak.gap_seconds >= STREAK_SECONDS]


def _longest_gap(pushes: list[Attempt], verdict_times: list[int], now: int) -> int:
    """Looks from the first of these pushes to the first verdict after the last of them."""
    first = bisect_left(verdict_times, pushes[0].started_at)
    last = bisect_left(verdict_times, pushes[-1].started_at)
    next_verdict_at = verdict_times[last] if last < len(verdict_times) else now
    moments = [pushes[0].started_at, *verdict_times[first:last], next_verdict_at]
    return max(later - earlier for earlier, later in pairwise(moments))
