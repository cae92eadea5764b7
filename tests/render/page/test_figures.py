"""What the page says, with no browser and so with no script."""

import html
import json
import re

import pytest

from ci_history.app.report import page_details
from ci_history.demo.model import Job
from ci_history.render.page.axes import value_axis
from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import YESTERDAY, dropped, greens, hourly_timeouts, passed, replaced, run, timed_out, waiting
from tests.file_builders import synced, taking, workflow
from tests.pages import links_to_runs, listed, markup_of, miscounted, page_of, several_repositories, text_of
from tests.site import NOW, REPO


@pytest.mark.parametrize("by", ["job", "branch", "week"])
def test_each_count_leads_to_just_that_many_attempts(demo, by):
    page = page_of(demo, "--by", by)
    assert len(list(links_to_runs(page))) > 70
    assert miscounted(page) == []
    assert set(listed(page)) == set(demo.column("SELECT url FROM attempt_outcomes WHERE cause NOT NULL"))
    addresses = re.findall(r'(?:href|src)="([^"]*)"', page)
    assert all(address.startswith(("#", "https://github.example/example/shop/")) for address in addresses)


def test_it_holds_nothing_that_its_reader_cannot_use(site):
    several_repositories(site)
    site.time.advance(3 * DAY)
    page = page_of(site, "--since", "100d", "--db", site.db)
    assert "<title>Why CI runs stopped: acme: 4 repositories</title>" in page
    assert "No comparison" in text_of(page)
    assert not re.search(r"cihist \w|history\.db|/actions\"", markup_of(page))


def test_the_jobs_timeouts_add_up_to_the_headline(site):
    message = "The action 'Test' has timed out after 5 minutes."
    site.host(run(Job("e2e", YESTERDAY, 330, "failure", (message,), steps=(("Test", 330),))), *hourly_timeouts(2))
    site.sync()
    page = page_of(site)
    assert sorted(re.findall(r'data-name="Timeouts"><a[^>]*>(\d)', page)) == ["1", "2"]
    assert "3 of 3 attempts" in text_of(page)


def test_every_repository_and_workflow_is_ranked_worst_first(site):
    several_repositories(site)
    page = page_of(site)
    where = text_of(page, "where")
    repos, workflows = where.split("Workflows")
    assert re.findall(r"acme/\w+", repos) == ["acme/hangs", "acme/once", "acme/busy", "acme/quiet"]
    assert re.findall(r"(\w+) acme/(\w+)", workflows) == [
        ("e2e", "hangs"),
        ("CI", "once"),
        ("CI", "busy"),
        ("Lint", "hangs"),
    ]
    assert "acme/hangs 15 3 20.0% 61 min 1 3 20.0%" in repos
    assert "acme/quiet no finished runs" in repos
    assert miscounted(page) == []


def test_of_workflows_with_as_many_stops_the_one_with_a_finding_leads(site):
    outdated = [run(passed(YESTERDAY + n * 5 * MINUTE, 2 * HOUR), workflow="Slow") for n in range(2)]
    site.host(*greens(9, NOW - 5 * DAY, HOUR, workflow="Busy"), run(replaced(YESTERDAY), workflow="Busy"), *outdated)
    site.sync()
    assert re.findall("Slow|Busy", text_of(page_of(site), "where")) == ["Slow", "Busy"]


def test_a_workflows_cost_includes_the_results_that_it_lost(site):
    lost = [run(replaced(YESTERDAY + n * 595, 600), event="push", branch="main") for n in range(3)]
    site.host(*lost, run(passed(YESTERDAY), workflow="Lint"))
    site.sync()
    page = page_of(site)
    assert "Runner time wasted 20 min 2 attempts went wrong" in text_of(page)
    assert "CI 3 2 66.7% 20 min" in text_of(page, "where")


def test_workflows_of_two_repositories_may_share_an_id(site):
    for name in ("acme/one", "acme/two"):
        site.host(*(run(replaced(YESTERDAY + n * 195), event="push", branch="main") for n in range(3)), name=name)
    site.run("sync", "--repo", "acme/one,acme/two")
    assert len(set(site.column("SELECT workflow_id FROM run_outcomes"))) == 1
    assert miscounted(page_of(site)) == []


def test_a_row_has_its_cause_and_its_successor_or_its_green_re_run(site):
    several_repositories(site)
    page = page_of(site)
    [(sha, successor)] = site.rows(
        "SELECT head_sha, url FROM run_outcomes WHERE repo = 'acme/busy' AND final_cause IS NULL"
    )
    assert f'<a href="{successor}">Replaced by {sha[:7]}</a> <small>That run: passed' in page
    attempts = text_of(page, "attempts")
    assert attempts.count("Job timed out e2e, at 20 min") == 3
    assert attempts.count("Passed on a re-run") == 1
    [hidden] = next(urls for text, urls in links_to_runs(page) if "passed on a re-run" in text)
    assert [f"{url}/attempts/1" for url in site.column("SELECT url FROM run_outcomes WHERE attempts = 2")] == [hidden]


def test_unread_causes_are_not_shown_as_zero(site):
    site.host(*hourly_timeouts(3), run(passed(YESTERDAY)))
    site.sync("--depth", "runs")
    text = text_of(page_of(site))
    assert "Timed out None known 3 attempts not checked" in text
    assert "Runner time wasted Not known" in text
    assert not re.search(r"\b0\.0%|at least 0|None (?!known)", text)


def test_a_share_is_a_lower_bound_while_some_causes_are_unread(site):
    site.host(*hourly_timeouts(4))
    site.sync("--max-requests", 7, code=3)
    text = text_of(page_of(site))
    assert re.search(r"Timed out at least \d+\.0% \d of 4 attempts", text)
    assert "Cancelled by concurrency None known" in text


def test_no_time_is_relative(site):
    site.host(*greens(10, NOW - 5 * DAY, HOUR), *hourly_timeouts(2))
    site.sync()
    site.time.advance(3 * DAY)
    text = text_of(page_of(site))
    assert "data up to 21 Sep 2026 14:13 UTC" in text
    assert "The last sync was on 21 Sep 2026 14:13" in text
    assert "Last seen 20 Sep 2026 14:33" in text
    assert not re.search(r"\bago\b|just now", text)


def test_a_clear_change_is_told_in_its_tile_and_in_a_sentence(site):
    site.host(*greens(40, NOW - 13 * DAY, HOUR), *greens(20, NOW - 6 * DAY, HOUR), *hourly_timeouts(20))
    site.sync()
    text = text_of(page_of(site, "--since", "7d"))
    assert "Timed out 50.0% Up from 0.0% to 50.0% 20 of 40 attempts" in text
    assert "timeouts rose from 0 of 40" in text


def test_a_fall_is_told_only_while_both_periods_have_the_same_repositories(site):
    earlier = [run(timed_out(NOW - 10 * DAY + n * HOUR)) for n in range(20)]
    site.host(*earlier, *greens(20, NOW - 13 * DAY, HOUR), *greens(40, NOW - 6 * DAY, HOUR))
    site.sync()
    assert "Down from 50.0%" in text_of(page_of(site, "--since", "7d"))
    site.host(*hourly_timeouts(60), name="acme/new")
    site.run("sync", "--repo", "acme/new", "--since", "8d")
    assert "Down from" not in text_of(page_of(site, "--since", "7d"))


def test_a_cost_is_a_lower_bound_while_some_jobs_are_unread(site):
    site.host(*hourly_timeouts(4))
    site.sync("--max-requests", 7, code=3)
    assert "Runner time wasted at least " in text_of(page_of(site))


def test_a_finding_has_a_plain_title_and_the_patch_that_fix_writes(site):
    synced(site, workflow(20), *taking(19), *hourly_timeouts(2))
    page = page_of(site)
    assert "CI / build has outgrown its limit of 20 min" in text_of(page, "fix")
    [copied] = re.findall(r'data-patch="([^"]*)"', page)
    assert json.loads(html.unescape(copied)) == site.run("fix").out
    assert '<span class="added">+    timeout-minutes: 40' in page


def test_a_fixed_finding_stands_apart_and_a_muted_one_is_counted(site):
    site.host(*greens(10, NOW - 5 * DAY, HOUR), *hourly_timeouts(3), *greens(40, YESTERDAY + HOUR, 20 * MINUTE))
    site.sync()
    text = text_of(page_of(site), "fix")
    assert "Nothing needs attention. Fixed: CI / build no longer hangs Before: 3 of 13 runs. Since: none of 40." in text
    assert "What to do" not in text
    assert "1 finding muted by --ignore" in text_of(page_of(site, "--ignore", "hang"), "fix")


def test_a_stuck_group_leads_to_the_runs_that_it_held_up(site):
    began, push = NOW - 3 * DAY, {"event": "push", "branch": "main"}
    behind = [dropped(began + n * HOUR, began + (n + 1) * HOUR + 2, **push) for n in (1, 2)]
    site.host(waiting(began, **push), *behind, waiting(began + 3 * HOUR, **push), run(replaced(began - DAY)))
    site.sync()
    [(_, urls)] = links_to_runs(page_of(site), "fix")
    assert sorted(int(url.split("/")[-3]) for url in urls) == [one.id for one in behind]


def test_an_empty_period_names_the_latest_run_or_the_filter(site):
    site.host(run(passed(NOW - 40 * DAY), branch="old"), run(passed(NOW - 35 * DAY), branch="main"))
    site.sync()
    assert "The latest run that matches is from 17 Aug 2026." in page_of(site)
    assert "The latest run that matches is from 12 Aug 2026." in page_of(site, "--branch", "old")
    assert "--branch 'mian' matches no stored run. Did you mean 'main'?" in text_of(page_of(site, "--branch", "mian"))


def test_a_day_that_is_not_fetched_is_not_a_quiet_day(site):
    site.host(*hourly_timeouts(2))
    site.sync("--since", "3d")
    labels = re.findall(r'class="column\b[^>]*aria-label="([^"]*)"', page_of(site, "--since", "5d"))
    assert labels == [
        "Wed 16 Sep 2026: not fetched",
        "Thu 17 Sep 2026: not fetched",
        "Fri 18 Sep 2026: no attempts (partly fetched)",
        "Sat 19 Sep 2026: no attempts",
        "Sun 20 Sep 2026: 2 of 2 attempts cut short. Timed out: 2",
        "Mon 21 Sep 2026: no attempts (partly in the period)",
    ]


def test_a_long_period_is_charted_by_week_from_the_first_that_is_known(site):
    site.host(*hourly_timeouts(2))
    site.sync("--since", "10d")
    labels = re.findall(r'class="column\b[^>]*aria-label="([^:]*)', page_of(site, "--since", "2001-01-01"))
    assert labels == ["Week of 7 Sep 2026", "Week of 14 Sep 2026", "Week of 21 Sep 2026"]


def test_past_the_limit_the_newest_are_listed_and_old_timeouts_are_kept(site, monkeypatch):
    monkeypatch.setattr(page_details, "MOST_ATTEMPTS", 6)
    cancels = [run(replaced(NOW - days * DAY)) for days in range(1, 10)]
    timeouts = [run(timed_out(NOW - days * DAY)) for days in (20, 21)]
    site.host(*cancels, *timeouts)
    site.sync()
    page = page_of(site)
    assert [int(url.split("/")[-3]) for url in listed(page)] == [one.id for one in cancels[:4] + timeouts]
    assert "Concurrency: the newest 4 of 9." in page


def test_a_chart_puts_passes_timeouts_and_the_limit_at_their_minutes(site):
    synced(site, workflow(20), *taking(6, 10), *hourly_timeouts(2))
    page = page_of(site)
    assert set(re.findall(r" ([\d.]+)h0", re.search('took"><path d="([^"]*)"', page)[1])) == {"80.0"}
    assert re.findall(r'class="limit" style="bottom:([\d.]+)', page) == ["66.67"]
    assert re.findall(r'class="mark" style="left:(\d+)%;bottom:([\d.]+)%"[^>]*>(\d+)<', page) == [("95", "67.78", "2")]


def test_a_limit_far_above_the_passes_is_told_but_not_drawn(site):
    synced(site, workflow(60), *taking(2))
    page = page_of(site)
    assert "Limit 60 min" in text_of(page, "jobs")
    assert 'class="limit" style' not in page


def test_a_servers_address_cannot_become_a_script(site):
    site.host(*hourly_timeouts(1))
    site.tamper(f"/repos/{REPO}", lambda body: body.update(html_url="javascript:alert(1)//"))
    site.sync(code=None)
    assert 'href="javascript' not in site.run("report", "--format", "html", code=None).out


@pytest.mark.parametrize(
    ("highest", "labels"), [(0.2, "0 1"), (4, "0 1 2 3 4"), (11, "0 5 10 15"), (2100, "0 1,000 2,000 3,000")]
)
def test_an_axis_has_round_steps(highest, labels):
    assert " ".join(tick.label for tick in value_axis(highest)[1]) == labels
