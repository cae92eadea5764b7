"""What findings take from the workflow files: their line, their end, and which advice is safe."""

import pytest

from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import YESTERDAY, hourly_timeouts, passed, replaced, run, timed_out
from tests.file_builders import CI, LIMIT_LINE, active, limits, picked, push, synced, taking, workflow
from tests.site import NOW


def starved():
    return [run(replaced(YESTERDAY + n * 195), event="push", branch="main") for n in range(12)]


def outdated():
    return [run(passed(NOW - 2 * DAY + n * 10 * MINUTE, HOUR)) for n in range(5)]


def test_a_tight_limit_ends_as_soon_as_the_file_gives_enough_room(site):
    repo = synced(site, workflow(20), *taking(19), *hourly_timeouts(2))
    assert picked(active(site)[0], "kind path line") == ("tight_limit", CI, LIMIT_LINE)
    push(site, repo, workflow(22))
    assert "now allows 22 min, which is still too little" in active(site)[0]["summary"]
    push(site, repo, workflow("${{ fromJSON(vars.LIMIT) }}"))
    assert len(active(site)) == 1
    push(site, repo, workflow(30))
    [ended] = site.report()["findings"]
    assert picked(ended, "active yaml fix") == (False, None, "Fixed: its limit went from 20 min to 30 min.")
    assert limits(site)[0]["verdict"] == "ok"


def test_a_limit_past_the_runners_cap_gives_no_room(site):
    slim = {"runner": "ubuntu-slim"}
    synced(site, workflow(60, **slim), *taking(14, **slim), *hourly_timeouts(2, minutes=15, **slim))
    assert picked(active(site)[0], "kind suggested_limit_minutes") == ("tight_limit", None)


def test_a_hanging_step_is_sized_for_the_slowest_leg_and_not_limited_twice(site):
    def steps(seconds):
        return ("Install", seconds), ("Test", 30)

    text = workflow(20, "    strategy: {matrix: {n: [1, 2]}}\n")
    quick, slow = taking(2, name="build (1)", steps=steps(60)), taking(5, name="build (2)", steps=steps(240))
    repo = synced(site, text, *quick, *slow, run(timed_out(YESTERDAY, name="build (1)", steps=steps(DAY))))
    [hang] = active(site)
    assert hang["line"] == 9
    assert hang["yaml"].endswith("timeout-minutes: 18")
    push(site, repo, text.replace("make deps\n", "make deps\n        timeout-minutes: 90\n"))
    assert "own limit of 90 min is never reached" in active(site)[0]["summary"]
    push(site, repo, text.replace("make deps\n", "make deps\n        timeout-minutes: 18\n"))
    [hang] = active(site)
    assert picked(hang, "line yaml") == (11, None)
    assert hang["fix"].startswith("The step has a limit")


@pytest.mark.parametrize(
    ("options", "is_offered", "says"),
    [
        ({}, True, "4 outdated runs would have been cancelled"),
        ({"more": "    environment: production\n"}, False, 'it deploys (.github/workflows/ci.yml:7 has "environment'),
        ({"more": "    name: Publish\n"}, True, "Check first, since it may deploy"),
        ({"on": "[pull_request, workflow_call]"}, False, "can call this file"),
    ],
)
def test_the_file_decides_whether_outdated_runs_get_a_group(site, options, is_offered, says):
    synced(site, workflow(200, **{"on": "pull_request"} | options), *outdated())
    [finding] = active(site)
    assert says in finding["fix"]
    patches = [site.run("fix", *asked).out for asked in (["--all"], ["--finding", finding["id"]])]
    assert [bool(finding["yaml"]), *map(bool, patches)] == [is_offered, not options, is_offered]


def test_every_format_quotes_the_setting_and_links_to_it(site):
    repo = site.host(*taking(19))
    repo.default_branch = "trunk#1"
    push(site, repo, workflow(20))
    for form in ("table", "markdown", "html"):
        printed = site.run("report", "--format", form, *(["--all"] if form == "table" else [])).out
        assert f"/blob/trunk%231/{CI}#L{LIMIT_LINE}" in printed
        assert f"{CI}:{LIMIT_LINE}" in printed
        assert "timeout-minutes: 20" in printed
    assert f"{CI}:{LIMIT_LINE}" in site.run("report").out


def test_a_quoted_setting_cannot_close_its_fence(site):
    synced(site, workflow(200, top="concurrency: |\n  ```\n  <b>\n"), *starved())
    assert "````yaml\nconcurrency: |\n  ```\n  <b>\n````" in site.run("report", "--format", "markdown").out


def test_without_files_a_finding_has_no_place(site):
    site.host(*taking(19), *hourly_timeouts(2))
    site.sync()
    assert picked(active(site)[0], "path line") == (None, None)
