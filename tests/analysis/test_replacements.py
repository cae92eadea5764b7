"""Which concurrency cancels are routine, and which lost a result that someone wanted."""

import pytest

from tests.builders import YESTERDAY, passed, replaced, run

ON_MAIN = {"event": "push", "branch": "main"}


def replacements(site, *runs):
    site.host(*runs)
    site.sync()
    return {kind: number for kind, number in site.report()["replacements"].items() if number}


@pytest.mark.parametrize(
    ("victim", "successor", "group", "kind"),
    [
        pytest.param({}, {}, "g", "routine", id="newer commit on a pull request"),
        pytest.param({"event": "push"}, {"event": "push"}, "g", "routine", id="newer commit on a side branch"),
        pytest.param({"branch": "main"}, {"branch": "main"}, "g", "routine", id="pull request from main"),
        pytest.param(ON_MAIN, ON_MAIN, "g", "default_branch", id="newer commit on main"),
        pytest.param({"sha": "a" * 40}, {"sha": "a" * 40}, "g", "same_commit", id="same commit"),
        pytest.param({}, {"workflow": "Docs"}, "g", "other_run", id="other workflow"),
        pytest.param({}, {"branch": "other"}, "g", "other_run", id="other branch"),
        pytest.param({"fork": "ann"}, {"fork": "bob"}, "g", "other_run", id="other fork"),
        pytest.param(ON_MAIN | {"event": "schedule"}, ON_MAIN, "g", "other_run", id="other event"),
        # The other run cannot have been in these groups, so its timing is a coincidence.
        pytest.param({}, {"workflow": "Docs"}, "CI-7", "unclear", id="group names the workflow"),
        pytest.param({}, {"branch": "other"}, "tests-topic", "unclear", id="group names the branch"),
    ],
)
def test_a_cancel_is_classed_by_the_run_that_caused_it(site, victim, successor, group, kind):
    cancelled = run(replaced(YESTERDAY, 605, group=group), **victim)
    newcomer = run(passed(YESTERDAY + 600), **successor)
    assert replacements(site, cancelled, newcomer) == {kind: 1}


def test_a_cancel_with_no_other_run_in_sight_is_unclear(site):
    assert replacements(site, run(replaced(YESTERDAY))) == {"unclear": 1}


def test_a_slow_cancel_is_put_down_to_the_newer_commit_and_not_to_a_bystander(site):
    cancelled = run(replaced(YESTERDAY, 605, group="g"))
    newer_commit = run(passed(YESTERDAY + 300))
    bystander = run(passed(YESTERDAY + 600), workflow="Docs")
    assert replacements(site, cancelled, newer_commit, bystander) == {"routine": 1}
