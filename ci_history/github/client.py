"""Makes requests, one at a time, to one server."""

import logging
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from typing import Self

import httpx

from ci_history import __version__
from ci_history.errors import CihistError, Paused
from ci_history.github.budget import RequestBudget
from ci_history.github.credentials import Credentials
from ci_history.github.errors import InvalidResponse, Outage, RequestFailed, TokenRefused
from ci_history.github.replies import Reply, read_body, to_reply, without_token
from ci_history.github.retries import TRIES, RateLimited, Transient, with_retries
from ci_history.github.server import Server
from ci_history.github.values import ETag

MAX_REDIRECTS = 5
OUTAGE_SECONDS = 70
OUTAGE_FAILURES = 30

Params = Mapping[str, str | int]
log = logging.getLogger(__name__)

_HEADERS = {
    "Accept": "application/vnd.github+json",
    "User-Agent": f"cihist/{__version__}",
    "X-GitHub-Api-Version": "2022-11-28",  # Older Enterprise Servers know no later version.
}
_TIMEOUT = httpx.Timeout(15, connect=10)  # GitHub itself gives up after 10 s.


class Client:
    def __init__(
        self,
        server: Server,
        credentials: Credentials,
        budget: RequestBudget,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self.server = server
        self.credentials = credentials
        self.budget = budget
        self.redirects_followed = 0
        self._failure_times: list[float] = []  # These requests have failed since one was last answered.
        try:
            self._http = httpx.Client(
                base_url=server.api_url,
                headers=_HEADERS,
                timeout=_TIMEOUT,
                transport=transport,
                event_hooks={"response": [self._observe]},
            )
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as problem:
            raise CihistError(
                f"cannot set up HTTP ({type(problem).__name__}): check --api-url, HTTPS_PROXY, ALL_PROXY"
                " and SSL_CERT_FILE"
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def now(self) -> int:
        return self.budget.now()

    def get(self, path: str, params: Params | None = None, known: ETag | None = None) -> Reply:
        def send() -> Reply:
            headers = {"If-None-Match": known.value} if known else {}
            return self._send_and_follow(self._http.build_request("GET", path, params=params, headers=headers), known)

        try:
            try:
                return self._retry(send)
            except TokenRefused:
                if not self.credentials.renew():
                    raise
                return self._retry(send)
        except TokenRefused as refusal:
            raise TokenRefused(f"{self.credentials.remedy} ({refusal})") from None

    def _retry(self, send: Callable[[], Reply]) -> Reply:
        """Retries. When that does not help, it tells one bad request from an outage."""
        earlier_failures, self._failure_times = self._failure_times, []
        began = self.budget.working_seconds()
        try:
            return with_retries(send, self.budget, tries=2 if earlier_failures else TRIES)
        except RateLimited:
            raise Paused("stopped by GitHub's rate limit; --wait would wait longer") from None
        except Transient as failure:
            self._failure_times = [*earlier_failures, began]
            if earlier_failures:
                failing_seconds = self.budget.working_seconds() - earlier_failures[0]
                is_down = len(earlier_failures) >= OUTAGE_FAILURES or failing_seconds > OUTAGE_SECONDS
            else:
                is_down = not self._server_answers()
            if is_down:
                raise Outage(f"{self.server.api_url} is down or out of reach: {failure}") from None
            raise RequestFailed(str(failure)) from None

    def _server_answers(self) -> bool:
        def probe() -> None:
            # GitHub charges nothing for this address, and a refusal is an answer too.
            with suppress(CihistError, RateLimited):
                to_reply(*self._send(self._http.build_request("GET", "/rate_limit"), auth=None))

        try:
            with_retries(probe, self.budget, tries=2, seconds=5)
        except Transient:
            return False
        return True

    def _send_and_follow(self, request: httpx.Request, known: ETag | None) -> Reply:
        """Follows redirects itself, so that each is counted and none leaves the server."""
        for redirects in range(MAX_REDIRECTS + 1):
            self.budget.admit()
            # A redirected request is signed already.
            response, body = self._send(request, auth=None if redirects else self.credentials)
            self.budget.read_quota(response.headers)
            if response.status_code == httpx.codes.NOT_MODIFIED and not self.credentials.anonymous:
                self.budget.refund()
            if response.next_request is None:
                return to_reply(response, body, known)
            request = response.next_request
            if _origin(request.url) != _origin(self._http.base_url):
                raise InvalidResponse(f"a redirect to another server, {_origin(request.url)}, was not followed")
            self.redirects_followed += 1
        raise InvalidResponse(f"over {MAX_REDIRECTS} redirects")

    def _send(self, request: httpx.Request, auth: httpx.Auth | None) -> tuple[httpx.Response, bytearray]:
        try:
            with closing(self._http.send(request, stream=True, auth=auth)) as response:
                return response, read_body(response, self.budget.clock)
        except httpx.RequestError as problem:
            raise Transient(without_token(_describe(problem), request)) from None

    def _observe(self, response: httpx.Response) -> None:
        """Sees every response, even those that an App gets on the way to its token."""
        self.budget.read_date(response.headers)
        if log.isEnabledFor(logging.DEBUG):
            request = response.request
            log.debug("%s %s: %d", request.method, without_token(str(request.url), request), response.status_code)


def _origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


def _describe(problem: httpx.RequestError) -> str:
    # The text of this error quotes the request's headers.
    if isinstance(problem, httpx.LocalProtocolError):
        return "the request could not be sent"
    hint = "; name a private authority's certificate in SSL_CERT_FILE" if "CERTIFICATE" in str(problem) else ""
    return f"{str(problem) or type(problem).__name__}{hint}"
