"""One stale, short, repeated or miscounted reply may delay runs and jobs, and never loses them."""

import json

import httpx
import pytest

from ci_history.demo.model import Job
from ci_history.times import DAY, HOUR, MINUTE, iso
from tests.builders import YESTERDAY, dropped, failed, greens, passed, run, timed_out
from tests.site import NOW, refusal

RUNS = ("--depth", "runs")
LONG_AGO = NOW - 80 * DAY


def stored_runs(site):
    return site.column("SELECT count(*) FROM run_outcomes")[0]


def is_complete(site):
    return site.report("--since", "89d")["coverage"]["complete"]


def spoil(site, suffix, numbers, reply):
    """Of the requests to paths that end so, those of these numbers get `reply(request)`."""
    seen = []

    def fault(request):
        if request.url.path.endswith(suffix):
            seen.append(request)
            return reply(request) if len(seen) in numbers else None
        return None

    site.fault = fault


def empty(request):
    return httpx.Response(200, json={"total_count": 0, "workflow_runs": [], "jobs": []})


def edited(site, change):
    """The reply keeps the sound page's ETag, as one cut short by a proxy would."""

    def reply(request):
        genuine = site.github(
            httpx.Request("GET", request.url, headers={"authorization": request.headers["authorization"]})
        )
        body = genuine.json()
        change(body)
        headers = {name: value for name, value in genuine.headers.items() if name != "content-length"}
        return httpx.Response(200, content=json.dumps(body), headers=headers)

    return reply


def halve(body):
    rows = body.get("workflow_runs", body.get("jobs"))
    del rows[len(rows) // 2 :]


def page_before(site):
    def reply(request):
        page = max(1, int(request.url.params["page"]) - 1)
        return site.github(httpx.Request("GET", request.url.copy_set_param("page", page)))

    return reply


def faults(site):
    return {
        "empty": empty,
        "short": edited(site, halve),
        "repeated": page_before(site),
        "overcounted": edited(site, lambda body: body.update(total_count=body["total_count"] + 150)),
        "undercounted": edited(site, lambda body: body.update(total_count=3)),
    }


FAULTS = ("empty", "short", "repeated", "overcounted", "undercounted")


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("number", range(1, 6))
def test_one_bad_listing_loses_no_run_even_for_one_sync(site, fault, number):
    site.host(*greens(260, LONG_AGO, 5 * HOUR))
    spoil(site, "/actions/runs", {number}, faults(site)[fault])
    assert site.sync(*RUNS).err == ""
    assert (stored_runs(site), is_complete(site)) == (260, True)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("number", [1, 2, 3])
def test_one_bad_job_page_loses_no_job(site, fault, number):
    giant = run(*(passed(YESTERDAY, name=f"leg {n}") for n in range(220)), timed_out(YESTERDAY))
    site.host(giant)
    spoil(site, "/jobs", {number}, faults(site)[fault])
    site.sync()
    assert (site.causes(giant), site.column("SELECT count(*) FROM job_outcomes")) == (["job_timeout"], [221])


def test_believing_that_an_attempt_had_no_jobs_costs_nothing_extra(site):
    site.host(dropped(YESTERDAY, YESTERDAY + 50))
    site.sync(*RUNS)
    result = site.sync()
    assert (result.asked("/jobs"), result.charged - result.asked("/commits")) == (2, 1)


def test_old_runs_that_were_stale_for_a_whole_sync_are_found_within_a_day_and_then_left_alone(site):
    site.host(*greens(150, NOW - 20 * DAY, HOUR), *greens(50, LONG_AGO, HOUR))
    old = f"{iso(NOW - 90 * DAY)}.."
    site.fault = lambda request: empty(request) if request.url.params.get("created", "").startswith(old) else None
    site.sync(*RUNS)
    assert stored_runs(site) == 150
    site.mend()
    for _ in range(2):
        site.time.advance(13 * HOUR)
        site.sync(*RUNS)
        assert stored_runs(site) == 200
    site.time.advance(13 * HOUR)
    site.requests.clear()
    site.sync(*RUNS)
    assert not [request for request in site.requests if old in request.url.params.get("created", "")]


@pytest.mark.parametrize(("runs", "budget"), [(500, 5), (2700, 6)])
def test_runs_deleted_during_a_pause_hide_no_others(site, runs, budget):
    repo = site.host(*greens(runs, LONG_AGO, MINUTE))
    site.sync(*RUNS, "--max-requests", budget + 1, code=3)
    del repo.runs[-30:]
    site.sync(*RUNS)
    assert stored_runs(site) == runs


def test_the_cap_is_noticed_without_a_link_to_the_next_page(site):
    site.host(*greens(1300, LONG_AGO, MINUTE))

    def without_links(request):
        response = site.github(request)
        response.headers.pop("link", None)
        return response

    site.fault = without_links
    site.sync(*RUNS)
    assert stored_runs(site) == 1300


def test_a_heavy_listing_is_fetched_in_smaller_pages(site):
    site.host(*greens(1200, LONG_AGO, HOUR))
    site.fault = lambda request: (
        refusal(502) if request.url.path.endswith("/runs") and int(request.url.params["per_page"]) > 30 else None
    )
    site.sync(*RUNS)
    assert (stored_runs(site), is_complete(site)) == (1200, True)


@pytest.mark.parametrize("status", [422, 502])
def test_a_span_that_is_too_long_is_split(site, status):
    site.host(*greens(400, LONG_AGO, 4 * HOUR))

    def refuse_long_spans(request):
        if not request.url.path.endswith("/runs"):
            return None
        whole = site.github(httpx.Request("GET", request.url))
        return refusal(status) if whole.json()["total_count"] > 60 else None

    site.fault = refuse_long_spans
    site.sync(*RUNS)
    assert (stored_runs(site), is_complete(site)) == (400, True)


def test_a_listing_that_always_fails_leaves_its_window_as_it_was(site):
    site.host(*greens(3, YESTERDAY, HOUR))
    site.sync(*RUNS)
    site.fail("/actions/runs", lambda: refusal(502))
    assert "HTTP 502" in site.sync(*RUNS, code=3).err
    assert site.rows("SELECT count(*), min(per_page) FROM windows") == [(1, 100)]


@pytest.mark.parametrize("suffix", ["/actions/runs", "/jobs"])
def test_a_count_that_stays_one_too_high_is_no_fault(site, suffix):
    site.host(run(timed_out(YESTERDAY)), *greens(2, YESTERDAY, HOUR))
    site.tamper(suffix, lambda body: body.update(total_count=body["total_count"] + 1))
    assert [site.sync().err for _ in range(5)] == [""] * 5
    assert is_complete(site)
    site.run("check", "--max-timeout-rate", "1%", code=4)


def test_a_job_list_that_stays_short_leaves_the_cause_unread(site):
    stopped = run(*(passed(YESTERDAY, name=f"leg {n}") for n in range(5)), timed_out(YESTERDAY))
    site.host(stopped)
    site.tamper("/jobs", halve)
    site.sync(code=3)
    assert site.causes(stopped) == ["unread"]


def test_a_time_from_a_wrong_clock_is_mended_by_the_next_sync(site):
    site.host(*greens(3, YESTERDAY, HOUR))
    site.sync()
    site.time.advance(365 * DAY)
    site.sync()
    site.time.now -= 365 * DAY
    site.sync()
    report = site.report()
    assert (report["runs"], report["coverage"]["repos"][0]["maybe_deleted_before"]) == (3, None)


def numbered(runs, first):
    for number, numbered_run in enumerate(runs, first):
        numbered_run.number = number
    return runs


@pytest.mark.parametrize(
    ("days_kept", "first_number", "since", "lost_days_ago"),
    [(30, 500, "90d", 30), (30, 1, "90d", None), (300, 500, "200d", None), (300, 500, "2y", 300), (30, 1, "1y", 90)],
)
def test_what_may_be_deleted_is_judged_from_what_was_seen(site, days_kept, first_number, since, lost_days_ago):
    site.host(*numbered(greens(days_kept, NOW - days_kept * DAY, DAY), first_number))
    site.sync(*RUNS, "--since", since)
    [coverage] = site.report("--since", since)["coverage"]["repos"]
    assert coverage["maybe_deleted_before"] == (lost_days_ago and iso(NOW - lost_days_ago * DAY))


def test_a_long_pause_is_judged_too(site):
    repo = site.host(*numbered(greens(60, NOW - 10 * DAY, DAY), 1))
    site.sync(*RUNS)
    site.time.advance(49 * DAY)
    del repo.runs[:30]
    site.sync(*RUNS)
    assert site.report("--since", "60d")["coverage"]["repos"][0]["maybe_deleted_before"] == iso(NOW + 20 * DAY)


def test_a_huge_run_is_read_no_further_than_its_timeout(site):
    legs = [failed(YESTERDAY, 100 + n, f"leg {n}") for n in range(90)]
    legs[20] = Job("slow", YESTERDAY, 120, "failure", ("The action has timed out.",))
    giant = run(*legs)
    site.host(giant)
    assert site.sync("--depth", "causes").asked("/annotations") == 21
    assert site.causes(giant) == ["step_timeout"]


def test_each_of_a_crowd_finds_its_own_successor(site):
    pairs = [
        (dropped(YESTERDAY, YESTERDAY + 30, branch=f"b{n}"), run(passed(YESTERDAY + 10 + n), branch=f"b{n}"))
        for n in range(20)
    ]
    site.host(*(member for pair in pairs for member in pair))
    site.sync()
    found = site.rows("SELECT run_id, replaced_by FROM attempt_outcomes WHERE cause = 'concurrency' ORDER BY 1")
    assert found == [(victim.id, successor.id) for victim, successor in pairs]
