"""Makes requests, one at a time, to one server."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from typing import Any, Self

import httpx

from ci_history import __version__
from ci_history.errors import CihistError, Paused
from ci_history.github.budget import RequestBudget
from ci_history.github.credentials import Credentials
from ci_history.github.errors import InvalidResponse, Outage, RequestFailed, TokenRefused
from ci_history.github.replies import Reply, read_body, to_reply
from ci_history.github.retries import TRIES, RateLimited, Transient, with_retries
from ci_history.github.server import Server
from ci_history.github.values import ETag

PAGE_SIZE = 100
MAX_REDIRECTS = 5
OUTAGE_SECONDS = 70
OUTAGE_FAILURES = 30

Params = Mapping[str, str | int]

_HEADERS = {
    "Accept": "application/vnd.github+json",
    "User-Agent": f"cihist/{__version__}",
    "X-GitHub-Api-Version": "2022-11-28",  # older Enterprise Servers know no later one
}
_TIMEOUT = httpx.Timeout(15, connect=10)  # GitHub itself gives up after 10 s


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
        self._failed_at: list[float] = []  # the requests that have failed since one was answered
        try:
            self._http = httpx.Client(base_url=server.api_url, headers=_HEADERS, timeout=_TIMEOUT, transport=transport)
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
            self.budget.admit()
            token = self.credentials.token_for(path, self.now(), self._ask_as_app)
            request = self._http.build_request("GET", path, params=params, headers=_headers(token, known))
            return self._send(request, token, known, charged=True)

        try:
            try:
                return self._retry(send)
            except TokenRefused:
                if not self.credentials.renew():
                    raise
                return self._retry(send)
        except TokenRefused as refusal:
            raise TokenRefused(f"{self.credentials.remedy} ({refusal})") from None

    def _ask_as_app(self, method: str, path: str, bearer: str) -> Any:
        return self._send(self._http.build_request(method, path, headers=_headers(bearer)), bearer).json

    def _retry(self, send: Callable[[], Reply]) -> Reply:
        """Retries; and when that does not help, tells one bad request from an outage."""
        failed_at, self._failed_at = self._failed_at, []
        began = self.budget.working_seconds()
        try:
            return with_retries(send, self.budget, tries=2 if failed_at else TRIES)
        except RateLimited:
            raise Paused("stopped by GitHub's rate limit; --wait would wait longer") from None
        except Transient as failure:
            self._failed_at = [*failed_at, began]
            if failed_at:
                failing_seconds = self.budget.working_seconds() - failed_at[0]
                down = len(failed_at) >= OUTAGE_FAILURES or failing_seconds > OUTAGE_SECONDS
            else:
                down = not self._server_answers()
            if down:
                raise Outage(f"{self.server.api_url} is down or out of reach: {failure}") from None
            raise RequestFailed(str(failure)) from None

    def _server_answers(self) -> bool:
        def probe() -> None:
            with suppress(CihistError, RateLimited):  # a refusal is an answer too
                self._send(self._http.build_request("GET", "/rate_limit"), None)  # GitHub charges nothing

        try:
            with_retries(probe, self.budget, tries=2, seconds=5)
        except Transient:
            return False
        return True

    def _send(
        self,
        request: httpx.Request,
        token: str | None,
        known: ETag | None = None,
        *,
        charged: bool = False,
    ) -> Reply:
        """Follows redirects itself, so that each is counted and none leaves the server."""
        hops: list[httpx.Response] = []
        while True:
            try:
                with closing(self._http.send(request, stream=True)) as response:
                    self.budget.read_date(response.headers)
                    body = read_body(response, self.budget.clock)
            except httpx.RequestError as problem:
                raise Transient(_describe(problem)) from None
            if charged:
                self.budget.read_quota(response.headers)
                if token and response.status_code == httpx.codes.NOT_MODIFIED:
                    self.budget.refund()
            if response.next_request is None:
                response.history = hops
                return to_reply(response, body, token, known)
            hops.append(response)
            request = response.next_request
            if _origin(request.url) != _origin(self._http.base_url):
                raise InvalidResponse(f"a redirect to another server, {_origin(request.url)}, was not followed")
            if len(hops) > MAX_REDIRECTS:
                raise InvalidResponse(f"over {MAX_REDIRECTS} redirects")
            if charged:
                self.budget.admit()


def page_numbers(limit: int, what: str, first: int = 1) -> Iterator[int]:
    """Counts pages for a loop that ends on the last one, and refuses a list that has no end."""
    yield from range(first, limit + 1)
    raise InvalidResponse(f"the list of {what} is over cihist's limit of {limit} pages")


def _headers(token: str | None, known: ETag | None = None) -> dict[str, str]:
    headers = {"Authorization": token and f"Bearer {token}", "If-None-Match": known.etag if known else None}
    return {name: value for name, value in headers.items() if value}


def _origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


def _describe(problem: httpx.RequestError) -> str:
    if isinstance(problem, httpx.LocalProtocolError):  # its text quotes the request's headers
        return "the request could not be sent"
    hint = "; name a private authority's certificate in SSL_CERT_FILE" if "CERTIFICATE" in str(problem) else ""
    return f"{str(problem) or type(problem).__name__}{hint}"
