"""What the page says, with no browser and so with no script."""

import re

import pytest

from ci_history.app import cut_short
from ci_history.app.durations import MOST_PASSES, sample
from ci_history.demo.model import Job
from ci_history.queries.job_times import Execution
from ci_history.render.page import durations
from ci_history.render.page.plotting import sparkline, value_axis
from ci_history.render.page.tags import any_of
from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import YESTERDAY, dropped, greens, hourly_timeouts, passed, replaced, run, timed_out, waiting
from tests.file_builders import synced, taking, workflow
from tests.pages import links_to_runs, listed, page_of, several_repositories, text_of
from tests.site import NOW, REPO


@pytest.mark.parametrize("by", ["workflow", "job", "branch", "group", "week"])
def test_each_count_leads_to_just_that_many_attempts(site, by):
    site.run("demo", "--db", site.db)
    page = page_of(site, "--by", by)
    links = list(links_to_runs(page))
    assert len(links) > 100
    assert [(label, total) for label, total, urls in links if len(urls) != total] == []
    assert set(listed(page)) == set(site.column("SELECT url FROM attempt_outcomes WHERE cause NOT NULL"))
    timeouts = next(urls for label, _, urls in links if label == "Timed out")
    assert set(timeouts) == set(site.column("SELECT url FROM attempt_outcomes WHERE cause = 'job_timeout'"))
    addresses = re.findall(r'(?:href|src)="([^"]*)"', page)
    assert all(address.startswith(("#", "https://github.example/example/shop/")) for address in addresses)


def test_every_repository_and_workflow_is_ranked_worst_first(site):
    several_repositories(site)
    page = page_of(site)
    where = text_of(page, "where")
    repos, workflows = where.split("Workflows, worst first")
    assert re.findall(r"acme/\w+", repos) == ["acme/hangs", "acme/once", "acme/busy", "acme/quiet"]
    assert re.findall(r"(\w+) acme/(\w+)", workflows) == [
        ("e2e", "hangs"),
        ("CI", "once"),
        ("CI", "busy"),
        ("Lint", "hangs"),
    ]
    assert "acme/hangs 3 $0.38 1 15 3 20.0%" in repos
    assert "acme/quiet no finished runs" in repos
    assert [label for label, total, urls in links_to_runs(page) if len(urls) != total] == []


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
    assert "Avoidable cost about $0.12 2 avoidable stops" in text_of(page)
    assert "CI 2 $0.12" in text_of(page, "where")


def test_workflows_of_two_repositories_may_share_an_id(site):
    for name in ("acme/one", "acme/two"):
        site.host(*(run(replaced(YESTERDAY + n * 195), event="push", branch="main") for n in range(3)), name=name)
    site.run("sync", "--repo", "acme/one,acme/two")
    assert len(set(site.column("SELECT workflow_id FROM run_outcomes"))) == 1
    links = {label: (total, len(urls)) for label, total, urls in links_to_runs(page_of(site))}
    assert links["Avoidable stops in acme/one CI"] == links["Avoidable stops in acme/two CI"] == (2, 2)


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
    [hidden] = next(urls for label, _, urls in links_to_runs(page) if "re-run hides" in label)
    assert [f"{url}/attempts/1" for url in site.column("SELECT url FROM run_outcomes WHERE attempts = 2")] == [hidden]


def test_unread_causes_are_not_shown_as_zero(site):
    site.host(*hourly_timeouts(3), run(passed(YESTERDAY)))
    site.sync("--depth", "runs")
    text = text_of(page_of(site))
    assert "Timed out Causes not read yet 3 attempts are not read yet" in text
    assert "Avoidable cost Not known" in text
    assert not re.search(r"\b0\.0%|at least 0|None", text)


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
    assert "made 24 Sep 2026 14:13 UTC data up to 21 Sep 2026 14:13 UTC" in text
    assert "the last sync was on 21 Sep 2026 14:13" in text
    assert "Last seen 20 Sep 2026 14:33" in text
    assert not re.search(r"\bago\b|just now", text)


def test_a_clear_change_is_told_in_its_tile_and_in_a_sentence(site):
    site.host(*greens(40, NOW - 13 * DAY, HOUR), *greens(20, NOW - 6 * DAY, HOUR), *hourly_timeouts(20))
    site.sync()
    text = text_of(page_of(site, "--since", "7d"))
    assert "Timed out 50.0% 20 of 40 attempts Up from 0.0%" in text
    assert "Timeouts rose from 0 of 40 attempts" in text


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
    assert "Avoidable cost at least $" in text_of(page_of(site))


def test_a_finding_has_a_plain_title_and_the_patch_that_fix_writes(site):
    synced(site, workflow(20), *taking(19), *hourly_timeouts(2))
    page = page_of(site)
    assert "CI / build has outgrown its limit of 20 min" in text_of(page, "fix")
    assert "tight_limit" not in text_of(page)
    shown = re.findall(r'<span class="(?:kept|added|removed)">(.*)\n', page)
    assert shown == site.run("fix").out.splitlines()[4:]
    assert '<span class="added">+    timeout-minutes: 30' in page


def test_a_fixed_finding_stands_apart_and_a_muted_one_is_counted(site):
    site.host(*greens(10, NOW - 5 * DAY, HOUR), *hourly_timeouts(2), *greens(40, YESTERDAY + HOUR, 20 * MINUTE))
    site.sync()
    text = text_of(page_of(site), "fix")
    assert "Nothing needs attention. Fixed CI / build no longer hangs (40 clean runs)" in text
    assert "What to do" not in text
    assert "1 finding muted by --ignore" in text_of(page_of(site, "--ignore", "hang"), "fix")


def test_a_stuck_group_leads_to_the_runs_that_it_held_up(site):
    began, push = NOW - 3 * DAY, {"event": "push", "branch": "main"}
    behind = [dropped(began + n * HOUR, began + (n + 1) * HOUR + 2, **push) for n in (1, 2)]
    site.host(waiting(began, **push), *behind, waiting(began + 3 * HOUR, **push), run(replaced(began - DAY)))
    site.sync()
    urls = next(urls for label, _, urls in links_to_runs(page_of(site)) if "stuck" in label)
    assert sorted(int(url.split("/")[-3]) for url in urls) == [one.id for one in behind]


def test_an_empty_period_names_the_latest_run_or_the_filter(site):
    site.host(run(passed(NOW - 40 * DAY), branch="old"), run(passed(NOW - 35 * DAY), branch="main"))
    site.sync()
    assert "The latest run is from 17 Aug 2026. To see it, make the report with --since 2026-08-17." in page_of(site)
    assert "The latest run that matches --branch old is from 12 Aug 2026." in page_of(site, "--branch", "old")
    assert "--branch 'mian' matches no stored run. Did you mean 'main'?" in text_of(page_of(site, "--branch", "mian"))
    assert "without --until" in page_of(site, "--until", "50d")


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
    monkeypatch.setattr(cut_short, "MOST_ATTEMPTS", 6)
    cancels = [run(replaced(NOW - days * DAY)) for days in range(1, 10)]
    timeouts = [run(timed_out(NOW - days * DAY)) for days in (20, 21)]
    site.host(*cancels, *timeouts)
    site.sync()
    page = page_of(site)
    assert [int(url.split("/")[-3]) for url in listed(page)] == [one.id for one in cancels[:4] + timeouts]
    assert "Concurrency: the newest 4 of 9, back to 17 Sep 2026." in page


def test_jobs_past_the_last_chart_are_spoken_of_and_stay_in_the_table(site, monkeypatch):
    monkeypatch.setattr(durations, "MOST_CHARTS", 2)
    site.host(run(*(passed(YESTERDAY, name=name) for name in "abc"), timed_out(YESTERDAY, name="slow")))
    site.sync()
    page = page_of(site)
    assert re.findall("<figcaption><h3>(.*?)<", page) == ["CI / slow", "CI / a"]
    assert "The worst 2 of 4 are charted." in page
    assert "CI / c" in text_of(page, "jobs")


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


def test_a_sample_of_many_passes_keeps_the_longest():
    passes = [Execution(ended_at=n, seconds=900 if n == 501 else 60, job_id=n, run_id=n) for n in range(1000)]
    drawn = sample(passes)
    assert passes[501] in drawn
    assert MOST_PASSES / 2 < len(drawn) <= MOST_PASSES


def test_a_steps_own_limit_has_a_chart(site):
    message = "The action 'Test' has timed out after 5 minutes."
    site.host(run(Job("build", YESTERDAY, 330, "failure", (message,), steps=(("Test", 330),))))
    site.sync()
    assert "Step times out" in text_of(page_of(site), "jobs")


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


def test_a_filter_is_the_same_in_whatever_order_a_set_gives_its_causes():
    assert any_of("step_timeout", "job_timeout") == any_of("job_timeout", "step_timeout") == "job_timeout|step_timeout"


def test_a_sparkline_breaks_at_what_is_not_known_and_needs_five_events():
    assert sparkline([0.1, 0.2, None, 0, 0.2], events=5).line == "M0 50L25 0M75 100L100 0"
    assert sparkline([0.1, 0.2], events=4) is None
