"""A repository that was archived, deleted or moved away is history, and holds up nothing."""

import sqlite3
from contextlib import closing

import pytest

from ci_history.times import DAY, HOUR
from tests.builders import YESTERDAY, greens, run, timed_out
from tests.site import NOW, REPO

OLD = "acme/old"


@pytest.fixture
def one_finished(site):
    """It had a job that hung, and its last sync was 20 days ago."""
    site.host(*greens(40, NOW - 19 * DAY, DAY))
    site.host(run(timed_out(YESTERDAY)), *greens(10, NOW - 3 * DAY, HOUR), name=OLD)
    site.run("sync", "--repo", OLD, "--since", "20d")
    site.time.advance(20 * DAY)
    site.sync()
    with closing(sqlite3.connect(site.db)) as db, db:
        db.execute("UPDATE repositories SET finished_at = ?, archived = 1, error = 'Odd' WHERE name = ?", (NOW, OLD))
    return site


def test_it_blanks_nothing_and_is_not_stale(one_finished):
    report = one_finished.run("report", "--by", "day", "--format", "json").json
    assert (report["coverage"]["complete"], len(report["groups"]), bool(report["before"])) == (True, 31, True)
    text = one_finished.run("report").out
    assert ("timed out" in text.splitlines()[0], "synced just now" in text) == (True, True)


def test_the_time_since_it_finished_is_quiet(one_finished):
    assert one_finished.run("report", "--repo", OLD, "--since", "7d").out.startswith("No runs finished")
    result = one_finished.run("check", "--since", "7d", "--max-age", "1h", "--max-timeout-rate", "1%")
    assert result.out + result.err == ""


def test_its_findings_run_out(one_finished):
    [finding] = one_finished.run("report", "--format", "json").json["findings"]
    assert (finding["kind"], finding["active"]) == ("hang", False)


def test_no_sync_is_advised_or_made_for_it(one_finished):
    assert "cihist sync" not in one_finished.run("report", "--since", "60d", "--repo", OLD).out
    assert one_finished.run("report", "--repo", OLD, "--sync").paths == []
    one_finished.time.advance(2 * DAY)
    assert f"Run: cihist sync --repo {REPO}\n" in one_finished.run("report").out
    result = one_finished.run("report", "--sync")
    assert (result.asked(REPO) > 0, result.asked(OLD)) == (True, 0)


def test_status_says_so_and_keeps_its_error(one_finished):
    status = one_finished.run("status").out
    assert ("Finished history since 21 Sep 2026: it was archived" in status, "Error: Odd" in status) == (True, True)


def test_a_gap_that_it_can_never_fill_is_told_but_blanks_no_day(one_finished):
    report = one_finished.run("report", "--since", "60d", "--by", "day", "--format", "json").json
    assert (report["coverage"]["complete"], len(report["groups"])) == (False, 61)
