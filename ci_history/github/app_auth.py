"""A GitHub App's installation tokens: one for each owner, renewed as it expires."""

from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass

import httpx
import jwt
from jwt.algorithms import RSAAlgorithm

from ci_history.errors import CihistError
from ci_history.github import payloads
from ci_history.github.credentials import AuthFlow, Credentials
from ci_history.github.errors import Forbidden, NotFound
from ci_history.github.replies import to_reply
from ci_history.github.server import Server
from ci_history.times import MINUTE

RENEW_AFTER_SECONDS = 55 * MINUTE  # A token lasts an hour.


@dataclass(frozen=True)
class _InstallationToken:
    token: str
    renew_at: int


class AppAuth(Credentials):
    is_app = True
    remedy = "GitHub refused the App's token. Check CIHIST_APP_ID and CIHIST_APP_KEY_FILE"

    def __init__(self, app_id: str, private_key: str, server: Server, now: Callable[[], int]) -> None:
        self._app_id = app_id
        self._api_url = server.api_url
        self._now = now
        self._owner = ""
        self._installation_of_owner: dict[str, int] = {}
        self._token_of_installation: dict[int, _InstallationToken] = {}
        try:
            self._key = RSAAlgorithm(RSAAlgorithm.SHA256).prepare_key(private_key)
            self._sign()
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            raise CihistError("CIHIST_APP_KEY_FILE is not the App's private key, a .pem file") from None

    def auth_flow(self, request: httpx.Request) -> AuthFlow:
        installation = yield from self._find_installation(request)
        held = self._token_of_installation.get(installation)
        if held is None or self._now() >= held.renew_at:
            path = f"/app/installations/{installation}/access_tokens"
            token = payloads.parse_token((yield from self._ask(request, "POST", path)))
            held = _InstallationToken(token, self._now() + RENEW_AFTER_SECONDS)
            self._token_of_installation[installation] = held
        request.headers["Authorization"] = f"Bearer {held.token}"
        yield request

    def renew(self) -> bool:
        self._token_of_installation.clear()
        return True

    def _find_installation(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, int]:
        _, root, *names = request.url.path.removeprefix(httpx.URL(self._api_url).path.rstrip("/")).split("/")
        # Any other path follows on from a request that named an owner.
        if root in ("repos", "orgs", "users"):
            self._owner = names[0].lower()
        owner = self._owner
        if owner in self._installation_of_owner:
            return self._installation_of_owner[owner]
        accounts = [f"repos/{names[0]}/{names[1]}"] if root == "repos" else [f"orgs/{owner}", f"users/{owner}"]
        for account in accounts:
            with suppress(NotFound):
                installation = payloads.parse_id((yield from self._ask(request, "GET", f"/{account}/installation")))
                self._installation_of_owner[owner] = installation
                return installation
        raise Forbidden("the GitHub App is not installed there")

    def _ask(self, original: httpx.Request, method: str, path: str) -> Generator[httpx.Request, httpx.Response, object]:
        """Makes a request as the App itself, and returns the JSON of the reply."""
        headers = {name: original.headers[name] for name in ("Accept", "User-Agent", "X-GitHub-Api-Version")}
        headers["Authorization"] = f"Bearer {self._sign()}"
        response = yield httpx.Request(method, self._api_url + path, headers=headers, extensions=original.extensions)
        # A renamed repository redirects. httpx leaves the key out if that leads to another server.
        if response.next_request and "Authorization" in response.next_request.headers:
            response = yield response.next_request
        return to_reply(response, response.read()).json

    def _sign(self) -> str:
        # GitHub wants it issued a minute ago, against clock drift, and good for ten at most.
        now = self._now()
        claims = {"iat": now - MINUTE, "exp": now + 9 * MINUTE, "iss": self._app_id}
        return jwt.encode(claims, self._key, algorithm="RS256")  # type: ignore[arg-type]
