"""An HTTP response becomes a reply, or the error that says what to do about it."""

import json
import re
from dataclasses import dataclass
from typing import Any

import httpx

from ci_history.clock import Clock
from ci_history.github.errors import (
    Conflict,
    Forbidden,
    InvalidResponse,
    NeedsSingleSignOn,
    NotFound,
    ServerRefused,
    TokenRefused,
    Unprocessable,
)
from ci_history.github.retries import RateLimited, Transient
from ci_history.github.server import Server
from ci_history.github.server_time import parse_http_date
from ci_history.github.values import ETag
from ci_history.links import shortened

MAX_BODY_BYTES = 16 << 20  # A full page of runs is 1.4 MB.
MAX_BODY_SECONDS = 25


@dataclass(frozen=True)
class Reply:
    json: Any = None
    etag: ETag | None = None
    has_next: bool = False  # Pages are asked for by number, so no Link is ever followed.
    unchanged: bool = False


def read_body(response: httpx.Response, clock: Clock) -> bytearray:
    deadline = clock.monotonic() + MAX_BODY_SECONDS
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise InvalidResponse(f"the reply is over cihist's limit of {MAX_BODY_BYTES >> 20} MB")
        if clock.monotonic() > deadline:
            raise Transient(f"the reply took over {MAX_BODY_SECONDS} s")
    return body


def to_reply(response: httpx.Response, body: bytes | bytearray, known: ETag | None = None) -> Reply:
    if response.status_code == httpx.codes.NOT_MODIFIED and known:
        return Reply(None, known, known.has_next, unchanged=True)
    if not response.is_success:
        raise _error(response, _message(response, body) or response.reason_phrase)
    try:
        parsed = json.loads(body)
    except ValueError:
        raise Transient("the reply is not JSON") from None
    except RecursionError:
        raise InvalidResponse("the reply is nested too deeply") from None
    etag, has_next = response.headers.get("etag"), "next" in response.links
    return Reply(parsed, ETag(etag, has_next) if etag and etag.isascii() else None, has_next)


def _error(response: httpx.Response, message: str) -> Exception:
    status, headers = response.status_code, response.headers
    said = f"HTTP {status}: {message}"
    if status == 429 or (status == 403 and ("retry-after" in headers or re.search("rate limit|abuse", message, re.I))):
        return RateLimited(seconds_to_wait(headers), said)
    if status in (400, 410) and re.search("version", message, re.I):
        return ServerRefused(f"the server does not take the API version that cihist uses ({said}); upgrade cihist")
    if status == 406 and (api_url := _forgotten_api_url(response.request.url)):
        return ServerRefused(f"that address is not GitHub's API ({said}); use --api-url {api_url}")
    if status == 401:
        return TokenRefused(said)
    if status in (403, 404) and (link := re.search(r"url=(\S+)", headers.get("x-github-sso", ""))):
        return NeedsSingleSignOn(
            f"the token is not authorised for SAML single sign-on ({said}); authorise it at {link[1]}"
        )
    if status in (403, 451):
        permission = headers.get("x-accepted-github-permissions")
        return Forbidden(f"{said} (it needs {permission})" if permission else said, permission)
    if status in (404, 410):
        return NotFound(said)
    if status == 409:
        return Conflict(said)
    if status == 422:
        return Unprocessable(said)
    return Transient(said) if status >= 500 or status == 408 else InvalidResponse(said)


def seconds_to_wait(headers: httpx.Headers) -> float | None:
    retry_after = headers.get("retry-after", "")
    if retry_after.isdecimal():
        return float(retry_after)
    # A gateway may give a date in place of seconds.
    until, now = parse_http_date(retry_after), parse_http_date(headers.get("date", ""))
    if until and now:
        return max(0, until - now)
    # With the hourly quota spent, the budget decides on the next try whether to wait or to stop.
    return 1 if headers.get("x-ratelimit-remaining") == "0" else None


def _forgotten_api_url(asked: httpx.URL) -> str | None:
    """Gives the right URL if an Enterprise Server's web pages were asked in place of its API."""
    origin = origin_of(asked)
    return None if Server(origin).is_cloud or "/api/v3/" in asked.path else f"{origin}/api/v3"


def origin_of(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


def _message(response: httpx.Response, body: bytes | bytearray) -> str:
    try:
        message = str(json.loads(body)["message"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return ""
    return shortened(without_token(message, response.request), 300).encode(errors="replace").decode()


def without_token(text: str, request: httpx.Request) -> str:
    """A proxy may echo the request's headers, and its words are stored and logged."""
    token = request.headers.get("authorization", "").removeprefix("Bearer ")
    return text.replace(token, "***") if token else text
