"""Where a query goes, and who pays for it."""

import httpx
import pytest
import respx

from ci_history.github.endpoints.checks import JOBS
from ci_history.github.graphql import GraphQL
from ci_history.github.server import Server
from ci_history.github.values import GraphQLState
from tests.github.test_installations import GitHub, client, quota
from tests.site import refusal

NODES = [{"databaseId": 1}, {"databaseId": 2}]


@pytest.mark.parametrize(
    ("api_url", "expected"),
    [
        ("https://api.github.com", "https://api.github.com/graphql"),
        ("https://api.acme.ghe.com", "https://api.acme.ghe.com/graphql"),
        ("https://ghe.example/api/v3", "https://ghe.example/api/graphql"),
    ],
)
def test_the_address(api_url, expected):
    assert Server(api_url).graphql_url == expected


def answer(remaining=100):
    headers = quota(remaining) | {"x-ratelimit-resource": "graphql"}
    return httpx.Response(200, json={"data": {"nodes": NODES}}, headers=headers)


@pytest.fixture
def queries(time, quick_start):
    with respx.mock() as router:
        route = router.post(path="/graphql")
        router.route().mock(side_effect=GitHub())
        yield route


def test_each_installation_signs_its_own_queries_and_has_its_own_points(queries):
    queries.side_effect = [answer(remaining=5), answer()]
    graphql = GraphQL(client(), GraphQLState())
    for repo in ("old/stays", "new/app"):
        graphql.nodes(repo, JOBS, ["a", "b"])
    assert [call.request.headers["authorization"] for call in queries.calls] == ["Bearer token-1", "Bearer token-2"]
    assert [graphql.state_for(repo).points.is_down_to(0.1, 0) for repo in ("old/stays", "new/app")] == [True, False]


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_new_token_that_is_refused_at_first_does_not_turn_graphql_off(queries, time, status):
    queries.side_effect = lambda request: refusal(status) if time.elapsed < 5 else answer()
    found = GraphQL(client(), GraphQLState()).nodes("new/app", JOBS, ["a", "b"]).found
    assert list(found.values()) == NODES
