"""How long a job takes when it passes, and what that says about its limit."""

import pytest

from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import YESTERDAY, failed, passed, run, timed_out
from tests.site import NOW

LAST_WEEK = NOW - 7 * DAY


def passes(durations):
    return [run(passed(LAST_WEEK + n * HOUR, seconds), branch=f"topic-{n}") for n, seconds in enumerate(durations)]


def time_limit(site, runs):
    """The report's row for a job that has those runs, and then times out at 1,200 seconds."""
    site.host(*runs, run(timed_out(YESTERDAY, minutes=20)))
    site.sync()
    [row] = site.report()["time_limits"]
    return row


@pytest.mark.parametrize(
    ("durations", "median", "p95"),
    [
        # They are out of order and skewed, so that neither the middle run nor the mean passes for the median.
        ([900, 110, 180, 130, 100, 170, 120, 160, 140, 150], 145, 900),
        ([900, 110, 180, 130, 100, 190, 120, 160, 140, 150, 170], 150, 900),
        # From twenty runs on, the p95 leaves out the slowest.
        ([900, *range(280, 90, -10)], 195, 280),
    ],
)
def test_the_median_and_p95_of_runs_that_differ(site, durations, median, p95):
    row = time_limit(site, passes(durations))
    assert (row["green_runs"], row["median_seconds"], row["p95_seconds"]) == (len(durations), median, p95)


def test_only_the_green_runs_of_that_job_count(site):
    others = [
        run(failed(LAST_WEEK - HOUR, 900)),
        run(passed(LAST_WEEK - 2 * HOUR, 900, name="lint")),
        run(passed(LAST_WEEK - 3 * HOUR, 900), workflow="Docs"),
    ]
    row = time_limit(site, passes([100] * 10) + others)
    assert (row["green_runs"], row["p95_seconds"]) == (10, 100)


@pytest.mark.parametrize(
    ("median", "p95", "verdict"),
    [
        pytest.param(300, 600, "hangs", id="p95 at half of the limit"),
        pytest.param(300, 601, "unclear", id="p95 over half"),
        pytest.param(300, 960, "unclear", id="p95 at 80%"),
        pytest.param(300, 961, "outgrown", id="p95 over 80%"),
        pytest.param(840, 900, "unclear", id="median at 70%"),
        pytest.param(841, 900, "outgrown", id="median over 70%"),
    ],
)
def test_the_verdict_on_each_side_of_its_thresholds(site, median, p95, verdict):
    assert time_limit(site, passes([median] * 9 + [p95]))["verdict"] == verdict


def rows_by_limit(site, runs):
    site.host(*runs)
    site.sync()
    fields = ("timeouts", "green_runs", "verdict", "active")
    return {row["limit_seconds"] // MINUTE: [row[key] for key in fields] for row in site.report()["time_limits"]}


def test_each_limit_has_its_own_row_and_the_quick_runs_under_a_lower_one_make_no_hang(site):
    runs = [
        *passes([540] * 10),
        *(run(timed_out(NOW - days * DAY, 10)) for days in (3, 4)),
        run(timed_out(YESTERDAY, 30)),
    ]
    assert rows_by_limit(site, runs) == {10: [2, 10, "outgrown", False], 30: [1, 0, "too_few_green_runs", True]}
    assert site.report()["findings"] == []
    assert site.run("report").out.count("ended") == 1


def test_slow_runs_from_before_a_limit_was_lowered_do_not_make_it_tight(site):
    runs = [*passes([3000] * 5 + [200] * 10), run(timed_out(YESTERDAY, 20))]
    assert rows_by_limit(site, runs) == {20: [1, 10, "hangs", True]}


def test_a_job_that_passes_once_it_is_given_longer_did_not_hang(site):
    runs = [*passes([480] * 30), run(timed_out(YESTERDAY, 20)), run(passed(NOW - HOUR, 22 * MINUTE))]
    assert rows_by_limit(site, runs) == {20: [1, 31, "unclear", False]}
