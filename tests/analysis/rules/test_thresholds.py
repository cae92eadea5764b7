"""The rules on groups and runners, on each side of each threshold."""

from dataclasses import replace
from itertools import pairwise

import pytest

from ci_history.analysis.advice import advise
from ci_history.analysis.rule_input import Waiter
from ci_history.analysis.rules import runner_trouble
from ci_history.causes.vocabulary import Cause
from ci_history.queries.executions import TimedJob
from ci_history.queries.runners import RunnerFailure
from ci_history.times import DAY, HOUR, MINUTE
from tests.histories import CI, cancelled_by, group_inputs, grouped, started
from tests.site import NOW

T = NOW - 5 * DAY
MAIN = {"event": "push", "branch": "main"}


def kinds(inputs):
    return [finding.kind for finding in advise(inputs).findings]


def pushes(story, gap=5 * MINUTE):
    """Each x is a push to main that the next one cancels, and each dot is one that passes."""
    runs = [started(T + number * gap, minutes=1, **MAIN) for number in range(len(story))]
    return [
        cancelled_by(run, runs[number + 1], "default_branch")[0] if mark == "x" else run
        for number, (run, mark) in enumerate(zip(runs, story, strict=True))
    ]


@pytest.mark.parametrize(
    ("runs", "is_starved"),
    [
        pytest.param(pushes("xxx.xxxx."), False, id="nine pushes"),
        pytest.param(pushes("xxx.xxx..."), True, id="over half"),
        pytest.param(pushes("xxx.xx...."), False, id="half"),
        pytest.param(pushes(".....xxxxx.", 36 * MINUTE), True, id="five in a row, for three hours"),
        pytest.param(pushes(".....xxxxx.", 35 * MINUTE), False, id="five in a row, for less"),
        pytest.param(pushes("......xxxx.", HOUR), False, id="four in a row"),
    ],
)
def test_when_the_default_branch_is_starved(runs, is_starved):
    assert kinds(group_inputs(runs, {})) == ["starved_branch"] * is_starved


def outdated_for(minutes, job=""):
    """A pull request's run goes on for so long after a newer commit."""
    old, new = started(T, minutes=minutes + 5), started(T + 5 * MINUTE)
    jobs = {old.key: [TimedJob("build", T, T, old.ended_at, "success", None)]}
    return replace(group_inputs([old, new], {CI: grouped(None, job=job)}), jobs_of=lambda run_ids: jobs)


@pytest.mark.parametrize(("minutes", "found"), [(60, []), (61, ["no_cancel"])])
def test_outdated_runs_must_waste_over_an_hour(minutes, found):
    assert kinds(outdated_for(minutes)) == found


@pytest.mark.parametrize(("job", "has_cure"), [("", True), ("    environment: live\n", False)])
def test_a_job_with_an_environment_is_never_made_to_cancel(job, has_cure):
    [finding] = advise(outdated_for(90, job)).findings
    assert bool(finding.change.edits) is has_cure


def lost_runner(run_id, at, waited_seconds=0):
    return RunnerFailure(at, run_id, 1, 1, Cause.RUNNER_LOST, "build", run_id, "spot", waited_seconds)


@pytest.mark.parametrize(("days", "is_troubled"), [((0, 0, 1), True), ((0, 0, 0), False), ((0, 1), False)])
def test_a_pool_is_troubled_by_three_runs_on_two_days(days, is_troubled):
    failures = [lost_runner(run_id, T + day * DAY) for run_id, day in enumerate(days)]
    assert runner_trouble.is_troubled(failures) is is_troubled


@pytest.mark.parametrize(("own", "siblings", "is_long"), [(15, 0, True), (14, 0, False), (30, 3, True), (29, 3, False)])
def test_a_wait_is_long_from_15_minutes_and_ten_times_its_siblings(own, siblings, is_long):
    wait = lost_runner(1, T, own * MINUTE)._replace(siblings_seconds=siblings * MINUTE)
    assert runner_trouble.is_long(wait) is is_long


@pytest.mark.parametrize(("dropped", "is_stuck"), [(1, False), (2, True)])
def test_a_group_is_stuck_once_two_runs_are_dropped_behind_its_holder(dropped, is_stuck):
    unfinished = {"conclusion": None, "ended_at": None, "run_seconds": None, **MAIN}
    holder = started(T, status="waiting", **unfinished)
    later = [started(T + (1 + number) * HOUR, **MAIN) for number in range(dropped)]
    later.append(started(T + DAY, status="pending", **unfinished))
    behind = [cancelled_by(*pair, "default_branch", while_waiting=True)[0] for pair in pairwise(later)]
    inputs = replace(group_inputs([holder, *behind, later[-1]], {}), waiters=[Waiter(holder, behind, {})])
    assert kinds(inputs) == ["stuck_group"] * is_stuck
