import sys

import httpx
import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from ci_history.times import HOUR, MINUTE
from tests.builders import YESTERDAY, greens, run, timed_out
from tests.site import TOKEN, refusal


def tokens_sent(site):
    return {request.headers.get("authorization") for request in site.requests}


def test_gh_token_comes_before_github_token(site, monkeypatch):
    site.host()
    monkeypatch.setenv("GITHUB_TOKEN", "the-other")
    site.sync()
    assert tokens_sent(site) == {f"Bearer {TOKEN}"}


@pytest.mark.parametrize("variable", ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"])
@pytest.mark.parametrize(
    ("server", "sent"), [("https://ghe.example", "its-own"), ("github.com", TOKEN), ("acme.ghe.com", TOKEN)]
)
def test_only_an_enterprise_server_gets_the_enterprise_token(site, monkeypatch, variable, server, sent):
    site.host()
    monkeypatch.setenv(variable, "its-own")
    site.sync("--api-url", server)
    assert tokens_sent(site) == {f"Bearer {sent}"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_token_file_flag_beats_the_environment(site, tmp_path, encoding):
    site.host()
    (tmp_path / "token").write_text("from-the-flag\n", encoding)
    site.sync("--token-file", tmp_path / "token")
    assert tokens_sent(site) == {"Bearer from-the-flag"}


def test_a_token_given_in_place_of_its_file_is_not_shown(site):
    assert "--token-file must name a file" in site.sync("--token-file", TOKEN, code=1).err


def test_a_token_file_as_windows_saves_it(site, monkeypatch, tmp_path):
    site.host()
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbffrom-a-file\r\n\r\n")
    monkeypatch.setenv("GH_TOKEN", "")
    monkeypatch.setenv("CIHIST_TOKEN_FILE", str(tmp_path / "token"))
    site.sync()
    assert tokens_sent(site) == {"Bearer from-a-file"}


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for gh is a shell script")
def test_gh_is_asked_for_the_token_of_that_host(site, monkeypatch, tmp_path):
    site.host()
    gh = tmp_path / "bin" / "gh"
    gh.parent.mkdir()
    gh.write_text('#!/bin/sh\necho "for-$4"\n')
    gh.chmod(0o755)
    monkeypatch.delenv("GH_TOKEN")
    site.sync()
    assert tokens_sent(site) == {"Bearer for-api.github.example"}


@pytest.mark.parametrize(("variable", "value"), [("GH_TOKEN", "secret\nmore"), ("CIHIST_TOKEN_FILE", "secret")])
def test_a_mangled_token_is_named_by_its_variable_and_never_shown(site, monkeypatch, variable, value):
    monkeypatch.delenv("GH_TOKEN")
    monkeypatch.setenv(variable, value)
    complaint = site.sync(code=1).err
    assert variable in complaint
    assert "secret" not in complaint


class App:
    """GitHub's side of the App flow: a JWT buys a token that lasts an hour."""

    def __init__(self, site, key):
        self.site, self.key, self.expiries = site, key, {}

    def __call__(self, request):
        self.site.time.advance(MINUTE)
        now, bearer = self.site.time.now, request.headers.get("authorization", "").removeprefix("Bearer ")
        date = self.site.github(httpx.Request("GET", "https://x/rate_limit")).headers["date"]
        if not request.url.path.endswith(("/installation", "/access_tokens")):
            return None if self.expiries.get(bearer, 0) > now else refusal(401, "Bad credentials", date=date)
        claims = jwt.decode(bearer, self.key.public_key(), ["RS256"], {"verify_exp": False, "verify_iat": False})
        if claims["iss"] != "42" or not claims["iat"] <= now <= claims["exp"] <= now + 10 * MINUTE:
            return refusal(401, "Bad JWT", date=date)
        if request.method == "GET":
            return httpx.Response(200, json={"id": 7}) if "acme" in request.url.path else refusal(404)
        token = f"ghs_installation_{len(self.expiries)}"
        self.expiries[token] = now + HOUR
        return httpx.Response(201, json={"token": token}, headers={"date": date})


@pytest.fixture
def app(site, monkeypatch, tmp_path):
    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "app.pem").write_bytes(pem.replace(b"\n", b"\r\n"))
    monkeypatch.setenv("CIHIST_APP_ID", "42")
    monkeypatch.setenv("CIHIST_APP_KEY_FILE", str(tmp_path / "app.pem"))
    site.fault = App(site, key)
    return site.fault


def test_an_apps_token_is_renewed_as_it_expires_and_never_stored(site, app):
    site.host(*greens(80, YESTERDAY, 60))
    site.sync()
    assert site.report()["coverage"]["jobs_complete"]
    assert len(app.expiries) >= 2
    assert b"ghs_" not in site.db.read_bytes()


def test_an_app_signs_by_githubs_clock_when_this_one_is_wrong(site, app):
    stopped = run(timed_out(YESTERDAY))
    site.host(stopped)
    site.time.local_error = -3 * HOUR
    site.run("sync", "--org", "acme")
    assert site.causes(stopped) == ["job_timeout"]


def test_an_owner_without_the_app_holds_up_no_other(site, app):
    site.host()
    site.host(name="other/lib")
    assert "other/lib: the GitHub App is not installed" in site.sync("--repo", "other/lib", code=1).err
    assert site.column("SELECT repo FROM coverage") == ["acme/app"]


def test_a_key_that_is_no_key_is_refused_before_any_request(site, app, tmp_path):
    (tmp_path / "app.pem").write_text("-----BEGIN NONSENSE-----")
    result = site.sync(code=1)
    assert "private key" in result.err
    assert result.paths == []
