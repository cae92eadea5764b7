"""A first sync brings the findings early, keeps to its time, and believes no reply that cannot be true."""

import httpx
import pytest

from ci_history.demo.model import Job
from ci_history.store.findings_backlog import GREENS_A_WORKFLOW, TIMEOUTS_A_JOB
from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import ECHO, YESTERDAY, dropped, failed, greens, hourly_timeouts, run, timed_out
from tests.file_builders import CI, workflow
from tests.site import NOW


def empty_suites(site, start=0):
    def empty(body):
        for suite in body["data"]["nodes"][start:]:
            suite.update(all={"totalCount": 0}, stopped={"totalCount": 0, "nodes": []})

    site.tamper("/graphql", empty)


def test_what_the_findings_need_comes_before_newer_runs(site, with_graphql):
    rare = run(timed_out(NOW - 3 * DAY, name="rare"))
    noise = [run(failed(NOW - HOUR - n * MINUTE), workflow="Noisy") for n in range(30)]
    repo = site.host(rare, *hourly_timeouts(12), *greens(30, NOW - 9 * DAY, HOUR), *noise)
    repo.files = {CI: workflow(20).encode()}
    site.sync("--depth", "runs")
    site.sync("--max-requests", 3 + 3 + 1 + TIMEOUTS_A_JOB + GREENS_A_WORKFLOW, code=3)
    query = "SELECT job, conclusion, count(*) FROM job_outcomes WHERE runner != '' GROUP BY 1, 2"
    assert site.rows(query) == [("build", "cancelled", 3), ("build", "success", 10), ("rare", "cancelled", 1)]
    [hang] = [one for one in site.report()["findings"] if one["job"] == "build"]
    assert hang["path"] == CI


def test_max_time_stops_a_slow_sync_in_silence(site):
    site.host(*greens(50, YESTERDAY, MINUTE))
    site.fault = lambda request: site.time.advance(10)
    result = site.sync("--max-time", "2m", code=3)
    assert (site.time.elapsed, result.err) == (120, "")


def test_max_time_does_not_wait_for_a_quota_that_comes_too_late(site):
    site.host(*greens(50, YESTERDAY, MINUTE))
    site.github.quota = 20
    assert (site.sync("--max-time", "20m", "--wait", code=3).err, site.time.sleeps) == ("", [])


@pytest.mark.parametrize("start", [0, 2])
def test_empty_suites_at_the_end_of_a_reply_are_not_believed(site, with_graphql, start):
    site.host(*hourly_timeouts(5), *(run(failed(YESTERDAY - n * HOUR + 1220), workflow="CI") for n in range(5)))
    site.sync("--depth", "runs")
    empty_suites(site, start)
    site.sync("--max-requests", 1, code=3)
    assert "concurrency" not in site.column("SELECT cause FROM attempt_outcomes")
    assert not site.report()["coverage"]["complete"]


def test_an_empty_suite_before_a_full_one_is_believed(site, with_graphql):
    waiter = dropped(YESTERDAY, YESTERDAY + 30)
    site.host(waiter, *greens(1, YESTERDAY + 29, HOUR), run(timed_out(NOW - 2 * DAY)))
    site.sync("--depth", "runs")
    site.sync("--max-requests", 1, code=3)
    assert site.causes(waiter) == ["concurrency"]


def test_no_annotations_on_a_stopped_job_are_asked_for_once_more(site):
    stopped = run(timed_out(YESTERDAY))
    site.host(stopped)
    site.fail("/annotations", lambda: httpx.Response(200, json=[]))
    site.sync()
    site.mend()
    site.time.advance(10 * MINUTE)
    assert (site.sync().asked("/annotations"), site.sync().asked("/annotations")) == (1, 0)
    assert site.causes(stopped) == ["job_timeout"]


def test_an_empty_folder_is_not_believed(site):
    site.host(*greens(1, YESTERDAY, HOUR)).files = {CI: workflow(20).encode()}
    site.fail("/contents/", lambda: httpx.Response(200, json=[]))
    assert site.sync().err == ""
    site.mend()
    site.time.advance(HOUR)
    site.sync()
    assert site.column("SELECT timeout_minutes FROM job_definitions") == [20]


@pytest.mark.parametrize(("wrong", "is_distrusted"), [(2, False), (3, True)])
def test_graphql_is_distrusted_once_it_is_often_wrong(site, with_graphql, wrong, is_distrusted):
    site.host(*(run(failed(at := YESTERDAY - n * HOUR), timed_out(at, name="slow")) for n in range(8)))
    site.sync("--depth", "runs")

    def drop_a_job(body):
        for suite in body["data"]["nodes"][:wrong]:
            suite["stopped"] = {"totalCount": 1, "nodes": suite["stopped"]["nodes"][:1]}

    site.tamper("/graphql", drop_a_job)
    site.sync("--depth", "causes", "--max-requests", 1 + 2 * wrong, code=3)
    assert ("unread" in site.column("SELECT cause FROM attempt_outcomes")) == is_distrusted
    site.sync()
    assert site.column("SELECT DISTINCT cause FROM attempt_outcomes") == ["job_timeout"]
    assert site.run("status", "--format", "json").json["repos"][0]["graphql_disagreements"] == wrong
    assert ("off for a day" in site.run("status").out) == is_distrusted


def test_a_token_that_may_not_read_checks_gets_no_query(site, with_graphql):
    site.host(*hourly_timeouts(5))
    site.fail("/annotations", lambda: httpx.Response(403, json={"message": "No"}))
    site.sync("--no-graphql", "--max-requests", 6, code=3)
    assert site.sync(code=3).queries == 0


def test_graphql_is_not_asked_about_an_attempt_whose_list_is_partly_stored(site, with_graphql):
    site.host(run(*(failed(YESTERDAY, name=f"leg {n}") for n in range(120))))
    site.sync("--depth", "runs")
    site.sync("--no-graphql", "--max-requests", 1, code=3)
    site.sync()
    assert site.batches("Suites") == []


def test_an_empty_second_reading_wipes_out_nothing(site):
    site.host(run(Job("build", NOW - 200, 150, "cancelled", (ECHO,))))
    site.sync()
    site.fail("/annotations", lambda: httpx.Response(200, json=[]))
    site.time.advance(10 * MINUTE)
    assert (site.sync().asked("/annotations"), site.column("SELECT message FROM job_annotations")) == (1, [ECHO])


def test_a_job_that_only_graphql_showed_is_a_disagreement(site, with_graphql):
    stopped = run(timed_out(YESTERDAY), failed(YESTERDAY, name="ghost"))
    site.host(stopped)
    site.sync("--depth", "runs")
    site.sync("--max-requests", 1, code=3)
    stopped.attempts[0].jobs.pop()
    site.sync()
    assert "disagreed with REST on 1 of 1 run" in site.run("status").out
