"""What a user is told when the server, the network or a setting is in the way."""

import httpx
import pytest

from ci_history.times import DAY, HOUR
from tests.site import refusal


@pytest.mark.parametrize("first_sync", [True, False])
def test_a_long_retry_after_holds_back_later_syncs_in_silence(site, first_sync):
    site.host()
    if not first_sync:
        site.sync()
    site.fail("/", lambda: refusal(403, "secondary rate limit", retry_after=str(HOUR)))
    assert len(site.sync(code=3).paths) == 1
    site.mend()
    site.time.advance(HOUR - 1)
    held = site.sync(code=3)
    assert (held.paths, held.err) == ([], "")
    site.time.advance(1)
    assert site.sync().paths


def test_wait_sits_out_a_remembered_retry_after(site):
    site.host()
    site.fail("/", lambda: refusal(429, retry_after="600"))
    site.sync(code=3)
    site.mend()
    site.sync("--wait")
    assert site.time.sleeps == [600]


def test_a_retry_after_noted_by_a_clock_that_was_far_ahead_is_dropped(site):
    site.host()
    site.time.local_error = 365 * DAY
    site.fail("/", lambda: refusal(429, retry_after="600"))
    site.sync(code=3)
    site.mend()
    site.time.local_error = 0
    assert site.sync().paths


def test_a_server_that_only_asked_us_to_wait_does_not_own_the_database(site):
    site.host()
    site.fail("/", lambda: refusal(429, retry_after="600"))
    site.sync("--api-url", "https://mistyped.example", code=3)
    site.mend()
    site.sync()
    assert site.column("SELECT api_url FROM server") == ["https://api.github.example"]


def test_a_retired_api_version_stops_the_sync_and_unfollows_nothing(site):
    site.host()
    site.host(name="acme/lib")
    site.run("sync", "--org", "acme")
    site.fail("/", lambda: refusal(410, "API version 2022-11-28 is no longer supported"))
    result = site.run("sync", code=1)
    assert "is no longer supported); upgrade cihist" in result.err
    assert "token" not in result.err
    assert (len(result.paths), site.column("SELECT followed FROM coverage")) == (1, [1, 1])


@pytest.mark.parametrize(("path", "is_advised"), [("", True), ("/api/v3", False)])
def test_a_406_names_the_url_with_api_v3_if_that_was_left_off(site, path, is_advised):
    site.fail("/", lambda: httpx.Response(406))
    complaint = site.sync("--api-url", f"https://ghe.example{path}", code=1 if is_advised else None).err
    assert ("use --api-url https://ghe.example/api/v3" in complaint) == is_advised


@pytest.mark.parametrize(
    ("variable", "value"),
    [("NO_PROXY", "localhost,[::1]"), ("HTTPS_PROXY", "ftp://me:secret@proxy.example"), ("HTTPS_PROXY", "proxy:port")],
)
def test_a_proxy_setting_that_cannot_be_read_is_named(site, monkeypatch, variable, value):
    monkeypatch.setenv("NO_PROXY", "localhost")
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.example:3128")
    monkeypatch.setenv(variable, value)
    complaint = site.sync(code=1).err
    assert complaint.startswith(f"cihist: {variable} ")
    assert "secret" not in complaint


@pytest.mark.parametrize(
    ("problem", "remedy"),
    [
        (httpx.ConnectError("[SSL: CERTIFICATE_VERIFY_FAILED] Missing Authority Key Identifier"), "Python 3.13"),
        (httpx.ConnectError("[SSL: CERTIFICATE_VERIFY_FAILED] unable to get local issuer"), "SSL_CERT_FILE"),
        (httpx.ProxyError("403 Forbidden"), "NO_PROXY lists api.github.example"),
    ],
)
def test_a_connection_that_fails_names_its_remedy(site, monkeypatch, problem, remedy):
    def refuse(request):
        raise problem

    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.example:3128")
    site.fault = refuse
    assert remedy in site.sync(code=3).err
