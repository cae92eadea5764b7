"""The one retry policy. tenacity is private to this module."""

import logging
import random
from collections.abc import Callable
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from ci_history.github.budget import LONGEST_WAIT_SECONDS, RequestBudget
from ci_history.times import MINUTE

T = TypeVar("T")
log = logging.getLogger(__name__)

TRIES = 5
FAILING_SECONDS = 40  # No new try starts after this long. Waiting out a rate limit does not count.
RATE_LIMIT_TRIES = 6
LONGEST_RATE_LIMIT_WAIT_SECONDS = 2 * MINUTE


class Transient(Exception):
    """A 5xx, a timeout, a broken connection, or a body that is cut off or not JSON."""


class RateLimited(Exception):
    def __init__(self, wait_seconds: float | None, said: str) -> None:
        super().__init__(said)
        self.wait_seconds = wait_seconds


def with_retries(
    call: Callable[[], T], budget: RequestBudget, *, tries: int = TRIES, seconds: float = FAILING_SECONDS
) -> T:
    """Raises the last Transient or RateLimited once the tries or the time are used up."""
    policy = _Policy(budget, tries, seconds)
    return Retrying(
        retry=retry_if_exception_type((Transient, RateLimited)),
        wait=policy.wait,
        stop=policy.stop,
        sleep=budget.clock.sleep,
        before_sleep=_log_retry,
        reraise=True,
    )(call)


def _log_retry(state: RetryCallState) -> None:
    problem = state.outcome and state.outcome.exception()
    log.info("%s; trying again in %.1f s", problem, state.upcoming_sleep)


class _Policy:
    def __init__(self, budget: RequestBudget, tries: int, seconds: float) -> None:
        self._budget = budget
        self._tries = tries
        self._seconds = seconds
        self._failures = 0
        self._rate_limits = 0
        self._failing_since = budget.working_seconds()

    def wait(self, state: RetryCallState) -> float:
        problem = state.outcome and state.outcome.exception()
        if isinstance(problem, RateLimited):
            self._rate_limits += 1
            # Without Retry-After, GitHub asks for a minute or more, and longer each time.
            backoff = MINUTE << (self._rate_limits - 1)
            return backoff if problem.wait_seconds is None else problem.wait_seconds
        self._failures += 1
        return (1 << self._failures) * random.uniform(0.15, 0.3)

    def stop(self, state: RetryCallState) -> bool:
        resume_at = self._budget.working_seconds() + state.upcoming_sleep
        if state.upcoming_sleep > self._budget.seconds_left():
            return True
        if isinstance(state.outcome and state.outcome.exception(), RateLimited):
            self._failing_since = resume_at
            longest = LONGEST_WAIT_SECONDS if self._budget.limits.wait else LONGEST_RATE_LIMIT_WAIT_SECONDS
            return self._rate_limits >= RATE_LIMIT_TRIES or state.upcoming_sleep > longest
        return self._failures >= self._tries or resume_at - self._failing_since > self._seconds
