import gzip
from email.utils import formatdate

import httpx
import pytest
import respx

from ci_history.clock import Clock
from ci_history.errors import Paused, UsageError
from ci_history.github import replies
from ci_history.github.budget import Limits, RequestBudget
from ci_history.github.client import Client
from ci_history.github.credentials import Token
from ci_history.github.errors import (
    Forbidden,
    InvalidResponse,
    NotFound,
    Outage,
    RequestFailed,
    TokenRefused,
    Unprocessable,
)
from ci_history.github.server import Server
from ci_history.github.values import ETag
from ci_history.times import DAY
from tests.site import NOW, TOKEN, refusal

BASE = "https://ghe.example/api/v3"
SECONDARY = "You have exceeded a secondary rate limit."


def ok():
    return httpx.Response(200, json={"fine": True})


@pytest.fixture
def router(time):
    with respx.mock(assert_all_called=False) as router:
        router.get(f"{BASE}/rate_limit", name="probe").respond(404)
        yield router


def client(token=TOKEN, paced=False, **limits):
    return Client(Server(BASE), Token(token), RequestBudget(Limits(**limits), Clock(), paced=paced))


def test_it_sends_githubs_headers_under_the_path_prefix(router):
    route = router.get(f"{BASE}/x").mock(ok())
    assert client().get("/x").json == {"fine": True}
    sent = route.calls.last.request.headers
    assert (sent["authorization"], sent["x-github-api-version"]) == (f"Bearer {TOKEN}", "2022-11-28")
    assert sent["user-agent"].startswith("cihist/")


@pytest.mark.parametrize(
    "failure",
    [
        refusal(500),
        httpx.Response(502, text="<html>"),
        httpx.Response(200, text='{"jobs": ['),
        httpx.ReadTimeout("slow"),
        httpx.RemoteProtocolError("cut off"),
    ],
)
def test_a_passing_failure_is_retried(router, time, failure):
    router.get(f"{BASE}/x").mock(side_effect=[failure, ok()])
    assert client().get("/x").json == {"fine": True}
    assert len(time.sleeps) == 1


@pytest.mark.parametrize(
    ("status", "error"), [(404, NotFound), (410, NotFound), (451, Forbidden), (422, Unprocessable)]
)
def test_a_refusal_is_not_retried(router, status, error):
    route = router.get(f"{BASE}/x").mock(refusal(status))
    with pytest.raises(error):
        client().get("/x")
    assert route.call_count == 1


@pytest.mark.parametrize("status", [403, 429])
def test_retry_after_is_obeyed(router, time, status):
    router.get(f"{BASE}/x").mock(side_effect=[refusal(status, SECONDARY, retry_after="7"), ok()])
    client().get("/x")
    assert time.sleeps == [7]


@pytest.mark.parametrize(("wait", "sleeps"), [(False, [60, 120]), (True, [60, 120, 240, 480, 960])])
def test_a_secondary_limit_without_retry_after_waits_longer_each_time_then_pauses(router, time, wait, sleeps):
    router.get(f"{BASE}/x").mock(refusal(403, SECONDARY))
    with pytest.raises(Paused):
        client(wait=wait).get("/x")
    assert time.sleeps == sleeps


def test_no_wait_outlasts_the_deadline(router, time):
    router.get(f"{BASE}/x").mock(refusal(429, SECONDARY, retry_after="90"))
    with pytest.raises(Paused):
        client(max_seconds=60).get("/x")
    assert time.sleeps == []


def test_one_failing_request_is_not_an_outage(router):
    route = router.get(f"{BASE}/x").mock(refusal(500, "Server Error"))
    with pytest.raises(RequestFailed, match="Server Error"):
        client().get("/x")
    assert route.call_count == 5


@pytest.mark.parametrize("only_the_probe_answers", [False, True])
def test_a_server_that_hangs_is_given_up_within_two_minutes(router, time, only_the_probe_answers):
    def hang(request):
        time.advance(15)
        raise httpx.ReadTimeout("slow")

    router.get(url__startswith=f"{BASE}/repos/").mock(side_effect=hang)
    if not only_the_probe_answers:
        router["probe"].mock(side_effect=hang)
    github, outcomes = client(), []
    while Outage not in outcomes:
        with pytest.raises((RequestFailed, Outage)) as raised:
            github.get(f"/repos/acme/app{len(outcomes) // 2}")
        outcomes.append(raised.type)
    assert time.elapsed < 120


def failures(github, repos):
    outcomes = []
    for repo in repos:
        with pytest.raises((RequestFailed, Outage)) as raised:
            github.get(f"/repos/acme/{repo}/actions/runs/{len(outcomes)}")
        outcomes.append(raised.type)
    return outcomes


def test_only_five_repositories_that_fail_with_no_success_between_are_an_outage(router):
    router.get(f"{BASE}/x").mock(ok())
    route = router.get(url__startswith=f"{BASE}/repos/").mock(refusal(502))
    github = client()
    assert failures(github, "a" * 200) == [RequestFailed] * 200
    assert route.call_count == 5 + 2 * 199
    github.get("/x")
    assert failures(github, "bcdef") == [RequestFailed] * 4 + [Outage]


def test_an_outage_that_begins_after_one_repository_has_failed_is_noticed(router):
    router.get(url__startswith=f"{BASE}/repos/").mock(refusal(502))
    github = client()
    assert failures(github, "a") == [RequestFailed]
    router["probe"].respond(503)
    assert failures(github, "a") == [Outage]


def test_a_stray_401_is_tried_once_more_and_a_bad_token_only_twice(router):
    route = router.get(f"{BASE}/x").mock(side_effect=[refusal(401), ok(), refusal(401), refusal(401), ok()])
    assert client().get("/x").json == {"fine": True}
    with pytest.raises(TokenRefused, match="refused the token"):
        client().get("/x")
    assert route.call_count == router.calls.call_count == 4


def dated(seconds, status=200):
    return httpx.Response(status, json={}, headers={"date": formatdate(seconds, usegmt=True)})


@pytest.mark.parametrize("local_error", [0, -3 * DAY, 3 * DAY])
@pytest.mark.parametrize("date_error", [0, 365 * DAY, -365 * DAY])
def test_the_time_is_githubs_after_one_request_whichever_clock_is_wrong(router, time, local_error, date_error):
    time.local_error = local_error
    router.get(f"{BASE}/x").mock(dated(NOW + date_error))
    router["probe"].mock(dated(NOW, 404))
    github = client()
    github.get("/x")
    assert (github.now(), github.budget.charged) == (NOW, 1)
    assert router["probe"].called == bool(local_error or date_error)


def test_a_wild_date_that_nothing_seconds_is_not_believed(router):
    router.get(f"{BASE}/x").mock(side_effect=[dated(NOW + 30), dated(NOW + 365 * DAY)])
    router["probe"].mock(side_effect=httpx.ConnectError("no route"))
    github = client()
    github.get("/x")
    github.get("/x")
    assert github.now() == NOW + 30


def test_retry_after_may_be_a_date(router, time):
    now, until = (formatdate(moment, usegmt=True) for moment in (NOW, NOW + 9))
    router.get(f"{BASE}/x").mock(side_effect=[refusal(429, retry_after=until, date=now), ok()])
    client().get("/x")
    assert time.sleeps == [9]


@pytest.mark.parametrize("headers", [{}, {"x_github_sso": "required; url=https://sso.example"}, {"retry_after": "999"}])
def test_any_403_is_told_in_githubs_words(router, headers):
    router.get(f"{BASE}/x").mock(refusal(403, "Its own words", **headers))
    with pytest.raises((Forbidden, Paused), match="Its own words"):
        client().get("/x")


def test_the_pace_stays_under_900_a_minute(time):
    budget, moments = RequestBudget(Limits(), Clock(), paced=True), []
    for _ in range(2000):
        budget.admit()
        moments.append(time.elapsed)
        time.advance(0.01)
    assert min(late - early for early, late in zip(moments, moments[900:], strict=False)) >= 60


@pytest.mark.parametrize(("token", "charged"), [(TOKEN, 0), (None, 1)])
def test_a_304_is_free_only_with_a_token_and_remembers_its_next_page(router, token, charged):
    router.get(f"{BASE}/x", headers={"if-none-match": '"a"'}).respond(304)
    github = client(token)
    reply = github.get("/x", known=ETag('"a"', has_next=True))
    assert (reply.unchanged, reply.has_next, github.budget.charged) == (True, True, charged)


@pytest.mark.parametrize("elsewhere", ["https://other.example/x", "http://ghe.example/x", "https://ghe.example:444/x"])
def test_no_redirect_is_followed_to_another_origin(router, elsewhere):
    router.get(f"{BASE}/x").respond(302, headers={"location": elsewhere})
    with pytest.raises(InvalidResponse, match="another server"):
        client().get("/x")
    assert router.calls.call_count == 1


def test_a_redirect_loop_ends(router):
    router.get(f"{BASE}/x").respond(301, headers={"location": f"{BASE}/x"})
    with pytest.raises(InvalidResponse, match="redirects"):
        client().get("/x")


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        (lambda: httpx.Response(200, content=b" " * (replies.MAX_BODY_BYTES + 1)), "limit of 16 MB"),
        (
            lambda: httpx.Response(200, content=gzip.compress(b" " * (17 << 20)), headers={"content-encoding": "gzip"}),
            "limit of 16 MB",
        ),
        (lambda: httpx.Response(200, content=b"[" * 200_000), "nested"),
    ],
)
def test_an_oversized_reply_is_refused_at_once(router, reply, complaint):
    route = router.get(f"{BASE}/x").mock(reply())
    with pytest.raises(InvalidResponse, match=complaint):
        client().get("/x")
    assert route.call_count == 1


def test_a_token_that_the_server_echoes_is_not_repeated(router):
    router.get(f"{BASE}/x").mock(refusal(403, f"no entry for {TOKEN}"))
    with pytest.raises(Forbidden, match=r"no entry for \*\*\*$"):
        client().get("/x")


@pytest.mark.parametrize(
    ("typed", "api_url", "web_host"),
    [
        ("https://github.com/", "https://api.github.com", "github.com"),
        ("HTTPS://API.GitHub.com:443", "https://api.github.com", "github.com"),
        ("acme.ghe.com", "https://api.acme.ghe.com", "acme.ghe.com"),
        (" https://GHE.example/api/v3/ ", BASE, "ghe.example"),
        ("http://127.0.0.1:8099", "http://127.0.0.1:8099", "127.0.0.1:8099"),
    ],
)
def test_a_server_as_typed(typed, api_url, web_host):
    assert (Server.parse(typed).api_url, Server.parse(typed).web_host) == (api_url, web_host)


@pytest.mark.parametrize("typed", ["ftp://x", "https://", "https://x:port", "https://me:secret@x", "not a url"])
def test_a_bad_server_is_refused_without_repeating_a_password(typed):
    with pytest.raises(UsageError) as raised:
        Server.parse(typed)
    assert "secret" not in str(raised.value)


def test_the_log_shows_requests_and_retries_and_never_the_token(router, caplog):
    router.get(f"{BASE}/x").mock(side_effect=[refusal(502, f"no route for {TOKEN}"), ok()])
    with caplog.at_level("DEBUG", "ci_history"):
        client().get("/x")
    failed, retried, answered = caplog.messages
    assert (failed, answered) == (f"GET {BASE}/x: 502", f"GET {BASE}/x: 200")
    assert retried.startswith("HTTP 502: no route for ***; trying again in")
