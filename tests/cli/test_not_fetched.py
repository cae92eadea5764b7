"""What no sync has fetched is never shown as quiet."""

import pytest

from ci_history.times import DAY, HOUR
from tests.builders import YESTERDAY, passed, run, timed_out
from tests.site import NOW, REPO

CHECK = ("check", "--max-timeout-rate", "2%")


@pytest.fixture
def synced(site):
    site.host(run(passed(NOW - 2 * DAY)))
    site.sync()
    return site


def test_a_period_mostly_after_the_last_sync(synced):
    synced.time.advance(13 * HOUR)
    text = synced.run("report", "--since", "24h").out
    assert ("No runs finished" in text, f"Run: cihist sync --repo {REPO}" in text) == (False, True)
    assert synced.report("--since", "24h")["coverage"]["repos"][0]["stale"]
    assert "the runs since then are not fetched" in synced.run(*CHECK, "--since", "24h", code=3).err


def test_a_period_mostly_before_the_last_sync(synced):
    synced.time.advance(11 * HOUR)
    assert synced.run("report", "--since", "24h").out.startswith("No runs finished in this period, up to the last")
    assert synced.run(*CHECK, "--since", "24h").err == ""


def test_what_is_fetched_still_alarms_when_most_is_not(site):
    site.host(run(timed_out(NOW - HOUR)))
    site.sync()
    site.time.advance(20 * HOUR)
    site.run(*CHECK, "--since", "24h", code=4)


def test_a_period_before_that_the_last_sync_cut_short_is_no_comparison(synced):
    synced.time.advance(30 * HOUR)
    assert synced.report("--since", "24h")["before"] is None


def test_a_repository_that_no_sync_has_reached(synced):
    synced.host(run(timed_out(YESTERDAY)), name="acme/late")
    synced.run("sync", "--repo", "acme/late", "--max-requests", 0, code=3)
    assert synced.run("report").out.startswith("No sync has reached acme/late. Run: cihist sync ")
    coverage = synced.run("report", "--format", "json").json["coverage"]
    assert (coverage["complete"], coverage["repos"][1]["last_sync_at"]) == (False, None)
    assert "acme/late: cannot tell: no sync has reached it" in synced.run(*CHECK, code=3).err
    assert synced.run("check", "--max-age", "1h", code=4).out == "acme/late: never synced\n"
    synced.run(*CHECK, "--repo", REPO)
    assert synced.run("report", "--sync", "--format", "json").json["timeouts"]["attempts"] == 1


def test_an_owner_that_no_sync_has_listed(synced):
    synced.run("sync", "--org", "other", "--max-requests", 0, code=3)
    assert "No sync has listed all the repositories of other" in synced.run("report").out
    assert "cannot tell: no sync has listed the repositories of other" in synced.run(*CHECK, code=3).err
    synced.run(*CHECK, "--repo", REPO)


def test_a_period_that_github_had_deleted_is_not_known_to_be_healthy(synced):
    synced.sync("--since", "3y")
    assert "may have deleted" in synced.run(*CHECK, "--until", "2y", code=3).err


def test_sync_fetches_the_causes_of_the_period_before(site):
    old_green = run(passed(NOW - 11 * DAY))
    site.host(run(passed(YESTERDAY)), run(timed_out(NOW - 10 * DAY)), old_green)
    first = site.run("report", "--repo", REPO, "--since", "7d")
    assert f"is not fetched. Run: cihist sync --repo {REPO} --since 2026-09-07\n" in first.out
    result = site.run("report", "--since", "7d", "--sync", "--format", "json")
    assert (result.json["before"]["causes"]["job_timeout"], result.asked(str(old_green.id))) == ({"attempts": 1}, 0)
