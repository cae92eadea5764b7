import pytest

from ci_history.demo.model import Job
from ci_history.times import DAY
from tests.builders import YESTERDAY, hourly_timeouts, passed, run, timed_out
from tests.file_builders import CI, JOB_LINE, LIMIT_LINE, limits, picked, synced, taking, workflow
from tests.site import NOW, refusal

JUDGED = "verdict limit_minutes suggested_limit_minutes"
MATRIX = "    strategy: {matrix: {size: [5, 40]}}\n"


@pytest.mark.parametrize(
    ("limit", "minutes", "greens", "timeouts", "judged"),
    [
        (20, 5, 20, 0, ("ok", 20, None)),
        (None, 6, 20, 0, ("unset", None, 30)),
        (None, 200, 20, 0, ("unset", None, None)),
        (20, 18, 20, 0, ("near", 20, 40)),
        (20, 18, 20, 1, ("tight", 20, 40)),
        (20, 5, 20, 1, ("hangs", 20, None)),
        (20, 12, 20, 1, ("unknown", 20, None)),
        (20, 18, 9, 0, ("unknown", 20, None)),
        (None, 5, 9, 0, ("unknown", None, None)),
        ("${{ fromJSON(vars.LIMIT) }}", 18, 20, 0, ("unknown", None, None)),
        ("${{ fromJSON(vars.LIMIT) }}", 18, 20, 1, ("tight", 20, 40)),
    ],
)
def test_each_verdict(site, limit, minutes, greens, timeouts, judged):
    synced(site, workflow(limit), *taking(minutes, greens), *hourly_timeouts(timeouts))
    [row] = limits(site)
    assert picked(row, JUDGED) == judged
    assert picked(row, "path line job_key") == (CI, LIMIT_LINE if limit else JOB_LINE, "build")
    assert picked(row, "green_runs max_seconds timeouts") == (greens, minutes * 60, timeouts)


def test_a_matrix_has_one_row_with_the_leg_in_trouble_and_the_timeouts_of_all(site):
    legs = *taking(1, name="build (5)"), *taking(11, name="build (40)")
    synced(site, workflow(120, MATRIX), *legs, run(timed_out(YESTERDAY, 120, "build (5)")))
    [row] = limits(site)
    assert picked(row, "job p95_seconds timeouts") == ("build (5)", 60, 1)
    assert picked(row, JUDGED) == ("hangs", 120, 45)  # The leg that hangs would do with 15.


def test_each_leg_is_held_to_its_own_limit(site):
    synced(site, workflow("${{ matrix.size }}", MATRIX), *taking(4.5, name="build (5)"), *taking(9, name="build (40)"))
    [row] = limits(site)
    assert picked(row, f"job room_seconds {JUDGED}") == ("build (5)", 30, "near", 5, 10)


@pytest.mark.parametrize(("limit", "judged"), [(None, ("unset", None, None)), (60, ("ok", 60, None))])
def test_the_slim_runner_caps_the_limit(site, limit, judged):
    synced(site, workflow(limit, runner="ubuntu-slim"), *taking(8, runner="ubuntu-slim"))
    assert picked(limits(site)[0], f"effective_limit_minutes room_seconds {JUDGED}") == (15, 7 * 60, *judged)


def test_only_jobs_have_rows_and_the_worst_comes_first(site):
    skipped = Job("docs", YESTERDAY, 0, "skipped", gets_runner=False)
    reporter = Job("Test results", YESTERDAY, 0, runner="", gets_runner=False)
    growing = *taking(10, first=NOW - 20 * DAY), *taking(18)
    synced(site, workflow(20), *growing, run(passed(YESTERDAY, name="a renamed job"), skipped, reporter))
    assert [picked(row, "job job_key verdict growth") for row in limits(site)] == [
        ("build", "build", "near", 0.8),
        ("a renamed job", None, "unknown", None),
    ]


def test_the_table_fits_a_narrow_terminal(site, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    synced(site, workflow(), *taking(200), *taking(3, name="a job with a long name " * 3))
    lines = site.run("limits").out.splitlines()
    assert max(map(len, lines)) <= 80
    assert "CI / build 200 200 200 360 no limit" in [" ".join(line.split()) for line in lines]


def test_every_format_says_that_the_files_are_missing(site):
    site.fail("/commits", lambda: refusal(403, "Resource not accessible by personal access token"))
    synced(site, workflow(20), *taking(18))
    for form, stream in {"table": "out", "markdown": "out", "json": "err", "csv": "err"}.items():
        assert "Contents: read" in " ".join(getattr(site.run("limits", "--format", form), stream).split())
    assert picked(limits(site)[0], JUDGED) == ("unknown", None, None)
    assert "workflow files" in site.run("check", "--fail-on", "near_limit", code=3).err
    site.run("check", "--fail-on", "near_limit", "--ignore", "near_limit")
    site.run("check", "--fail-on", "hang")
