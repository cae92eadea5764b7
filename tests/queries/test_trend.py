"""The report's figures over time: the trend beside each cause, and the breakdown by week."""

import re
from datetime import datetime

from ci_history.times import DAY, HOUR
from tests.builders import passed, run, timed_out
from tests.site import NOW, REPO


def day_of_runs(days_ago, timeouts, total):
    starts = [NOW - days_ago * DAY + (n + 1) * HOUR for n in range(total)]
    jobs = [timed_out(at) for at in starts[:timeouts]] + [passed(at) for at in starts[timeouts:]]
    return [run(job) for job in jobs]


def trend_of_timeouts(site, runs):
    """The last seven days make seven slices of a day each."""
    site.host(*runs)
    site.sync("--depth", "causes")
    report = site.run("report", "--repo", REPO, "--since", "7d").out
    [trend] = re.findall(r"job timeout .* ([▁-█]+)", report)
    return trend


def test_the_trend_runs_from_old_to_new_and_rises_with_the_share(site):
    runs = []
    for timeouts in range(7):
        runs += day_of_runs(7 - timeouts, timeouts, total=6)
    trend = trend_of_timeouts(site, runs)
    # The block characters sort by their height.
    assert list(trend) == sorted(set(trend))
    assert (len(trend), trend[0], trend[-1]) == (7, "▁", "█")


def test_a_busier_day_with_the_same_share_leaves_the_trend_flat(site):
    runs = day_of_runs(7, timeouts=3, total=6)
    for days_ago in range(1, 7):
        runs += day_of_runs(days_ago, timeouts=1, total=2)
    assert trend_of_timeouts(site, runs) == "█" * 7


def test_weeks_start_on_monday_and_a_quiet_week_is_a_zero(site):
    monday = int(datetime.fromisoformat("2026-09-07T00:00:00Z").timestamp())
    site.host(*(run(passed(at)) for at in (monday - 1, monday, monday + 3 * DAY, monday + 7 * DAY - 1)))
    site.sync("--depth", "runs")
    weeks = site.report("--by", "week", "--since", "2026-08-31")["groups"]
    attempts = {week["key"]: week["attempts"] for week in weeks}
    assert attempts == {"2026-08-31": 1, "2026-09-07": 3, "2026-09-14": 0, "2026-09-21": 0}
