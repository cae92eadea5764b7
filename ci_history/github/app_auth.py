"""A GitHub App's installation tokens: one for each owner, renewed as it expires."""

from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass

import httpx
import jwt
from jwt.algorithms import RSAAlgorithm

from ci_history.errors import CihistError
from ci_history.github import payloads
from ci_history.github.credentials import ABOUT_REPO, AuthFlow, Credentials
from ci_history.github.errors import Forbidden, NotFound
from ci_history.github.replies import to_reply
from ci_history.github.server import Server
from ci_history.github.server_time import ServerTime
from ci_history.times import MINUTE

RENEW_AFTER_SECONDS = 55 * MINUTE  # A token lasts an hour.
SETTLING_SECONDS = 7  # A new token takes about five to reach all of GitHub's servers.


@dataclass(frozen=True)
class _InstallationToken:
    token: str
    renew_at: int
    settles_at: float


@dataclass(frozen=True)
class _Subject:
    """What a request is about, in lower case."""

    owner: str
    repo: str | None = None  # It is OWNER/NAME.


class AppAuth(Credentials):
    is_app = True
    remedy = "GitHub refused the App's token. Check CIHIST_APP_ID and CIHIST_APP_KEY_FILE"

    def __init__(self, app_id: str, private_key: str, server: Server, time: ServerTime) -> None:
        self._app_id = app_id
        self._api_url = server.api_url
        self._time = time
        self._subject = _Subject("")
        self._doubted_repos: set[str] = set()
        self._installation_of_repo: dict[str, int | None] = {}  # GitHub was asked about these themselves.
        self._installation_of_owner: dict[str, int] = {}
        self._token_of_installation: dict[int, _InstallationToken] = {}
        try:
            self._key = RSAAlgorithm(RSAAlgorithm.SHA256).prepare_key(private_key)
            self._sign()
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            raise CihistError("CIHIST_APP_KEY_FILE is not the App's private key, a .pem file") from None

    def auth_flow(self, request: httpx.Request) -> AuthFlow:
        self.settles_at = float("-inf")
        self._subject = self._subject_of(request)
        installation = yield from self._find_installation(request)
        held = self._token_of_installation.get(installation)
        if held is None or self._time.now() >= held.renew_at:
            path = f"/app/installations/{installation}/access_tokens"
            reply, _ = yield from self._ask(request, "POST", path)
            held = _InstallationToken(
                payloads.parse_token(reply),
                renew_at=self._time.now() + RENEW_AFTER_SECONDS,
                settles_at=self._time.clock.monotonic() + SETTLING_SECONDS,
            )
            self._token_of_installation[installation] = held
        self.settles_at = held.settles_at
        request.headers["Authorization"] = f"Bearer {held.token}"
        yield request

    def renew(self) -> bool:
        self._token_of_installation.clear()
        return True

    def installation_for(self, request: httpx.Request) -> int | None:
        subject = self._subject_of(request)
        return self._installation_of_repo.get(subject.repo or "") or self._installation_of_owner.get(subject.owner)

    def doubt_installation(self) -> bool:
        """A repository that has been transferred belongs to its new owner's installation, even under its old name."""
        repo = self._subject.repo
        if repo is None or repo in self._installation_of_repo:
            return False
        self._doubted_repos.add(repo)
        return True

    def _subject_of(self, request: httpx.Request) -> _Subject:
        if repo := request.extensions.get(ABOUT_REPO, "").lower():
            return _Subject(repo.partition("/")[0], repo)
        path = request.url.path.removeprefix(httpx.URL(self._api_url).path.rstrip("/"))
        _, root, *names = path.lower().split("/")
        if root == "repos":
            return _Subject(names[0], f"{names[0]}/{names[1]}")
        # Any other path follows on from a request that named an owner.
        return _Subject(names[0]) if root in ("orgs", "users") else self._subject

    def _find_installation(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, int]:
        repo = self._subject.repo
        is_doubted = repo in self._doubted_repos and repo not in self._installation_of_repo
        if is_doubted or self.installation_for(request) is None:
            yield from self._look_up(request)
        installation = self.installation_for(request)
        if installation is None:
            raise Forbidden("the GitHub App is not installed there. Ask an owner to install it")
        return installation

    def _look_up(self, request: httpx.Request) -> AuthFlow:
        owner, repo = self._subject.owner, self._subject.repo
        installation = None
        for account in [f"repos/{repo}"] if repo else [f"orgs/{owner}", f"users/{owner}"]:
            with suppress(NotFound):
                reply, was_redirected = yield from self._ask(request, "GET", f"/{account}/installation")
                installation = payloads.parse_id(reply)
                # A repository that has moved says nothing about the owner in its old name.
                if not repo or (not was_redirected and _account_login(reply) in (None, owner)):
                    self._installation_of_owner[owner] = installation
                break
        if repo:
            self._installation_of_repo[repo] = installation

    def _ask(
        self, original: httpx.Request, method: str, path: str
    ) -> Generator[httpx.Request, httpx.Response, tuple[object, bool]]:
        """Makes a request as the App itself. Returns the JSON of the reply, and whether a redirect led to it."""
        headers = {name: original.headers[name] for name in ("Accept", "User-Agent", "X-GitHub-Api-Version")}
        headers["Authorization"] = f"Bearer {self._sign()}"
        response = yield httpx.Request(method, self._api_url + path, headers=headers, extensions=original.extensions)
        was_redirected = response.next_request is not None
        # A renamed repository redirects. httpx leaves the key out if that leads to another server.
        if response.next_request and "Authorization" in response.next_request.headers:
            response = yield response.next_request
        return to_reply(response, response.read()).json, was_redirected

    def _sign(self) -> str:
        # GitHub wants it issued a minute ago, against clock drift, and good for ten at most.
        now = self._time.now()
        claims = {"iat": now - MINUTE, "exp": now + 9 * MINUTE, "iss": self._app_id}
        return jwt.encode(claims, self._key, algorithm="RS256")  # type: ignore[arg-type]


def _account_login(installation: object) -> str | None:
    match installation:
        case {"account": {"login": str(login)}}:
            return login.lower()
    return None
