"""`check` speaks once, and is silent only when all is well."""

import pytest

from ci_history.demo.model import Attempt, Job, Run
from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import YESTERDAY, greens, passed, run, timed_out, waiting
from tests.site import NOW, refusal

ANY = ("--fail-on", "any")


@pytest.fixture
def hanging(site):
    repo = site.host(run(timed_out(YESTERDAY)), *greens(10, NOW - 5 * DAY, HOUR))
    site.sync()
    return repo


def later(site, repo, days, *runs):
    repo.runs += runs
    site.time.advance(days * DAY)
    site.sync()


@pytest.mark.parametrize("threshold", [ANY, ("--max-timeout-rate", "2pct")])
def test_an_alarm_is_told_once_and_again_only_after_it_has_ended(site, hanging, threshold):
    def told():
        result = site.run("check", "--new", *threshold, code=None)
        return result.code, bool(result.out + result.err)

    assert (told(), told()) == ((4, True), (0, False))
    later(site, hanging, 1, run(timed_out(NOW + HOUR)))
    assert told() == (0, False)
    site.run("check", *threshold, code=4)
    later(site, hanging, 40, *greens(60, NOW + 30 * DAY, HOUR))
    assert told() == (0, False)
    later(site, hanging, 1, *(run(timed_out(NOW + 41 * DAY + n * HOUR)) for n in range(3)))
    assert told() == (4, True)


def test_an_alarm_that_could_not_be_written_is_told_next_time(site, hanging, monkeypatch, tmp_path):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full_disk)
        site.run("check", "--new", *ANY, "--output", tmp_path / "alarms", code=1)
    site.run("check", "--new", *ANY, code=4)


def test_slack_gets_the_fix_and_nothing_while_all_is_well(site, hanging):
    message = site.run("check", "--new", *ANY, "--format", "slack", code=4)
    assert (message.json["text"], "What to do" in message.out, "cihist " in message.out) == (
        "1 CI alarm: acme/app",
        True,
        False,
    )
    assert site.run("check", "--new", *ANY, "--format", "slack").out == ""


def test_a_rate_that_cron_has_cut_is_explained(site, hanging):
    assert "crontab" in site.run("check", "--max-timeout-rate", "2", code=2).err


def awaiting_approval(*jobs):
    return Run("CI", [Attempt(NOW - 2 * DAY, NOW + 99 * DAY, "success", list(jobs), "waiting")])


@pytest.mark.parametrize(
    ("make", "options", "words"),
    [
        (lambda: [run(timed_out(YESTERDAY, name="new"))], ANY, "new"),
        (lambda: [run(Job("build", YESTERDAY, 40, "cancelled", ("Out of time",)))], ANY, "does not know"),
        (lambda: [run(timed_out(NOW - 5 * HOUR, 270))], (*ANY, "--since", "1h"), "began before it"),
        (lambda: [awaiting_approval(timed_out(NOW - 2 * DAY))], ANY, "not yet ended"),
        (lambda: [run(passed(NOW - 40 * DAY), branch="master")], (*ANY, "--branch", "master"), "renamed"),
        (list, (*ANY, "--since", "1m"), "--since 30d"),
        (lambda: [run(timed_out(YESTERDAY))], ("--fail-on", "hang", "--ignore", "hang"), "Drop one"),
    ],
)
def test_it_is_not_silent_where_it_cannot_see(site, make, options, words):
    site.host(*make(), *greens(10, NOW - 5 * DAY, HOUR))
    site.sync()
    assert words in site.run("check", *options, code=3).err


def test_approvals_that_take_days_are_no_noise(site):
    site.host(awaiting_approval(passed(NOW - 2 * DAY)), waiting(NOW - 3 * DAY, workflow="Deploy"))
    site.sync()
    assert site.run("check", "--max-timeout-rate", "2%").err == ""


def test_a_lost_repository_and_a_clock_far_ahead_are_doubts(site):
    site.host(*greens(3, YESTERDAY, HOUR))
    site.sync()
    site.time.local_error = -365 * DAY
    assert "ahead of this clock" in site.run("check", "--max-age", "1h", code=3).err
    site.time.local_error = 0
    site.time.advance(10 * MINUTE)
    site.fail("/repos/", lambda: refusal(404))
    site.sync(code=1)
    assert "no longer shows it" in site.run("check", *ANY, code=3).err


def test_a_skipped_workflow_is_in_no_rate_and_the_report_says_so(site, hanging):
    later(site, hanging, 0, *greens(30, NOW - 2 * DAY, HOUR, workflow="Monitor"))
    site.run("check", "--max-timeout-rate", "5%")
    assert "1 of 11" in site.run("check", "--max-timeout-rate", "5%", "--skip-workflow", "monitor.yml", code=4).out
    assert "skip-workflow Monitor" in site.run("report", "--skip-workflow", "Monitor").out
    assert site.run("check", "--max-timeout-rate", "5%", "--skip-workflow", "gone.yml").err == ""
