import sqlite3
from contextlib import closing

import pytest

from ci_history.analysis.advice import Mute
from ci_history.analysis.kinds import Kind
from ci_history.analysis.limit_changes import LimitChange
from ci_history.app.limits import wanted_changes
from ci_history.demo.model import Job
from ci_history.queries.selection import Selection
from ci_history.times import DAY
from tests.builders import YESTERDAY, hourly_timeouts, passed, run, timed_out
from tests.file_builders import CI, JOB_LINE, LIMIT_LINE, limits, picked, synced, taking, workflow
from tests.site import NOW, REPO, refusal

JUDGED = "verdict limit_minutes suggested_limit_minutes"
MATRIX = "    strategy: {matrix: {size: [5, 40]}}\n"


def wanted(site, **options):
    with closing(sqlite3.connect(site.db)) as db:
        return wanted_changes(db, Selection((REPO,), NOW - 30 * DAY, NOW + DAY), **options)


@pytest.mark.parametrize(
    ("limit", "minutes", "greens", "timeouts", "judged"),
    [
        (20, 5, 20, 0, ("ok", 20, None)),
        (None, 6, 20, 0, ("unset", None, 20)),
        (None, 200, 20, 0, ("unset", None, 360)),
        (20, 18, 20, 0, ("near", 20, 30)),
        (20, 18, 20, 1, ("tight", 20, 30)),
        (20, 5, 20, 1, ("hangs", 20, None)),
        (20, 5, 20, 5, ("always", 20, None)),
        (20, 12, 20, 1, ("unknown", 20, None)),
        (20, 18, 9, 0, ("unknown", 20, None)),
        (None, 5, 9, 0, ("unknown", None, None)),
        ("${{ fromJSON(vars.LIMIT) }}", 18, 20, 0, ("unknown", None, None)),
        ("${{ fromJSON(vars.LIMIT) }}", 18, 20, 1, ("tight", 20, 30)),
    ],
)
def test_each_verdict(site, limit, minutes, greens, timeouts, judged):
    synced(site, workflow(limit), *taking(minutes, greens), *hourly_timeouts(timeouts))
    [row] = limits(site)
    assert picked(row, JUDGED) == judged
    assert picked(row, "path line job_key") == (CI, LIMIT_LINE if limit else JOB_LINE, "build")
    assert picked(row, "green_runs max_seconds timeouts") == (greens, minutes * 60, timeouts)


def test_a_matrix_has_one_row_with_its_slowest_leg_and_the_timeouts_of_all(site):
    legs = *taking(1, name="build (5)"), *taking(11, name="build (40)")
    synced(site, workflow(120, MATRIX), *legs, run(timed_out(YESTERDAY, 120, "build (5)")))
    [row] = limits(site)
    assert picked(row, "job p95_seconds timeouts") == ("build (40)", 660, 1)
    assert picked(row, JUDGED) == ("hangs", 120, 35)  # The leg that hangs would do with 10.
    assert wanted(site).limits == [LimitChange("hang", REPO, CI, "build", 35)]
    assert wanted(site, mutes=[Mute(Kind.HANG)]).limits == []


def test_each_leg_is_held_to_its_own_limit(site):
    synced(site, workflow("${{ matrix.size }}", MATRIX), *taking(4.5, name="build (5)"), *taking(9, name="build (40)"))
    [row] = limits(site)
    assert picked(row, f"job room_seconds {JUDGED}") == ("build (5)", 30, "near", 5, 10)


def test_a_first_limit_serves_the_longest_run_even_if_a_filter_hides_it(site):
    synced(site, workflow(), *taking(2, 30), *taking(50, 1, branch="cold-cache"))
    assert picked(limits(site, "--branch", "main")[0], f"max_seconds {JUDGED}") == (120, "unset", None, 60)
    assert wanted(site).limits == [LimitChange("unset", REPO, CI, "build", 60)]
    assert wanted(site, kinds=["hang"]).limits == []


@pytest.mark.parametrize(("limit", "judged"), [(None, ("unset", None, 15)), (60, ("ok", 60, None))])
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


def test_a_finding_that_no_file_explains_is_declined(site):
    synced(site, workflow(20), *taking(18, name="old"), *hourly_timeouts(1, name="old"))
    changes = wanted(site)
    assert not changes.limits
    assert "has no such job" in changes.declined[0]


def test_the_table_fits_a_narrow_terminal(site, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    synced(site, workflow(), *taking(200), *taking(3, name="a job with a long name " * 3))
    lines = site.run("limits").out.splitlines()
    assert max(map(len, lines)) <= 80
    assert "CI / build 200 200 200 0% (360) 160 0 unset 360" in [" ".join(line.split()) for line in lines]


def test_every_format_says_that_the_files_are_missing(site):
    site.fail("/commits", lambda: refusal(403, "Resource not accessible by personal access token"))
    synced(site, workflow(20), *taking(18))
    for form, stream in {"table": "out", "markdown": "out", "json": "err", "csv": "err"}.items():
        assert "Contents: read" in " ".join(getattr(site.run("limits", "--format", form), stream).split())
    assert picked(limits(site)[0], JUDGED) == ("unknown", None, None)
    assert "workflow files" in site.run("check", "--fail-on", "near_limit", code=3).err
    site.run("check", "--fail-on", "near_limit", "--ignore", "near_limit")
    site.run("check", "--fail-on", "hang")
