"""Whatever GraphQL does wrong, the sync goes on by REST."""

import json

import httpx
import pytest

from ci_history.demo import payloads
from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import YESTERDAY, hourly_timeouts, passed, replaced, rerun, run, timed_out
from tests.site import NOW, TOKEN, refusal

pytestmark = pytest.mark.usefixtures("with_graphql")
TOO_HEAVY = "RESOURCE_LIMITS_EXCEEDED"


def errors(kind, message="", **headers):
    return httpx.Response(200, json={"errors": [{"type": kind, "message": message}]}, headers=headers)


def ids_in(request):
    return json.loads(request.content)["variables"]["ids"] if request.url.path == "/graphql" else []


def first(body):
    return body["data"]["nodes"][0]


def first_list(body):
    """It is the annotations of a job, whichever query was asked."""
    node = first(body)
    return (node["stopped"]["nodes"][0] if "stopped" in node else node)["annotations"]


def error_in_first(body):
    first_list(body)["nodes"][0]["message"] = "garbled"
    body["errors"] = [{"type": "INTERNAL", "path": ["nodes", 0, "annotations"]}]


DOUBTS = {
    "an error on its path": error_in_first,
    "a null node": lambda body: body["data"]["nodes"].__setitem__(0, None),
    "another type": lambda body: first(body).clear(),
    "another's id": lambda body: body["data"]["nodes"].reverse(),
    "a short list": lambda body: first_list(body)["nodes"].pop(),
    "a null list": lambda body: first_list(body).update(nodes=None),
    "a null row": lambda body: first_list(body)["nodes"].__setitem__(0, None),
    "emptied in silence": lambda body: first_list(body).update(totalCount=0, nodes=[]),
    "too few nodes": lambda body: body["data"]["nodes"].pop(0),
}


@pytest.mark.parametrize("doubt", DOUBTS)
@pytest.mark.parametrize("operation", ["Suites", "Jobs"])
def test_nothing_doubtful_is_kept(site, operation, doubt):
    runs = [run(replaced(YESTERDAY - n * HOUR, group=f"group-{n}")) for n in range(4)]
    site.host(*(runs if operation == "Suites" else [rerun(each, passed(YESTERDAY + HOUR)) for each in runs]))
    site.tamper("/graphql", DOUBTS[doubt])
    result = site.sync()
    assert site.batches(operation)[0] == 4
    assert (result.err, result.asked("/annotations") > 0) == ("", True)
    assert site.everything() == site.rows_by_rest()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda body: first(body)["stopped"]["nodes"].pop(),
        lambda body: first(body)["stopped"].update(totalCount=0, nodes=[]),
        lambda body: first(body).update(databaseId=1),
    ],
    ids=["short", "emptied", "another's id"],
)
def test_a_doubtful_list_of_jobs_gives_no_preview(site, spoil):
    [stopped] = site.host(run(replaced(YESTERDAY, 2000), timed_out(YESTERDAY))).runs
    site.tamper("/graphql", spoil)
    site.sync("--max-requests", 4, code=3)
    assert (site.batches("Suites"), site.causes(stopped)) == ([1], ["unread"])
    assert site.rows("SELECT * FROM job_outcomes") == []


@pytest.mark.parametrize(
    "reply",
    [
        lambda: httpx.Response(502, text="<html>"),
        lambda: errors(TOO_HEAVY),
        lambda: errors(None, "Something went wrong while executing your query"),
    ],
    ids=["502", "too heavy", "timeout"],
)
def test_a_heavy_batch_is_halved_and_stays_so(site, reply):
    site.host(*hourly_timeouts(22))
    site.fault = lambda request: reply() if len(ids_in(request)) > 5 else None
    assert site.sync().asked("/annotations") == 0
    assert site.batches("Suites") == [20, 10, 5, 5, 5, 5, 2]


def test_what_came_of_a_heavy_batch_is_not_asked_for_again(site):
    def cut_off(body):
        if len(nodes := body["data"]["nodes"]) == 20:
            nodes[15:] = [None] * 5
            body["errors"] = [{"type": TOO_HEAVY, "path": ["nodes", position]} for position in range(15, 20)]

    site.host(*hourly_timeouts(30))
    site.tamper("/graphql", cut_off)
    assert site.sync().asked("/annotations") == 0
    assert site.batches("Suites") == [20, 10, 5]


def test_batches_grow_again_after_a_stray_failure(site):
    site.host(*hourly_timeouts(220))
    site.fault = lambda request: refusal(502) if ids_in(request) and len(site.batches("Suites")) == 1 else None
    site.sync("--max-requests", 35, code=3)
    assert site.batches("Suites") == [20, *[10] * 20, 20]


def test_a_suite_that_fails_alone_goes_to_rest_and_the_others_do_not(site):
    heavy, *_ = site.host(*hourly_timeouts(8)).runs
    site.fault = lambda request: refusal(504) if payloads.node_id("CS", heavy.id) in ids_in(request) else None
    result = site.sync()
    assert (result.err, result.asked("/annotations")) == ("", 1)
    assert site.report()["timeouts"]["attempts"] == 8


def only_nulls(request):
    return httpx.Response(200, json={"data": {"nodes": [None] * len(ids_in(request))}})


REFUSALS = {
    "404": (lambda _: refusal(404), 1),
    "refused query": (lambda _: errors(None, "Field 'steps' doesn't exist on type 'CheckRun'"), 1),
    "401": (lambda _: refusal(401, f"Bad credentials {TOKEN}"), 2),
    "403": (lambda _: refusal(403, f"Not for {TOKEN}"), 1),
    "403 with no points": (lambda _: refusal(403, "API rate limit exceeded", x_ratelimit_remaining="0"), 1),
    "FORBIDDEN": (lambda _: errors("FORBIDDEN", TOKEN), 1),
    "RATE_LIMITED": (lambda _: errors("RATE_LIMITED"), 1),
    "redirect": (lambda _: httpx.Response(307, headers={"location": "https://elsewhere.example/graphql"}), 1),
    "502": (lambda _: refusal(502, TOKEN), 7),
    "garbled": (lambda _: httpx.Response(200, json={"data": TOKEN}), 7),
    "only nulls": (only_nulls, 3),
    "lasting secondary limit": (lambda _: refusal(403, "secondary rate limit", retry_after="5"), 6),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refusal_is_silent_and_is_not_paid_for_at_the_next_poll(site, name):
    reply, queries = REFUSALS[name]
    soon, tomorrow = run(timed_out(NOW + MINUTE, 1)), run(timed_out(NOW + DAY))
    site.host(*hourly_timeouts(65), soon, tomorrow)
    site.fault = lambda request: reply(request) if ids_in(request) else None
    result = site.sync()
    assert (result.out, result.err, result.queries) == ("", "", queries)
    assert site.column("SELECT last_error FROM coverage") == [None]
    site.time.advance(15 * MINUTE)
    assert site.sync().queries == 0
    assert site.column("SELECT count(*) FROM run_outcomes WHERE ever_timed_out") == [66]
    site.mend()
    site.time.advance(DAY + HOUR)
    assert site.sync().queries == 1


@pytest.mark.parametrize("name", ["401", "403", "FORBIDDEN", "redirect", "502", "garbled"])
def test_the_token_reaches_no_log_file_or_other_host(site, name):
    site.host(*hourly_timeouts(3))
    site.fault = lambda request: REFUSALS[name][0](request) if ids_in(request) else None
    log = site.sync("--verbose").err
    assert "POST" in log
    assert TOKEN not in log
    assert not any(TOKEN.encode() in file.read_bytes() for file in site.db.parent.glob("history.db*"))
    assert len({request.url.host for request in site.requests}) == 1


def test_failing_queries_do_not_use_up_a_small_budget_at_every_poll(site):
    newest, *_ = site.host(*hourly_timeouts(40)).runs
    site.sync("--depth", "runs")
    site.fail("/graphql", lambda: refusal(502))
    queries = [site.sync("--max-requests", 3, code=3).queries for _ in range(5)]
    assert queries[3:] == [0, 0]
    assert site.causes(newest) == ["job_timeout"]


def test_without_a_token_there_is_no_query(site, monkeypatch):
    monkeypatch.delenv("GH_TOKEN")
    site.host(*hourly_timeouts(3))
    assert site.sync().queries == 0


@pytest.mark.parametrize(
    "reply",
    [refusal(403, "secondary rate limit", retry_after="30"), errors(None, "slow down", **{"retry-after": "30"})],
    ids=["403", "200"],
)
def test_a_short_secondary_limit_is_sat_out(site, reply):
    site.host(*hourly_timeouts(3))
    site.fault = lambda request: reply if ids_in(request) and not site.time.sleeps else None
    result = site.sync()
    assert (site.time.sleeps, result.queries, result.asked("/annotations"), result.err) == ([30], 2, 0, "")


def test_a_long_secondary_limit_holds_up_rest_too_and_then_rest_goes_on_alone(site):
    site.host(*hourly_timeouts(3))
    site.fail("/graphql", lambda: refusal(403, "secondary rate limit", retry_after="600"))
    assert site.sync(code=3).paths[-1] == "/graphql"
    assert site.sync(code=3).paths == []
    site.time.advance(601)
    assert site.sync().queries == 0


def test_an_outage_during_a_query_is_not_held_against_graphql(site):
    def go_down_at_the_first_query(request):
        if site.batches("Suites"):
            raise httpx.ConnectError("no route")

    site.host(*hourly_timeouts(3))
    site.fault = go_down_at_the_first_query
    assert site.sync(code=3).err.count("down or out of reach") == 1
    site.mend()
    assert site.sync().asked("/annotations") == 0
    assert site.batches("Suites") == [3, 3]
