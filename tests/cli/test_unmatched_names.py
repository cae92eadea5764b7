"""A mistyped filter or mute never passes for good news."""

import pytest

from ci_history.times import DAY, HOUR
from tests.builders import YESTERDAY, passed, run, timed_out
from tests.site import NOW

CHECK = ("check", "--max-timeout-rate", "2%")


@pytest.fixture
def sick_main(site):
    site.host(
        run(timed_out(YESTERDAY), event="push", branch="main"),
        run(passed(YESTERDAY + HOUR), branch="Fix"),
        run(passed(YESTERDAY + 2 * HOUR), branch="a,b", workflow="Lint, test"),
        run(passed(YESTERDAY + 3 * HOUR), branch="patch", fork="stranger"),
        run(passed(NOW - 60 * DAY), event="schedule", branch="old"),
    )
    site.sync()
    return site


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--branch master", "--branch 'master' matches no stored run. Did you mean 'main'?"),
        ("--branch origin/main", "Did you mean 'main'?"),
        ("--branch fix", "Did you mean 'Fix'?"),
        ("--branch patch", "Did you mean 'stranger:patch'?"),
        ("--branch Fix,mian", "Did you mean 'main'?"),
        ("--event pr", "Did you mean 'pull_request'?"),
        ("--event zzz", "Stored: pull_request, push, schedule."),
        ("--branch main --event schedule", "matches --branch 'main' and --event 'schedule' together"),
        ("--ignore hang:CJ.yml", "so it mutes nothing. Did you mean 'ci.yml'?"),
        ("--ignore runner_trouble:ubuntu", "Did you mean 'ubuntu-latest'?"),
    ],
)
def test_a_slip_is_named_with_the_nearest_match(sick_main, options, words):
    assert words in sick_main.run(*CHECK, *options.split(), code=2).err
    assert words in " ".join(sick_main.run("report", *options.split()).out.split())
    assert words in sick_main.run("report", "--format", "json", *options.split()).err


def test_check_refuses_an_unknown_workflow(sick_main):
    assert "Did you mean 'CI'?" in sick_main.run(*CHECK, "--workflow", "CII", code=2).err


@pytest.mark.parametrize(
    ("options", "attempts"),
    [
        (("--branch", "main", "--branch", "Fix"), 2),
        (("--branch", "refs/heads/main, refs/heads/Fix"), 2),
        (("--branch", "a,b"), 1),
        (("--branch", "STRANGER:patch"), 1),
        (("--event", "push, pull-request"), 4),
        (("--workflow", "lint, test"), 1),
        (("--workflow", "ci.yml", "--workflow", "Lint, test", "--event", "pull_request"), 3),
    ],
)
def test_several_values_mean_any_of_them(sick_main, options, attempts):
    result = sick_main.run("report", "--format", "json", *options)
    assert (result.json["attempts"], result.err) == (attempts, "")


def test_one_wrong_value_does_not_outrank_the_alarm_of_another(sick_main):
    result = sick_main.run(*CHECK, "--branch", "main,release", code=4)
    assert ("1 of 1 attempts" in result.out, "'release'" in result.err) == (True, True)


def test_a_match_outside_the_period_or_in_one_repository_is_not_called_a_typing_mistake(sick_main):
    sick_main.host(run(passed(YESTERDAY), workflow="Docs", branch="docs"), name="acme/docs")
    sick_main.run("sync", "--repo", "acme/docs")
    assert "no run of this period matches --branch old" in sick_main.run(*CHECK, "--branch", "old", code=3).err
    for options in ("--workflow Docs", "--branch Fix --ignore hang:docs.yml"):
        result = sick_main.run(*CHECK, *options.split())
        assert result.out + result.err == ""


def test_a_second_breakdown_is_named(sick_main):
    result = sick_main.run("report", "--by", "day", "--by", "event", "--format", "json")
    assert (result.json["by"], "again for --by day" in result.err) == ("event", True)
