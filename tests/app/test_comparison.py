"""Is it getting worse, did the fix work, and which repository is worst?"""

import sqlite3
import tomllib
from contextlib import closing
from textwrap import dedent

import pytest

from ci_history.analysis.luck import Share, differ
from ci_history.app.report import ReportRequest, build_report
from ci_history.app.scope import Scope
from ci_history.app.settings import Settings
from ci_history.clock import Clock
from ci_history.demo import API_URL
from ci_history.github.server import Server
from ci_history.times import DAY, HOUR
from tests.builders import greens, passed, replaced, rerun, run, timed_out
from tests.site import NOW, REPO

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
    assert (
        "Timeouts rose from 1 of 30 attempts (3.3%, 23 Jul 2026 to 22 Aug 2026)"
        " to 12 of 30 attempts (40.0%, 22 Aug 2026 to 21 Sep 2026)."
    ) in printed(site)


def test_a_fall_and_a_rise_share_one_sentence(site):
    cancelled = [run(replaced(LATER + DAY + n * HOUR)) for n in range(12)]
    site.host(*period(EARLIER, 12, 18), *period(LATER, 0, 18), *cancelled)
    site.sync("--depth", "causes")
    text = printed(site)
    assert "Timeouts fell from 12 of 30 attempts" in text
    assert ", and concurrency cancels rose from 0 (0.0%) to 12 (40.0%)." in text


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
    assert "No clear change from the period before (23 Jul 2026 to 22 Aug 2026)." in printed(site)


@pytest.mark.parametrize("since", ["35d", "90d"], ids=["not fetched", "new"])
def test_a_repository_without_both_periods_is_left_out(site, since):
    site.host(*period(EARLIER, 0, 20), *period(LATER, 0, 20))
    site.host(*period(LATER, 20, 0), name="acme/new")
    site.sync("--depth", "causes")
    site.run("sync", "--repo", "acme/new", "--since", since, "--depth", "causes")
    text = printed(site)
    assert ("rose" in text, "Before" in text) == (False, False)
    assert f"counting only {REPO}, which has both periods." in text


def test_several_repositories_are_ranked_unasked(site):
    for name, timeouts in (("acme/a", 1), ("acme/b", 3), ("acme/c", 0)):
        site.host(*period(LATER, timeouts, 2), name=name)
        site.run("sync", "--repo", name)
    table = site.run("report").out.partition("Worst first")[2].partition("\n\n")[0]
    assert [row.split()[:3] for row in table.splitlines()[1:]] == [["acme/b", "5", "3"], ["acme/a", "3", "1"]]


@pytest.mark.parametrize(
    ("clean", "says"),
    [
        (0, "counts as fixed after 18 clean runs"),
        (4, "counts as fixed after 14 more clean runs"),
        (18, "Fixed: CI / build no longer hangs (18 clean runs)."),
    ],
)
def test_a_finding_says_how_near_it_is_to_fixed(site, clean, says):
    site.host(*period(LATER, 4, 10), *greens(clean, LATER + DAY, HOUR))
    site.sync()
    [finding] = site.report()["findings"]
    assert (finding["clean_runs"], finding["clean_runs_needed"], finding["fixed"]) == (clean, 18, clean == 18)
    assert says in printed(site)


def test_a_renamed_job_is_not_called_fixed(site):
    renamed = [run(passed(LATER + n * HOUR, name="compile")) for n in range(20)]
    site.host(*period(NOW - 20 * DAY, 4, 10), *renamed)
    site.sync()
    [finding] = site.report()["findings"]
    assert (finding["active"], finding["fixed"], finding["clean_runs"]) == (False, False, 0)
    assert "fixed" not in printed(site).lower()
    assert "not known to be fixed" in printed(site, "--all")


def test_all_prints_the_lines_that_mute_a_finding(site):
    site.host(*period(LATER, 2, 10))
    site.sync()
    lines = site.run("report", "--all").out.partition("cihist.toml:\n")[2].partition("\n\n")[0]
    assert tomllib.loads(dedent(lines)) == {
        "ignore": [{"kind": "hang", "repo": REPO, "workflow": "CI", "job": "build"}]
    }


def test_news_tells_what_is_new_and_what_was_fixed_since_the_period_before(site):
    def hanging(workflow, start, timeouts):
        stopped = [run(timed_out(start + DAY + n * HOUR), workflow=workflow) for n in range(timeouts)]
        return [*greens(10, start, HOUR, workflow=workflow), *stopped]

    site.host(
        *(*hanging("Old", NOW - 35 * DAY, 4), *hanging("Old", LATER, 4)),
        *(*hanging("New", NOW - 35 * DAY, 0), *hanging("New", LATER, 4)),
        *(*hanging("Mended", NOW - 35 * DAY, 4), *greens(20, LATER, HOUR, workflow="Mended")),
        *hanging("Removed", NOW - 35 * DAY, 4),
    )
    site.sync()
    settings = Settings(site.db, Server(API_URL), server_is_named=True)
    news = build_report(settings, ReportRequest(Scope((REPO,)), with_news=True), Clock()).news
    assert ([one.workflow for one in news.new], [one.workflow for one in news.fixed]) == (["New"], ["Mended"])


def test_an_attempt_of_unknown_outcome_is_not_said_to_have_stopped(site):
    site.host(rerun(run(timed_out(LATER)), passed(LATER + HOUR)))
    site.sync("--depth", "runs")
    assert "No timeout or concurrency cancel is known in 1 attempt." in printed(site)
    assert site.run("limits").out.count("To go on") == 1
