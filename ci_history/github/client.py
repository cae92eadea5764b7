"""Makes requests, one at a time, to one server."""

import logging
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from typing import Self, TypeVar

import httpx

from ci_history import __version__
from ci_history.errors import CihistError, Paused
from ci_history.github.budget import RequestBudget
from ci_history.github.credentials import ABOUT_REPO, Credentials
from ci_history.github.errors import (
    Forbidden,
    InstallationQuotaSpent,
    InvalidResponse,
    NotFound,
    Outage,
    QueriesLimited,
    QueryFailed,
    RequestFailed,
    ServerRefused,
    TokenRefused,
)
from ci_history.github.network_problems import describe_request_problem, describe_setup_problem
from ci_history.github.outage import FailureStreak
from ci_history.github.replies import Reply, origin_of, read_body, to_reply, without_token
from ci_history.github.retries import LONGEST_RATE_LIMIT_WAIT_SECONDS, RateLimited, Transient, with_retries
from ci_history.github.server import Server
from ci_history.github.values import ETag
from ci_history.times import MINUTE

MAX_REDIRECTS = 5
STRAY_401_PAUSE_SECONDS = 1
SECOND_OPINIONS = 2  # The first may be the wrong one, when this machine's clock is wrong too.

T = TypeVar("T")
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
        self._failures = FailureStreak()
        try:
            self._http = httpx.Client(
                base_url=server.api_url,
                headers=_HEADERS,
                timeout=_TIMEOUT,
                transport=transport,
                event_hooks={"response": [self._observe]},
            )
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as problem:
            raise CihistError(describe_setup_problem(problem, server.api_url)) from None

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

        def ask() -> Reply:
            return self._outwait_new_token(lambda: self._retry(send, path))

        try:
            return self._despite_stray_401(ask)
        except (Forbidden, NotFound):
            if not self.credentials.doubt_installation():
                raise
        return self._despite_stray_401(ask)

    def query_request(self, repo: str, query: str, variables: Mapping[str, object]) -> httpx.Request:
        body = {"query": query, "variables": variables}
        return self._http.build_request("POST", self.server.graphql_url, json=body, extensions={ABOUT_REPO: repo})

    def send_query(self, request: httpx.Request, read: Callable[[httpx.Response, bytearray], T]) -> T:
        """Sits out a secondary rate limit, but repeats no failure: a query that timed out would do so again."""

        def send() -> T:
            self.budget.admit_query()
            return read(*self._send(request, self.credentials))

        try:
            return self._outwait_new_token(lambda: with_retries(send, self.budget, tries=1))
        except RateLimited as limit:
            # Some secondary limits are shared, so REST keeps to the wait too.
            seconds = MINUTE if limit.wait_seconds is None else limit.wait_seconds
            if seconds <= min(LONGEST_RATE_LIMIT_WAIT_SECONDS, self.budget.seconds_left()):
                self.budget.clock.sleep(seconds)
            else:
                self.budget.hold_off(seconds)
            raise QueriesLimited(str(limit), seconds) from None
        except Transient as failure:
            if not self.server_answers():
                raise self._outage(failure) from None
            raise QueryFailed(str(failure)) from None

    def _pause_for(self, limit: RateLimited) -> Paused:
        if limit.wait_seconds:
            self.budget.hold_off(limit.wait_seconds)
        hint = "; add --wait to sit it out" if self.budget.limits.could_wait else ""
        return Paused(f"stopped by GitHub's rate limit ({limit}){hint}")

    def _outage(self, failure: Transient) -> Outage:
        return Outage(f"{self.server.api_url} is down or out of reach: {failure}")

    def _despite_stray_401(self, ask: Callable[[], Reply]) -> Reply:
        """GitHub now and then refuses a good token. But it locks out those who keep sending a bad one."""
        refusals = 0
        while True:
            try:
                return ask()
            except ServerRefused:
                raise
            except TokenRefused as refusal:
                refusals += 1
                if refusals == 1 and not self.credentials.anonymous:
                    self.budget.clock.sleep(STRAY_401_PAUSE_SECONDS)
                elif refusals > 2 or not self.credentials.renew():
                    raise TokenRefused(f"{self.credentials.remedy} ({refusal})") from None

    def _outwait_new_token(self, ask: Callable[[], T]) -> T:
        """An App's token may be refused in its first seconds, and a newer one would only start those again."""
        clock = self.budget.clock
        began = clock.monotonic()
        try:
            return ask()
        except (TokenRefused, Forbidden, NotFound):
            if began >= self.credentials.settles_at:
                raise
        clock.sleep(max(0, self.credentials.settles_at - clock.monotonic()))
        return ask()

    def _retry(self, send: Callable[[], Reply], path: str) -> Reply:
        """Retries. When that does not help, it tells one bad request from an outage."""
        began = self.budget.working_seconds()
        try:
            reply = _try_briefly(send, self.budget) if self._failures.has_begun else with_retries(send, self.budget)
        except RateLimited as limit:
            raise self._pause_for(limit) from None
        except Transient as failure:
            self._failures.add(path, began)
            if self._failures.is_an_outage(self.budget.working_seconds()) or not self.server_answers():
                raise self._outage(failure) from None
            raise RequestFailed(str(failure)) from None
        except (Paused, InstallationQuotaSpent):
            raise  # These say nothing about GitHub's health.
        except CihistError:
            self._failures.end()
            raise
        self._failures.end()
        return reply

    def server_answers(self) -> bool:
        try:
            _try_briefly(self._probe, self.budget)
        except Transient:
            return False
        return True

    def _probe(self) -> None:
        """GitHub charges nothing for this address. A refusal is an answer too, and carries a Date."""
        # An App's token takes requests to get, so an App asks without one.
        auth = None if self.credentials.is_app else self.credentials
        with suppress(CihistError, RateLimited):
            to_reply(*self._send(self._http.build_request("GET", "/rate_limit"), auth))

    def _confirm_date(self, response: httpx.Response) -> None:
        """Settles a doubted Date before the reply is used. After other replies, the next try brings its own Date."""
        is_usable = response.status_code < 400 or response.status_code in (404, 410) or _is_out_of_quota(response)
        if not is_usable or "retry-after" in response.headers:
            return
        for _ in range(SECOND_OPINIONS):
            if self.budget.time.needs_second_opinion:
                with suppress(Transient):
                    self._probe()

    def _send_and_follow(self, request: httpx.Request, known: ETag | None) -> Reply:
        """Follows redirects itself, so that each is counted and none leaves the server."""
        first_request = request
        for redirects in range(MAX_REDIRECTS + 1):
            self.budget.admit(self.credentials.installation_for(first_request))
            # A redirected request is signed already.
            response, body = self._send(request, auth=None if redirects else self.credentials)
            self._confirm_date(response)
            self._account_for(response, self.credentials.installation_for(first_request))
            if response.next_request is None:
                return to_reply(response, body, known)
            request = response.next_request
            if origin_of(request.url) != origin_of(self._http.base_url):
                raise InvalidResponse(f"a redirect to another server, {origin_of(request.url)}, was not followed")
            self.redirects_followed += 1
        raise InvalidResponse(f"the server sent over {MAX_REDIRECTS} redirects")

    def _account_for(self, response: httpx.Response, installation: int | None) -> None:
        self.budget.read_quota(response.headers, installation)
        if response.status_code == httpx.codes.NOT_MODIFIED and not self.credentials.anonymous:
            self.budget.refund()
        # This comes before any Retry-After is read, which would hold up the other installations too.
        if installation is not None and _is_out_of_quota(response) and not self.budget.limits.wait:
            self.budget.obey_quota(installation)

    def _send(self, request: httpx.Request, auth: httpx.Auth | None) -> tuple[httpx.Response, bytearray]:
        try:
            with closing(self._http.send(request, stream=True, auth=auth)) as response:
                return response, read_body(response, self.budget.clock)
        except httpx.RequestError as problem:
            raise Transient(without_token(describe_request_problem(problem, request.url), request)) from None

    def _observe(self, response: httpx.Response) -> None:
        """Sees every response, even those that an App gets on the way to its token."""
        self.budget.time.read_date(response.headers)
        if log.isEnabledFor(logging.DEBUG):
            request = response.request
            log.debug("%s %s: %d", request.method, without_token(str(request.url), request), response.status_code)


def _try_briefly(call: Callable[[], T], budget: RequestBudget) -> T:
    """Only a quick failure gets a second try, so that requests that hang do not add up."""
    return with_retries(call, budget, tries=2, seconds=5)


def _is_out_of_quota(response: httpx.Response) -> bool:
    return response.status_code in (403, 429) and response.headers.get("x-ratelimit-remaining") == "0"
