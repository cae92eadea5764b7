"""People paste a finding's YAML into their workflows, so it must parse and mean what the finding says."""

import re

import pytest
import yaml

from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import YESTERDAY, dropped, passed, replaced, run, timed_out, waiting
from tests.site import NOW

START = NOW - 5 * DAY
ON_MAIN = {"event": "push", "branch": "main"}


def advice(site, kind, runs, default_branch="main"):
    """The parsed YAML of the only finding, which must be of that kind."""
    site.host(*runs).default_branch = default_branch
    site.sync()
    [finding] = site.report()["findings"]
    assert finding["kind"] == kind
    return None if finding["yaml"] is None else yaml.safe_load(finding["yaml"])


def group_parts(parsed):
    """The expressions that a concurrency group is made of."""
    return set(re.findall(r"\$\{\{ (.+?) \}\}", parsed["concurrency"]["group"]))


def passes(durations, **options):
    jobs = [passed(START + n * HOUR, seconds, **options) for n, seconds in enumerate(durations)]
    return [run(job, branch=f"topic-{job.id}") for job in jobs]


def cancel(at, victim, successor):
    return [run(replaced(at, 605, group="g"), **victim), run(passed(at + 600), **successor)]


def twins(second_event):
    """On each of two commits, a pull request's run is cancelled by a second run of that commit."""
    runs = []
    for n in range(2):
        commit = {"branch": f"topic-{n}", "sha": f"{n}" * 40}
        runs.append(run(replaced(START + n * DAY, 6), **commit))
        runs.append(run(passed(START + n * DAY + 2), event=second_event, **commit))
    return runs


@pytest.mark.parametrize(("p95", "minutes"), [(20 * MINUTE, 30), (20 * MINUTE + 1, 35)])
def test_a_tight_limit_becomes_half_again_the_p95_rounded_up_to_five_minutes(site, p95, minutes):
    runs = [*passes([16 * MINUTE] * 9 + [p95]), run(timed_out(YESTERDAY, minutes=21))]
    assert advice(site, "tight_limit", runs) == {"timeout-minutes": minutes}


def test_a_limit_at_the_most_that_the_runner_allows_gets_no_yaml(site):
    runs = [*passes([330 * MINUTE] * 10), run(timed_out(YESTERDAY, minutes=360))]
    assert advice(site, "tight_limit", runs) is None


@pytest.mark.parametrize(("limit", "expected"), [(100, None), (101, {"timeout-minutes": 30})])
def test_a_hanging_jobs_limit_is_lowered_only_from_over_ten_times_the_p95(site, limit, expected):
    runs = [*passes([5 * MINUTE] * 9 + [10 * MINUTE]), run(timed_out(YESTERDAY, minutes=limit))]
    assert advice(site, "hang", runs) == expected


@pytest.mark.parametrize(
    ("step", "longest_seconds", "minutes"),
    [("Install", 20, 2), ("Install", 200, 7), ('Install: "all" # of it', 240, 8)],
)
def test_a_hanging_step_gets_twice_its_longest_green_time_and_two_minutes_at_least(
    site, step, longest_seconds, minutes
):
    runs = [
        *passes([300] * 9, steps=((step, 10), ("Test", 60))),
        run(passed(START - HOUR, 300, steps=((step, longest_seconds), ("Test", 60)))),
        run(timed_out(YESTERDAY, minutes=360, steps=((step, DAY), ("Test", 60)))),
    ]
    expected = {"timeout-minutes": 15, "steps": [{"name": step, "timeout-minutes": minutes}]}
    assert advice(site, "hang", runs) == expected


def test_a_starved_branch_gets_a_group_for_each_commit_and_cancels_only_pull_requests(site):
    runs = [run(replaced(START + n * 10 * MINUTE, 605), **ON_MAIN) for n in range(9)]
    runs.append(run(passed(START + 90 * MINUTE), **ON_MAIN))
    parsed = advice(site, "starved_branch", runs)
    assert group_parts(parsed) == {"github.workflow", "github.event.pull_request.number || github.sha"}
    assert parsed["concurrency"]["cancel-in-progress"] == "${{ github.event_name == 'pull_request' }}"


def test_a_lost_run_gets_a_group_for_its_event_and_ref(site):
    parsed = advice(site, "lost_run", cancel(START, {"event": "schedule", "branch": "main"}, ON_MAIN))
    assert group_parts(parsed) == {"github.workflow", "github.event_name", "github.ref"}


def test_a_shared_group_is_split_by_workflow_and_pull_request(site):
    runs = cancel(START, {}, {"workflow": "Docs"}) + cancel(START + DAY, {}, {"workflow": "Docs"})
    parsed = advice(site, "shared_group", runs)
    assert group_parts(parsed) == {"github.workflow", "github.event.pull_request.number || github.ref"}


def test_twins_of_one_event_are_told_apart_by_their_action(site):
    assert group_parts(advice(site, "same_commit", twins("pull_request"))) == {
        "github.workflow",
        "github.event.pull_request.number || github.ref",
        "github.event_name",
        "github.event.action",
    }


# Without quotes, YAML would read the second name as the number 1.1.
@pytest.mark.parametrize("default_branch", ["trunk", "1.10"])
def test_twins_of_a_push_and_a_pull_request_keep_pushes_to_the_default_branch_only(site, default_branch):
    parsed = advice(site, "same_commit", twins("push"), default_branch)
    # PyYAML follows YAML 1.1, in which the key `on` is a boolean.
    assert parsed == {True: {"push": {"branches": [default_branch]}, "pull_request": None}}


def test_outdated_runs_get_a_group_that_cancels_within_a_pull_request_only(site):
    runs = [run(passed(START + n * 5 * MINUTE, 2 * HOUR)) for n in range(2)]
    parsed = advice(site, "no_cancel", runs)
    assert group_parts(parsed) == {"github.workflow", "github.event.pull_request.number || github.run_id"}
    assert parsed["concurrency"]["cancel-in-progress"] is True


def test_a_stuck_group_is_locked_only_after_the_approval(site):
    runs = [
        waiting(START, **ON_MAIN),
        dropped(START + HOUR, START + 2 * HOUR + 1, **ON_MAIN),
        dropped(START + 2 * HOUR, START + 3 * HOUR + 1, **ON_MAIN),
        waiting(START + 3 * HOUR, **ON_MAIN),
    ]
    jobs = {
        "approve": {"environment": "production"},
        "deploy": {"needs": "approve", "concurrency": "production"},
    }
    assert advice(site, "stuck_group", runs) == {"jobs": jobs}
