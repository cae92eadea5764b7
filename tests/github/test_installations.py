"""An App that is installed on two organisations."""

import httpx
import pytest
import respx
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from ci_history.clock import Clock
from ci_history.github.app_auth import AppAuth
from ci_history.github.budget import Limits, RequestBudget
from ci_history.github.client import Client
from ci_history.github.errors import InstallationQuotaSpent, NotFound
from ci_history.github.server import Server
from ci_history.times import HOUR
from tests.site import NOW, refusal

BASE = "https://ghe.example"
INSTALLATIONS = {"old": 1, "new": 2}
OWNERS = {"old/stays": "old", "old/moved": "new", "new/app": "new"}
KEY = rsa.generate_private_key(65537, 2048).private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
)


class GitHub:
    def __init__(self):
        self.paths = []
        self.redirects = False
        self.fault = lambda repo: None

    def __call__(self, request):
        self.paths.append(request.url.path)
        match request.url.path.split("/")[1:]:
            case ["app", "installations", number, "access_tokens"]:
                return httpx.Response(201, json={"token": f"token-{number}"})
            case ["repos", "old", "moved", "installation"] if self.redirects:
                return httpx.Response(301, headers={"location": f"{BASE}/repositories/9/installation"})
            case ["repositories", "9", "installation"]:
                return httpx.Response(200, json={"id": INSTALLATIONS["new"]})
            case ["repos", owner, name, "installation"] if login := OWNERS.get(f"{owner}/{name}"):
                return httpx.Response(200, json={"id": INSTALLATIONS[login], "account": {"login": login}})
            case ["repos", owner, name] if login := OWNERS.get(f"{owner}/{name}"):
                if request.headers["authorization"] == f"Bearer token-{INSTALLATIONS[login]}":
                    return self.fault(f"{owner}/{name}") or httpx.Response(200, json=name)
        return refusal(404, "Not Found")


@pytest.fixture
def github(time, quick_start):
    github = GitHub()
    with respx.mock() as router:
        router.route().mock(side_effect=github)
        yield github


def client(**limits):
    budget = RequestBudget(Limits(**limits), Clock(), paced=False)
    return Client(Server(BASE), AppAuth("42", KEY.decode(), Server(BASE), budget.time), budget)


def quota(remaining):
    return {"x-ratelimit-limit": "100", "x-ratelimit-remaining": str(remaining), "x-ratelimit-reset": str(NOW + HOUR)}


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_new_token_that_is_refused_at_first_is_sent_again(github, time, status):
    github.fault = lambda repo: refusal(status) if time.elapsed < 5 else None
    assert client().get("/repos/new/app").json == "app"
    assert github.paths.count("/app/installations/2/access_tokens") == 1


def test_a_404_for_a_settled_token_is_believed_at_once(github, time):
    app = client()
    app.get("/repos/new/app")
    time.advance(60)
    github.paths.clear()
    with pytest.raises(NotFound, match="Not Found"):
        app.get("/repos/new/app/deleted")
    assert (len(github.paths), time.sleeps) == (1, [])


@pytest.mark.parametrize("redirects", [False, True])
def test_a_transferred_repository_does_not_give_its_old_owner_the_new_installation(github, redirects):
    github.redirects = redirects
    app = client()
    assert [app.get(f"/repos/old/{name}").json for name in ("moved", "stays")] == ["moved", "stays"]
    assert github.paths.count("/repos/old/stays") == 1


def test_a_transferred_repository_is_read_though_its_old_owners_installation_is_known(github):
    app = client()
    assert [app.get(f"/repos/old/{name}").json for name in ("stays", "moved", "stays")] == ["stays", "moved", "stays"]


@pytest.mark.parametrize(
    "spent",
    [
        httpx.Response(200, json={}, headers=quota(10)),
        refusal(403, "API rate limit exceeded", **quota(0)),
        refusal(429, "API rate limit exceeded", retry_after=str(HOUR), **quota(0)),
    ],
)
def test_a_spent_quota_stops_only_its_own_installation(github, spent):
    github.fault = lambda repo: spent if repo == "old/stays" else httpx.Response(200, json="app", headers=quota(99))
    app = client()
    if spent.is_success:
        app.get("/repos/old/stays")
    for _ in range(2):
        with pytest.raises(InstallationQuotaSpent):
            app.get("/repos/old/stays")
        assert app.get("/repos/new/app").json == "app"
    assert github.paths.count("/repos/old/stays") == 1


def test_wait_sleeps_for_an_installations_quota(github, time):
    github.fault = lambda repo: httpx.Response(200, json={}, headers=quota(10))
    app = client(wait=True)
    app.get("/repos/old/stays")
    app.get("/repos/old/stays")
    assert time.sleeps == [HOUR + 1]
