import csv
import io
import re

import pytest

from ci_history.demo.model import Attempt, Run
from ci_history.times import DAY, HOUR, MINUTE, iso
from tests.builders import YESTERDAY, dropped, failed, greens, passed, replaced, rerun, run, timed_out, waiting
from tests.site import NOW, REPO


@pytest.fixture
def mixed(site):
    site.host(
        rerun(run(timed_out(YESTERDAY, 10), workflow="Slow Tests"), passed(YESTERDAY + HOUR)),
        run(replaced(NOW - 2 * DAY, 120, "a"), replaced(NOW - 2 * DAY, 120, "b", runner="macos-15")),
        run(passed(NOW - 2 * DAY + 110)),
        dropped(NOW - 3 * DAY, NOW - 3 * DAY + 50, event="push", branch="main"),
        run(passed(NOW - 3 * DAY + 49), event="push", branch="main"),
        run(failed(NOW - 4 * DAY), branch="main", fork="stranger"),
        Run("Bot", [Attempt(YESTERDAY, YESTERDAY + 1, "skipped")]),
        waiting(NOW - HOUR, branch="slow"),
        run(timed_out(NOW - 40 * DAY)),
    )
    site.sync()
    return site


def cost(usd):
    return {"cost_usd": usd, "unpriced_minutes": 0}


def test_the_figures(mixed):
    report = mixed.report()
    assert [report[key] for key in ("runs", "attempts", "not_run", "running")] == [6, 7, 1, 1]
    assert report["causes"]["concurrency"] == {"attempts": 2, "inferred": 1, "jobs": 2, "minutes": 4.0} | cost(0.136)
    assert report["causes"]["job_timeout"] == {"attempts": 1, "inferred": 0, "jobs": 1, "minutes": 10.3} | cost(0.066)
    assert report["timeouts"] == {"attempts": 1, "shown_as_cancelled": 1, "hidden_by_rerun": 1}
    assert {kind: n for kind, n in report["replacements"].items() if n} == {"routine": 1, "default_branch": 1}
    assert (report["before"]["attempts"], report["before"]["causes"]["job_timeout"]) == (1, {"attempts": 1})


def test_the_first_line_answers_and_prose_fits_80_columns(mixed, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = mixed.run("report", "--by", "job").out.splitlines()
    assert lines[0] == "Concurrency cancelled 2 of 7 attempts (28.6%); 1 timed out (14.3%)."
    assert max(map(len, lines)) <= 80


@pytest.mark.parametrize(
    ("options", "attempts"),
    [
        (("--workflow", "slow tests"), 2),
        (("--workflow", "slow-tests.yml"), 2),
        (("--branch", "main"), 2),
        (("--branch", "refs/heads/main", "--event", "PUSH"), 2),
        (("--branch", "stranger:main"), 1),
        (("--since", iso(YESTERDAY)), 2),
        (("--since", "30d", "--until", iso(YESTERDAY)), 5),
        (("--until", "35d"), 1),
    ],
)
def test_filters(mixed, options, attempts):
    assert mixed.report(*options)["attempts"] == attempts


def test_a_mistyped_workflow_is_not_a_clean_bill_of_health(mixed):
    assert "'Slow Test' is none of" in mixed.run("report", "--workflow", "Slow Test", code=2).err


@pytest.mark.parametrize("by", ["repo", "workflow", "branch", "event", "group", "day", "week"])
def test_every_breakdown_of_attempts_adds_up(mixed, by):
    rows = list(csv.DictReader(io.StringIO(mixed.run("report", "--by", by, "--format", "csv").out)))
    assert sum(int(row["attempts"]) for row in rows) == 7
    assert sum(int(row["attempts"]) for row in rows if row["cause"] == "concurrency") == 2
    assert sum(float(row["minutes"] or 0) for row in rows) == pytest.approx(14.3)


def test_runners_count_jobs_not_attempts(mixed):
    groups = {group["key"]: group for group in mixed.report("--by", "runner")["groups"]}
    assert [(group["attempts"], group["jobs"]) for group in groups.values()] == [(None, 6), (None, 1)]
    assert groups["macos-15"]["causes"]["concurrency"]["jobs"] == 1


def test_a_newcomer_needs_one_command_and_follows_nothing(site):
    site.host(*(run(timed_out(NOW - (n + 1) * 2 * HOUR)) for n in range(300)))
    first = site.run("report", "--repo", REPO)
    assert first.charged == 300
    assert re.match(r"Only the last \d+ of 30 days are fetched", first.out)
    assert f"Run: cihist sync --repo {REPO}\n" in first.out
    assert site.run("report", "--repo", REPO).paths == []
    assert "no repository is followed" in site.run("sync").err
    assert site.report("--sync")["timeouts"]["attempts"] == 300


def test_a_first_report_stops_fetching_after_two_minutes(site):
    site.host(*greens(50, YESTERDAY, 60))
    site.fault = lambda request: site.time.advance(10)
    assert site.run("report", "--repo", REPO).charged == 11  # One request is a free one.


def test_a_period_never_fetched_is_missing_not_zero(site):
    site.host(run(passed(YESTERDAY)), run(timed_out(NOW - 20 * DAY)))
    site.sync("--since", "7d")
    report = site.report("--by", "day")
    assert (report["coverage"]["complete"], report["before"], len(report["groups"])) == (False, None, 8)
    assert report["coverage"]["repos"][0]["missing"] == [{"since": iso(NOW - 30 * DAY), "until": iso(NOW - 7 * DAY)}]
    earlier = site.run("report", "--until", "10d")
    assert ("None of the period is fetched" in earlier.out, "0.0%" in earlier.out) == (True, False)
    as_csv = site.run("report", "--until", "10d", "--format", "csv")
    assert (as_csv.out.count("\n"), "None of the period" in as_csv.err) == (1, True)


def test_a_stale_report_opens_with_its_span_and_the_command(mixed):
    mixed.time.advance(3 * DAY)
    assert mixed.run("report").out.splitlines()[0] == (
        "Only 25 Aug 2026 to 21 Sep 2026 is fetched. The last sync was on 21 Sep 2026 14:13 UTC."
        f" Run: cihist sync --repo {REPO}"
    )


def test_a_period_past_githubs_retention_is_said_to_be_so(site):
    site.host()
    site.sync("--since", "1y")
    assert "Runs from before 23 Jun 2026 may be missing" in site.run("report", "--since", "6mo").out
    assert "may be missing" not in site.run("report", "--since", "80d").out


def test_a_repository_with_no_runs(site):
    site.host()
    assert site.run("report", "--repo", REPO).out.startswith("No runs finished in this period.\n")


def test_jobs_are_a_lower_bound_until_all_are_read(site):
    site.host(run(replaced(YESTERDAY, MINUTE, "a"), replaced(YESTERDAY, MINUTE, "b")))
    site.sync("--depth", "causes")
    report = site.report()
    assert (report["coverage"]["complete"], report["coverage"]["jobs_complete"]) == (True, False)
    assert "at least 1 min" in site.run("report").out


def test_status_says_what_waits_and_shows_unknown_wordings(site):
    novel = timed_out(YESTERDAY)
    novel.errors = ("The queue overflowed.",)
    site.host(run(novel), *greens(7, YESTERDAY, 60))
    site.sync("--depth", "causes")
    status = site.run("status").out
    assert "7 for the other jobs" in status
    assert "1 × The queue overflowed." in status
    assert "999,995 of 1,000,000 requests left" in status
