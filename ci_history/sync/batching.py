"""Whether GraphQL can be used for a repository. This loads no HTTP library, so `status` can ask it too."""

from ci_history.github.values import GraphQLState
from ci_history.store.repositories import Repository
from ci_history.times import DAY, HOUR


def can_batch(state: GraphQLState | None, repo: Repository, now: int, reserve: float) -> bool:
    if state is None or repo.checks_forbidden or is_off(state.off_until, now) or is_off(repo.graphql_off_until, now):
        return False
    return not (state.points and state.points.is_down_to(reserve, now))


def is_off(until: int | None, now: int) -> bool:
    # It is never off for longer than a day, so a later time was stored by a wrong clock.
    return until is not None and now < until <= now + DAY + HOUR
