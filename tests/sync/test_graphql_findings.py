"""A preview lacks runners and the jobs that passed, so no finding may rest on those."""

import pytest

from ci_history.demo.model import Job
from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import passed, replaced, run, waiting
from tests.site import NOW
from tests.sync.test_graphql import preview

pytestmark = pytest.mark.usefixtures("with_graphql")
START = NOW - 5 * DAY
ON_MAIN = {"event": "push", "branch": "main"}


def judged(site, kind):
    report = site.report()
    if any(finding["kind"] == kind for finding in report["findings"]):
        return "found"
    return "not judged" if any(kind in doubt["kinds"] for doubt in report["not_judged"]) else "clear"


def before_and_after_job_lists(site, kind, runs):
    site.host(*runs)
    preview(site)
    before = judged(site, kind)
    site.sync()
    return before, judged(site, kind)


def test_no_group_is_called_stuck_while_a_job_that_passed_may_be_unseen(site):
    behind = [
        run(passed(at, name=f"deploy {at}"), replaced(at + 310, name=f"check {at}", gets_runner=False), **ON_MAIN)
        for at in range(START + HOUR, START + 4 * HOUR, HOUR)
    ]
    runs = [waiting(START, **ON_MAIN), *behind]
    assert before_and_after_job_lists(site, "stuck_group", runs) == ("not judged", "clear")


def test_runners_are_not_judged_until_they_are_known(site):
    lost = ("The self-hosted runner lost communication with the server.",)
    runs = [run(Job("build", NOW - n * DAY, 600, "failure", lost, runner="gpu")) for n in (1, 2, 3)]
    assert before_and_after_job_lists(site, "runner_trouble", runs) == ("not judged", "found")


@pytest.mark.parametrize(("gets_runner", "verdict"), [(True, "found"), (False, "clear")])
def test_a_preview_is_enough_to_tell_a_starved_branch(site, gets_runner, verdict):
    runs = [run(replaced(START + n * 10 * MINUTE, 605, gets_runner=gets_runner), **ON_MAIN) for n in range(9)]
    runs.append(run(passed(START + 90 * MINUTE), **ON_MAIN))
    assert before_and_after_job_lists(site, "starved_branch", runs) == (verdict, verdict)
