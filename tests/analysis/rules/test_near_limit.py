import pytest

from ci_history.times import DAY
from tests.builders import YESTERDAY, run, timed_out
from tests.file_builders import CI, JOB_LINE, LIMIT_LINE, active, picked, push, synced, taking, workflow
from tests.site import NOW

EARLIER, LATER = NOW - 19 * DAY, NOW - 2 * DAY


def test_it_says_how_the_job_grew_and_ends_once_the_file_gives_room(site):
    repo = synced(site, workflow(30), *taking(14, 70, first=EARLIER), *taking(28))
    [near] = active(site)
    assert picked(near, "kind job path line suggested_limit_minutes") == ("near_limit", "build", CI, LIMIT_LINE, 60)
    assert "from 14 min to 28 min, between the commits" in near["summary"]
    site.run("check", "--fail-on", "near_limit", code=4)
    push(site, repo, workflow(32))
    assert len(active(site)) == 1
    push(site, repo, workflow(33))
    site.run("check", "--fail-on", "near_limit")


@pytest.mark.parametrize(
    ("limit", "runner", "minutes", "whose", "line"),
    [
        (None, "ubuntu-slim", 14, "its runner's limit of 15", JOB_LINE),
        (60, "ubuntu-slim", 14, "its runner's limit of 15", LIMIT_LINE),
        (600, "ubuntu-latest", 340, "its runner's limit of 360", LIMIT_LINE),
        (None, "ubuntu-latest", 340, "GitHub's default limit of 360", JOB_LINE),
    ],
)
def test_a_job_near_its_runners_cap_is_to_be_split(site, limit, runner, minutes, whose, line):
    synced(site, workflow(limit, runner=runner), *taking(minutes, runner=runner))
    [near] = active(site)
    assert whose in near["summary"]
    assert near["fix"].startswith("Split the job")
    assert picked(near, "suggested_limit_minutes yaml line") == (None, None, line)


def test_a_self_hosted_job_may_go_past_the_default(site):
    synced(site, workflow(runner="big"), *taking(340, runner="big"))
    assert active(site)[0]["suggested_limit_minutes"] == 680


@pytest.mark.parametrize(
    "runs",
    [
        pytest.param(lambda: taking(25.4), id="just under 85%"),
        pytest.param(lambda: taking(28, 9), id="too few runs"),
        pytest.param(lambda: taking(28, first=EARLIER) + taking(9), id="made faster"),
        pytest.param(lambda: taking(28, first=EARLIER), id="no longer run"),
        pytest.param(lambda: taking(9) + taking(28, 1, first=LATER), id="one slow run"),
        pytest.param(lambda: taking(9) + taking(28, 5, first=LATER, branch="slow"), id="one slow branch"),
        pytest.param(
            lambda: taking(9) + taking(50, 2, first=LATER, branch="a") + taking(50, 2, first=LATER, branch="b"),
            id="branches with a higher limit",
        ),
        pytest.param(
            lambda: taking(28) + taking(50, 1, first=LATER - DAY) + taking(9, 10, first=LATER), id="old limit"
        ),
    ],
)
def test_lookalikes(site, runs):
    synced(site, workflow(30), *runs())
    assert active(site) == []


def test_a_job_that_seldom_runs_is_found_behind_many_other_runs(site):
    synced(site, workflow(30), *taking(28, 10, first=NOW - 9 * DAY), *taking(1, 70, name="lint"))
    assert [finding["job"] for finding in active(site)] == ["build"]


def test_a_matrix_gets_one_finding_and_none_beside_that_of_its_timeouts(site):
    text = workflow(20, "    strategy: {matrix: {n: [1, 2]}}\n")
    repo = synced(site, text, *taking(18, name="build (1)"), *taking(19, name="build (2)"))
    assert [picked(finding, "kind job") for finding in active(site)] == [("near_limit", "build (2)")]
    repo.runs.append(run(timed_out(site.time.now + 60, name="build (1)")))
    push(site, repo, text)
    assert [picked(finding, "kind job") for finding in active(site)] == [("tight_limit", "build (1)")]


def test_a_timeout_at_an_old_limit_does_not_hide_it(site):
    old = *taking(18, first=EARLIER), run(timed_out(EARLIER + 2 * DAY))
    synced(site, workflow(30), *old, *taking(28, first=YESTERDAY))
    assert [finding["kind"] for finding in active(site)] == ["near_limit"]
