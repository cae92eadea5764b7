import pytest

from ci_history.demo.model import Job
from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import dropped, passed, replaced, run, waiting
from tests.site import NOW, refusal

START = NOW - 5 * DAY
ON_MAIN = {"event": "push", "branch": "main"}


def cancel(at, victim, successor, group="g"):
    """One run cancels another after ten minutes."""
    return [run(replaced(at, 605, group=group), **victim), run(passed(at + 600), **successor)]


def times(how_many, make):
    return [made for n in range(how_many) for made in make(START + n * 5 * HOUR, n)]


def active(site, runs, *options):
    site.host(*runs)
    site.sync()
    return [
        (finding["kind"], finding.get("workflow", finding.get("runner")))
        for finding in site.report(*options)["findings"]
        if finding["active"]
    ]


def pushes_in_a_row(how_many, **trigger):
    stopped = [run(replaced(START + n * 10 * MINUTE, 605), **trigger) for n in range(how_many - 1)]
    return [*stopped, run(passed(START + (how_many - 1) * 10 * MINUTE), **trigger)]


def queue_behind(first_at, how_many, gap):
    return [dropped(first_at + n * gap, first_at + (n + 1) * gap + 1, **ON_MAIN) for n in range(how_many)]


def twins(at, n, second_event="pull_request"):
    same = {"branch": f"b{n}", "sha": f"{n}" * 40}
    return [run(replaced(at, 6), **same), run(passed(at + 2), event=second_event, **same)]


def peaceful_twins(at, n):
    """A push and a pull request run side by side, until a newer commit cancels both."""
    old, new = ({"branch": f"b{n}", "sha": f"{n}{age}" * 20} for age in (0, 1))
    return [
        made
        for event in ("push", "pull_request")
        for made in cancel(at, old | {"event": event}, new | {"event": event})
    ]


def overlapping(at, n, **trigger):
    return [run(passed(at + offset, 40 * MINUTE), branch=f"b{n}", **trigger) for offset in (0, 5 * MINUTE)]


def lost_runner(at, runner="spot"):
    return run(Job("heavy", at, 99, "failure", ("The runner has received a shutdown signal.",), runner=runner))


NIGHTLY = {"event": "schedule", "branch": "main"}
SICK = {
    "starved_branch": lambda: pushes_in_a_row(10, **ON_MAIN),
    "starved_branch by a streak": lambda: [
        *times(10, lambda at, n: [run(passed(at - 9 * DAY), **ON_MAIN)]),
        *queue_behind(START, 5, HOUR),
        run(passed(START + 5 * HOUR), **ON_MAIN),
    ],
    "lost_run": lambda: times(2, lambda at, n: cancel(at, NIGHTLY, ON_MAIN)),
    "lost_run of a tag": lambda: times(2, lambda at, n: cancel(at, {"event": "push", "branch": f"v1.{n}"}, ON_MAIN)),
    "stuck_group from before the period": lambda: [
        waiting(NOW - 45 * DAY, **ON_MAIN),
        *queue_behind(NOW - 44 * DAY, 2, DAY),
        waiting(NOW - 42 * DAY, **ON_MAIN),
    ],
    "shared_group of workflows": lambda: times(
        2, lambda at, n: cancel(at, {"sha": f"{n}"}, {"workflow": f"Other {n}", "sha": f"{n}"})
    ),
    "shared_group of forks": lambda: times(2, lambda at, n: cancel(at, {"fork": "a"}, {"fork": "b"}, "CI-topic")),
    "same_commit": lambda: times(2, twins),
    "same_commit by push": lambda: times(2, lambda at, n: twins(at, n, "push")),
    "no_cancel": lambda: times(2, overlapping),
}
HEALTHY = {
    "newer commits on pull requests": lambda: pushes_in_a_row(12),
    "a fork's main": lambda: pushes_in_a_row(12, fork="stranger", **ON_MAIN),
    "too few pushes": lambda: pushes_in_a_row(9, **ON_MAIN),
    "a short queue that keeps the latest": lambda: [
        *queue_behind(START, 11, 2 * MINUTE),
        run(passed(START + 1320), **ON_MAIN),
    ],
    "a release branch is no tag": lambda: cancel(START, {"event": "push", "branch": "release/1.2.x"}, ON_MAIN),
    "a waiting run that others pass": lambda: [
        waiting(START, **ON_MAIN),
        *queue_behind(START + HOUR, 2, HOUR),
        run(passed(START + 3 * HOUR), **ON_MAIN),
    ],
    "one coincidence": lambda: cancel(START, {}, {"workflow": "Other"}),
    "a group that names its workflow": lambda: times(3, lambda at, n: cancel(at, {}, {"workflow": "Other"}, "CI-7")),
    "a group of one pull request": lambda: times(3, lambda at, n: cancel(at, {}, {"branch": "x"}, "refs/pull/7/merge")),
    "peaceful twins": lambda: times(3, peaceful_twins),
    "overlapping pushes": lambda: times(3, lambda at, n: overlapping(at, n, event="push")),
    "runners lost on one bad day": lambda: [lost_runner(START + n) for n in range(5)],
}


@pytest.mark.parametrize("scenario", SICK)
def test_each_ailment_gets_its_finding_and_no_other(site, scenario):
    assert active(site, SICK[scenario]()) == [(scenario.split()[0], "CI")]


@pytest.mark.parametrize("scenario", HEALTHY)
def test_what_only_looks_like_one_gets_none(site, scenario):
    assert active(site, HEALTHY[scenario]()) == []


@pytest.mark.parametrize(("clean_runs", "found"), [(9, [("runner_trouble", "spot")]), (10, [])])
def test_runner_trouble_is_mended_only_by_runs_on_that_runner(site, clean_runs, found):
    runs = [lost_runner(START + n * DAY) for n in range(3)]
    runs += [run(passed(NOW - DAY + n * HOUR, runner="spot" if n < clean_runs else "other")) for n in range(20)]
    assert active(site, runs) == found


def test_runner_trouble_is_not_judged_without_the_green_runs_that_may_end_it(site):
    site.host(
        *(lost_runner(START + n * DAY) for n in range(3)), *(run(passed(NOW - DAY + n * HOUR)) for n in range(10))
    )
    site.sync("--depth", "causes")
    report = site.report()
    assert (report["findings"], [doubt["kinds"] for doubt in report["not_judged"]]) == ([], [["runner_trouble"]])
    assert site.report("--ignore", "runner_trouble:spot")["not_judged"] == []


def test_no_cancel_says_the_minutes_it_would_save_or_that_it_cannot_yet(site):
    site.host(*times(2, overlapping))
    site.sync("--depth", "causes")
    assert [doubt["kinds"] for doubt in site.report()["not_judged"]] == [["no_cancel"]]
    site.sync()
    assert "for 70 runner min, 44%" in site.report()["findings"][0]["summary"]


@pytest.mark.parametrize(
    ("mute", "muted"),
    [("lost_run", True), ("Lost-Run:ci", True), ("lost_run:ci.yml", True), ("lost_run:Other", False), ("hang", False)],
)
def test_a_deliberate_policy_can_be_muted(site, mute, muted):
    assert active(site, SICK["lost_run"](), "--ignore", mute) == ([] if muted else [("lost_run", "CI")])


def test_findings_are_ranked_by_harm(site):
    runs = [*times(2, twins), *times(2, lambda at, n: cancel(at + HOUR, NIGHTLY, ON_MAIN))]
    assert [kind for kind, _ in active(site, runs)] == ["lost_run", "same_commit"]


def test_a_filter_does_not_hide_a_twin_of_another_event(site):
    assert active(site, SICK["same_commit by push"](), "--event", "pull_request") == [("same_commit", "CI")]


def test_a_deleted_job_list_does_not_withhold_no_cancel(site):
    deleted = run(passed(START + 9 * HOUR), branch="other")
    site.fail(f"/runs/{deleted.id}/", lambda: refusal(404, "Not Found"))
    assert active(site, [*times(2, overlapping), deleted]) == [("no_cancel", "CI")]
    site.run("check", "--fail-on", "no_cancel", code=4)
