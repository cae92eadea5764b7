"""Pushes to the default branch keep cancelling each other, so that it goes untested."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from itertools import groupby, pairwise

from ci_history.analysis.finding import Finding
from ci_history.analysis.groups.faults import Fault
from ci_history.analysis.groups.findings import GroupCase, GroupWording, cases
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.rules.stuck_group import jams
from ci_history.causes.model import Attempt
from ci_history.times import HOUR
from ci_history.words import roughly

FAULTS = (Fault.NEWER_PUSH,)
FEWEST_PUSHES = 10
STREAK, STREAK_SECONDS = 5, 3 * HOUR


def find(inputs: RuleInput) -> Iterator[Finding]:
    history = inputs.history
    # Those have a finding of their own, and another fix.
    stuck = {jam.waiter.workflow_id for jam in jams(inputs) if jam.starves_branch(history)}
    for case in cases(inputs, FAULTS):
        on_branch = [
            attempt
            for attempt in history.unfiltered_by_workflow[case.workflow_id]
            if attempt.event == "push" and history.events.is_on_default_branch(attempt)
        ]
        if case.workflow_id not in stuck and (wording := _wording(case, history.counted(on_branch))):
            yield case.finding(Kind.STARVED_BRANCH, wording, on_branch)


def _wording(case: GroupCase, on_branch: list[Attempt]) -> GroupWording | None:
    """Gives None where the cancels are too few to be a policy."""
    latest_by_run = {attempt.run_id: attempt for attempt in on_branch}
    pushes = [attempt for attempt in latest_by_run.values() if attempt.has_known_outcome]
    lost = {cancel.victim for cancel in case.counted}.intersection(pushes)
    if len(pushes) < FEWEST_PUSHES or not lost:
        return None
    branch = case.groups.history.repo.default_branch
    # The pushes since the last cancel are left out, or a cure would make the finding vanish and not be fixed.
    until_the_last = max(FEWEST_PUSHES, 1 + max(number for number, push in enumerate(pushes) if push in lost))
    if sum(push.ran_a_job for push in lost) > until_the_last / 2:
        figures = "Each was cancelled by the next push."
    elif streaks := _starving_streaks(pushes, lost, on_branch, case.groups.history.as_of):
        gap, length = max(streaks)
        figures = f"{length} were cancelled in a row, which left {branch} untested for {roughly(gap)}."
    else:
        return None
    return GroupWording(
        title=f"{case.workflow} never finished on {len(lost):,} of {len(pushes):,} pushes to {branch}",
        title_once_fixed=f"{case.workflow} finishes on pushes to {branch} again",
        figures=figures,
        fix="Give each commit its own group.",
        if_it_deploys="If it deploys or publishes, keep its group instead, and turn cancel-in-progress off.",
    )


def _starving_streaks(
    pushes: list[Attempt], lost: Collection[Attempt], on_branch: list[Attempt], now: int
) -> list[tuple[int, int]]:
    """Gives the seconds for which each left the branch without a verdict, and its length."""
    verdicts = [one for one in on_branch if one.conclusion in ("success", "failure") and not one.was_replaced]
    verdict_times = sorted(attempt.last_seen_at for attempt in verdicts)
    waiting_since = min((attempt.started_at for attempt in on_branch if attempt.status == "waiting"), default=now)
    streaks = []
    for were_lost, group in groupby(pushes, lambda push: push in lost):
        in_a_row = list(group)
        # Behind a run that waits for approval, it is a stuck group, and has another fix.
        if were_lost and len(in_a_row) >= STREAK and in_a_row[0].started_at <= waiting_since:
            streaks.append((_longest_gap(in_a_row, verdict_times, now), len(in_a_row)))
    return [streak for streak in streaks if streak[0] >= STREAK_SECONDS]


def _longest_gap(pushes: list[Attempt], verdict_times: list[int], now: int) -> int:
    """Looks from the first of these pushes to the first verdict after the last of them."""
    first = bisect_left(verdict_times, pushes[0].started_at)
    last = bisect_left(verdict_times, pushes[-1].started_at)
    next_verdict_at = verdict_times[last] if last < len(verdict_times) else now
    moments = [pushes[0].started_at, *verdict_times[first:last], next_verdict_at]
    return max(later - earlier for earlier, later in pairwise(moments))
