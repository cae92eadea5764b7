"""Whether another request may be made: the user's budget, GitHub's quota, and its pace."""

from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from ci_history.clock import Clock
from ci_history.errors import Paused
from ci_history.times import DAY, MINUTE, iso

# GitHub allows 900 and does not say how many are left, so some go to the token's other users:
# https://docs.github.com/rest/using-the-rest-api/rate-limits-for-the-rest-api
REQUESTS_A_MINUTE = 800
DEFAULT_RESERVE = 0.1


@dataclass(frozen=True)
class Limits:
    max_requests: int | None = None
    max_seconds: float | None = None
    reserve: float = DEFAULT_RESERVE  # This share of the quota is left to the token's other users.
    wait: bool = False


@dataclass(frozen=True)
class Quota:
    limit: int
    remaining: int
    reset_at: int


class RequestBudget:
    def __init__(self, limits: Limits, clock: Clock, *, paced: bool) -> None:
        self.limits = limits
        self.clock = clock
        self.reserve = limits.reserve
        self.charged = 0
        self.quota: Quota | None = None
        self._began = clock.monotonic()
        self._waited_seconds = 0.0
        self._date_offset: float | None = None
        self._recent: deque[float] = deque(maxlen=REQUESTS_A_MINUTE if paced else 0)

    def now(self) -> int:
        """By GitHub's clock, once it has answered."""
        if self._date_offset is None:
            return int(self.clock.now())
        return int(self.clock.monotonic() + self._date_offset)

    def working_seconds(self) -> float:
        """The time so far, less that spent waiting for the quota."""
        return self.clock.monotonic() - self._began - self._waited_seconds

    def seconds_left(self) -> float:
        if self.limits.max_seconds is None:
            return float("inf")
        return self.limits.max_seconds - (self.clock.monotonic() - self._began)

    def admit(self) -> None:
        """Returns when a request may go, and counts it as charged."""
        if self.limits.max_requests is not None and self.charged >= self.limits.max_requests:
            raise Paused(f"stopped after {self.charged} requests")
        if self.seconds_left() <= 0:
            raise Paused(f"stopped after {self.limits.max_seconds:.0f} s")
        quota = self.quota
        if quota and quota.remaining <= quota.limit * self.reserve and quota.reset_at > self.now():
            if not self.limits.wait:
                raise Paused(
                    f"stopped with {quota.remaining} of GitHub's {quota.limit} requests left"
                    f" until {iso(quota.reset_at)}; --wait would sleep until then"
                )
            self._wait(quota.reset_at - self.now() + 1)
        if len(self._recent) == REQUESTS_A_MINUTE:
            self._wait(max(0, self._recent[0] + MINUTE - self.clock.monotonic()))
        self._recent.append(self.clock.monotonic())
        self.charged += 1

    def _wait(self, seconds: float) -> None:
        self.clock.sleep(seconds)
        self._waited_seconds += seconds

    def refund(self) -> None:
        self.charged -= 1

    def read_date(self, headers: Mapping[str, str]) -> None:
        with suppress(KeyError, ValueError):
            self._date_offset = parsedate_to_datetime(headers["date"]).timestamp() - self.clock.monotonic()

    def read_quota(self, headers: Mapping[str, str]) -> None:
        with suppress(KeyError, ValueError):  # Gateways and Enterprise Server send no quota.
            self.quota = Quota(
                limit=int(headers["x-ratelimit-limit"]),
                remaining=int(headers["x-ratelimit-remaining"]),
                reset_at=min(int(headers["x-ratelimit-reset"]), self.now() + DAY),
            )
