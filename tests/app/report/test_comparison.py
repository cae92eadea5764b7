"""Is it getting worse, did the fix work, and which repository is worst?"""

import sqlite3
from contextlib import closing

import pytest

from ci_history.analysis.significance import Share, differ
from ci_history.times import DAY, HOUR
from tests.builders import greens, passed, replaced, rerun, run, timed_out
from tests.site import NOW

EARLIER, LATER = NOW - 40 * DAY, NOW - 10 * DAY


def period(start, timeouts, passes, **options):
    """The timeouts come after the passes."""
    stopped = [run(timed_out(start + (passes + n) * HOUR), **options) for n in range(timeouts)]
    return [*greens(passes, start, HOUR), *stopped]


def printed(site, *options):
    return " ".join(site.run("report", *options).out.split())


@pytest.mark.parametrize(
    ("before", "after", "is_clear"),
    [
        ((0, 500), (7, 500), False),
        ((0, 500), (8, 500), True),
        ((8, 500), (0, 500), True),
        ((0, 500), (1, 5), False),
        ((0, 9), (0, 9), False),
        ((30_000, 100_000), (31_000, 100_000), False),
        ((30_000, 100_000), (34_000, 100_000), True),
    ],
)
def test_only_a_change_beyond_luck_counts(before, after, is_clear):
    assert differ(Share(*before), Share(*after)) is is_clear


def test_a_rise_is_told_with_the_dates_and_counts_of_both_periods(site):
    site.host(*period(EARLIER, 1, 29), *period(LATER, 12, 18))
    site.sync("--depth", "causes")
    assert ("Against 23 Jul 2026 to 22 Aug 2026, timeouts rose from 1 of 30 (3.3%) to 12 of 30 (40.0%).") in printed(
        site
    )


@pytest.mark.parametrize("flaw", ["unread", "stale", "deleted"])
def test_a_period_that_may_lack_runs_or_causes_is_not_compared(site, flaw):
    site.host(*period(EARLIER, 1, 29), *period(LATER, 12, 18))
    site.sync("--depth", "runs" if flaw == "unread" else "causes")
    site.time.advance(2 * DAY if flaw == "stale" else 0)
    if flaw == "deleted":
        with closing(sqlite3.connect(site.db)) as db, db:
            db.execute("UPDATE repositories SET lost_before = ?", (EARLIER - DAY,))
    text = printed(site)
    assert ("rose" in text, "No clear change" in text) == (False, False)


@pytest.mark.parametrize(("bad", "good"), [(LATER, EARLIER), (EARLIER, LATER)])
def test_one_bad_commit_in_many_workflows_is_not_a_trend(site, bad, good):
    site.host(*period(good, 1, 29), *period(bad, 12, 18, sha="a" * 40))
    site.sync("--depth", "causes")
    assert "No clear change from the period before." in printed(site)


@pytest.mark.parametrize("since", ["35d", "90d"], ids=["not fetched", "new"])
def test_a_repository_without_both_periods_is_left_out(site, since):
    site.host(*period(EARLIER, 0, 20), *period(LATER, 0, 20))
    site.host(*period(LATER, 20, 0), name="acme/new")
    site.sync("--depth", "causes")
    site.run("sync", "--repo", "acme/new", "--since", since, "--depth", "causes")
    text = printed(site)
    assert ("rose" in text, "Before" in text) == (False, False)
    assert "in the 1 of 2 repositories that have both periods." in text


def test_several_repositories_are_ranked_unasked(site):
    for name, timeouts in (("acme/a", 1), ("acme/b", 3), ("acme/c", 0)):
        site.host(*period(LATER, timeouts, 2), name=name)
        site.run("sync", "--repo", name)
    table = site.run("report").out.partition("Repository ")[2].partition("\n\n")[0]
    assert [row.split()[:3] for row in table.splitlines()[1:]] == [["acme/b", "5", "3"], ["acme/a", "3", "1"]]


def test_a_renamed_job_is_not_called_fixed(site):
    renamed = [run(passed(LATER + n * HOUR, name="compile")) for n in range(20)]
    site.host(*period(NOW - 20 * DAY, 4, 10), *renamed)
    site.sync()
    [finding] = site.report()["findings"]
    assert (finding["active"], finding["fixed"], finding["clean_runs"]) == (False, False, 0)
    assert "fixed" not in printed(site).lower()
    assert "Not seen since 2 Sep 2026: CI / build hangs." in printed(site)


def test_an_attempt_of_unknown_outcome_is_not_said_to_have_stopped(site):
    site.host(rerun(run(timed_out(LATER)), passed(LATER + HOUR)))
    site.sync("--depth", "runs")
    assert "No timeout or concurrency cancel is known in 1 attempt." in printed(site)
    assert site.run("limits").out.count("Run: cihist sync") == 1


@pytest.mark.parametrize(("trigger", "is_told"), [({}, False), ({"event": "push", "branch": "main"}, True)])
def test_more_routine_cancels_are_no_regression(site, trigger, is_told):
    cancelled = [run(replaced(LATER + DAY + n * 195), **trigger) for n in range(12)]
    site.host(
        *period(EARLIER, 12, 18), *period(LATER, 0, 17), *cancelled, run(passed(LATER + DAY + 12 * 195), **trigger)
    )
    site.sync("--depth", "causes")
    text = printed(site)
    assert "timeouts fell from 12 of 30" in text
    assert (", and cancels of wanted runs rose from 0 of 30 (0.0%) to 12 of 30 (40.0%)." in text) is is_told


def test_what_is_fixed_shows_before_against_after(site):
    site.host(*period(LATER, 4, 10), *greens(18, LATER + DAY, HOUR))
    site.sync()
    [finding] = site.report()["findings"]
    assert (finding["clean_runs"], finding["clean_runs_needed"], finding["fixed"], finding["yaml"]) == (
        18,
        18,
        True,
        None,
    )
    assert "Fixed: CI / build no longer hangs. Before: 4 of 14 runs. Since: none of 18." in printed(site)
