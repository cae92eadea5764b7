"""Sends GraphQL queries for lists of nodes, and decides when GraphQL is not worth asking."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import httpx
from pydantic import BaseModel

from ci_history.errors import CihistError, Paused
from ci_history.github.budget import Quota, parse_quota
from ci_history.github.client import Client
from ci_history.github.errors import InvalidResponse, Outage, QueriesLimited, QueryFailed, TokenRefused
from ci_history.github.replies import seconds_to_wait, to_reply
from ci_history.github.retries import RateLimited
from ci_history.github.validation import validate
from ci_history.github.values import GraphQLState
from ci_history.times import DAY, HOUR

FAILURES_TO_TURN_OFF = 3
OFF_AFTER_FAILURES_SECONDS = 6 * HOUR
OFF_AFTER_REFUSAL_SECONDS = DAY
SUCCESSES_TO_GROW = 20  # A stray 502 must not keep the batches small for the rest of a long sync.

_TOO_HEAVY = "RESOURCE_LIMITS_EXCEEDED"
_NO_POINTS = ("RATE_LIMIT", "RATE_LIMITED")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NodeQuery:
    """A query that takes `$ids`, and gives `nodes` in the same order."""

    text: str = field(repr=False)
    largest_batch: int
    smallest_batch: int


@dataclass(frozen=True)
class Nodes:
    """A position that is in neither collection was not answered, and can be asked for again."""

    found: dict[int, object] = field(default_factory=dict)
    doubtful: set[int] = field(default_factory=set)  # These are to be fetched by REST.
    is_forbidden: bool = False


class _Error(BaseModel):
    type: str | None = None
    message: str = ""
    path: list[str | int] | None = None

    @property
    def position(self) -> int | None:
        match self.path:
            case ["nodes", int(position), *_]:
                return position
        return None


class _Data(BaseModel):
    nodes: list[object] | None = None


class _Body(BaseModel):
    data: _Data | None = None
    errors: list[_Error] = []


class _NoPoints(Exception):
    pass


class GraphQL:
    def __init__(self, client: Client, state: GraphQLState) -> None:
        self.state = state
        self._client = client
        self._batch_sizes: dict[NodeQuery, int] = {}
        self._successes = 0
        self._was_refused = False
        # Each installation of an App has its own points, and the stored ones may be another's.
        self._points: dict[int | None, Quota | None] = {} if client.credentials.is_app else {None: state.points}
        self._installation_of_repo: dict[str, int | None] = {}

    def state_for(self, repo: str) -> GraphQLState | None:
        """Gives None without a token, which GraphQL needs."""
        points = self._points.get(self._installation_of_repo.get(repo))
        return None if self._client.credentials.anonymous else replace(self.state, points=points)

    def batch_size(self, query: NodeQuery) -> int:
        return self._batch_sizes.get(query, query.largest_batch)

    def nodes(self, repo: str, query: NodeQuery, ids: Sequence[str]) -> Nodes:
        """Where it answers nothing, it has made the batch smaller or turned itself off, so a caller's loop ends."""
        try:
            body = self._ask(repo, query, ids)
        except QueryFailed as failure:
            log.info("a GraphQL query for %d nodes failed: %s", len(ids), failure)
            return Nodes(doubtful=self._shrink(query, set(range(len(ids)))))
        except _NoPoints:
            points, now = self.state.points, self._client.now()
            self._turn_off(points.reset_at - now if points and points.reset_at > now else HOUR, "its quota is used up")
        except QueriesLimited as limit:
            self._turn_off(int(min(limit.wait_seconds, DAY)) + HOUR, str(limit))
        except (Paused, Outage):
            raise
        except CihistError as refusal:
            # GitHub now and then refuses a good token, so the first 401 is let pass.
            if self._was_refused or not isinstance(refusal, TokenRefused):
                self._turn_off(OFF_AFTER_REFUSAL_SECONDS, str(refusal))
            self._was_refused = True
        else:
            self._was_refused = False
            return self._sort_out(query, body, len(ids))
        return Nodes()

    def _ask(self, repo: str, query: NodeQuery, ids: Sequence[str]) -> _Body:
        request = self._client.query_request(repo, query.text, {"ids": list(ids)})

        def read(response: httpx.Response, content: bytearray) -> _Body:
            installation = self._installation_of_repo[repo] = self._client.credentials.installation_for(request)
            is_its_own = response.headers.get("x-ratelimit-resource") == "graphql"
            if is_its_own and (points := parse_quota(response.headers, self._client.now())):
                self.state.points = self._points[installation] = points
            return _read_body(response, content)

        return self._client.send_query(request, read)

    def _sort_out(self, query: NodeQuery, body: _Body, asked: int) -> Nodes:
        if any(error.type == "FORBIDDEN" for error in body.errors):
            return Nodes(is_forbidden=True)
        nodes, everything = body.data.nodes if body.data else None, set(range(asked))
        if body.data is None and body.errors and not any(map(_is_too_heavy, body.errors)):
            self._turn_off(OFF_AFTER_REFUSAL_SECONDS, "the server refused the query")
            return Nodes()
        if nodes is None or len(nodes) != asked or any(error.position not in everything for error in body.errors):
            return Nodes(doubtful=self._shrink(query, everything))
        with_errors = {error.position for error in body.errors}
        too_heavy = everything & {error.position for error in body.errors if _is_too_heavy(error)}
        found = {position: node for position, node in enumerate(nodes) if node and position not in with_errors}
        doubtful = everything - found.keys() - too_heavy
        if too_heavy:
            return Nodes(found, doubtful | (too_heavy & self._shrink(query, everything)))
        if found:
            self._grow(query)
        else:
            self._count_failure()  # Checks that are hidden from the token may all be "not found".
        return Nodes(found, doubtful)

    def _shrink(self, query: NodeQuery, batch: set[int]) -> set[int]:
        """Returns the batch if it can be made no smaller, and else nothing."""
        self._successes = 0
        if len(batch) <= query.smallest_batch:
            self._count_failure()
            return batch
        self._batch_sizes[query] = max(query.smallest_batch, len(batch) // 2)
        # The next sync starts with a full batch again, so a small budget could go on halving for ever.
        if not self._client.budget.requests_left():
            self._count_failure()
        return set()

    def _count_failure(self) -> None:
        self.state.failures += 1
        if self.state.failures >= FAILURES_TO_TURN_OFF:
            self._turn_off(OFF_AFTER_FAILURES_SECONDS, "it keeps failing")

    def _grow(self, query: NodeQuery) -> None:
        self.state.failures = 0
        self._successes += 1
        if self._successes >= SUCCESSES_TO_GROW:
            self._successes = 0
            self._batch_sizes[query] = min(query.largest_batch, 2 * self.batch_size(query))

    def _turn_off(self, seconds: int, reason: str) -> None:
        log.info("going on without GraphQL: %s", reason)
        self.state.off_until = self._client.now() + seconds


def _read_body(response: httpx.Response, content: bytearray) -> _Body:
    """GraphQL tells of most errors with HTTP 200."""
    is_spent = response.headers.get("x-ratelimit-remaining") == "0"
    if is_spent and response.status_code in (403, 429):
        raise _NoPoints
    json = to_reply(response, content).json
    try:
        body = validate(_Body, json)
    except InvalidResponse:
        # The reply is not quoted, since a proxy may have echoed the token in it.
        raise QueryFailed("the reply is not GraphQL's") from None
    messages = " ".join(error.message for error in body.errors).lower()
    if "secondary rate limit" in messages or (body.errors and "retry-after" in response.headers):
        raise RateLimited(seconds_to_wait(response.headers), "a secondary rate limit")
    if any(error.type in _NO_POINTS for error in body.errors):
        raise _NoPoints
    return body


def _is_too_heavy(error: _Error) -> bool:
    return error.type == _TOO_HEAVY or error.message.startswith("Something went wrong")
