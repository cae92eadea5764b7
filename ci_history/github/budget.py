"""Whether another request may be made: the user's budget, GitHub's quota, and its pace."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from ci_history.clock import Clock
from ci_history.errors import Paused
from ci_history.github.errors import InstallationQuotaSpent
from ci_history.github.server_time import ServerTime
from ci_history.times import DAY, HOUR, MINUTE
from ci_history.words import count, date

# GitHub allows 900 and does not say how many are left, so some go to the token's other users:
# https://docs.github.com/rest/using-the-rest-api/rate-limits-for-the-rest-api
REQUESTS_A_MINUTE = 800
DEFAULT_RESERVE = 0.1
LONGEST_WAIT_SECONDS = HOUR  # Even --wait does not sleep through a longer Retry-After.


@dataclass(frozen=True)
class Limits:
    max_requests: int | None = None
    max_seconds: float | None = None
    reserve: float = DEFAULT_RESERVE  # This share of the quota is left to the token's other users.
    wait: bool = False
    offers_wait: bool = False  # The command has a --wait that a message may suggest.

    @property
    def could_wait(self) -> bool:
        return self.offers_wait and not self.wait


@dataclass(frozen=True)
class Quota:
    limit: int
    remaining: int
    reset_at: int

    def is_down_to(self, reserve: float, now: int) -> bool:
        return self.remaining <= self.limit * reserve and now < self.reset_at


class RequestBudget:
    def __init__(self, limits: Limits, clock: Clock, *, paced: bool) -> None:
        self.limits = limits
        self.clock = clock
        self.reserve = limits.reserve
        self.charged = 0
        self.quota: Quota | None = None  # This is the one seen last.
        self.time = ServerTime(clock)
        # The end of a Retry-After is by this machine's clock, because the next sync must know it without asking.
        self.wait_until: int | None = None
        self._quota_of_installation: dict[int | None, Quota] = {}  # A plain token's is under None.
        self._began = clock.monotonic()
        self._waited_seconds = 0.0
        self._recent: deque[float] = deque(maxlen=REQUESTS_A_MINUTE if paced else 0)

    def now(self) -> int:
        """By GitHub's clock, once it has answered."""
        return self.time.now()

    def working_seconds(self) -> float:
        """The time so far, less that spent waiting for the quota."""
        return self.clock.monotonic() - self._began - self._waited_seconds

    def seconds_left(self) -> float:
        if self.limits.max_seconds is None:
            return float("inf")
        return self.limits.max_seconds - (self.clock.monotonic() - self._began)

    def requests_left(self) -> float:
        by_budget = math.inf if self.limits.max_requests is None else self.limits.max_requests - self.charged
        by_quota = self.quota.remaining - self.quota.limit * self.reserve if self.quota else math.inf
        return max(0, min(by_budget, by_quota))

    def admit(self, installation: int | None = None) -> None:
        """Returns when a request may go, and counts it as charged."""
        self._obey_limits()
        self.obey_quota(installation)
        self._count_request()

    def admit_query(self) -> None:
        """A GraphQL query counts as a request, but is paid for from a quota of its own."""
        self._obey_limits()
        self._count_request()

    def _obey_limits(self) -> None:
        if self.limits.max_requests is not None and self.charged >= self.limits.max_requests:
            raise Paused(f"stopped after {count(self.charged, 'request')}")
        if self.seconds_left() <= 0:
            raise Paused(f"stopped after {self.limits.max_seconds:.0f} s")
        self._obey_retry_after()

    def _count_request(self) -> None:
        if len(self._recent) == REQUESTS_A_MINUTE:
            self._wait(max(0, self._recent[0] + MINUTE - self.clock.monotonic()))
        self._recent.append(self.clock.monotonic())
        self.charged += 1

    def obey_quota(self, installation: int | None) -> None:
        """Returns when there is quota to spend. Each installation of an App has its own."""
        quota = self._quota_of_installation.get(installation)
        if quota is None or not quota.is_down_to(self.reserve, self.now()):
            return
        if not self.limits.wait:
            stop = Paused if installation is None else InstallationQuotaSpent
            hint = "; add --wait to sleep until then" if self.limits.could_wait else ""
            raise stop(
                f"stopped with {quota.remaining:,} of GitHub's {quota.limit:,} requests left."
                f" The quota is renewed {_moment(quota.reset_at)}{hint}"
            )
        self._wait(quota.reset_at - self.now() + 1)

    def hold_off(self, seconds: float) -> None:
        """Notes a Retry-After that this sync will not sit out."""
        self.wait_until = math.ceil(self.clock.now() + min(seconds, DAY))

    def _obey_retry_after(self) -> None:
        if self.wait_until is None:
            return
        seconds = self.wait_until - self.clock.now()
        # No wait is longer than a day, so one that seems so was noted by a clock that has since been set back.
        if 0 < seconds <= DAY + 1:
            if not self.limits.wait or seconds > LONGEST_WAIT_SECONDS:
                raise Paused(f"GitHub asked for no requests until {_moment(self.wait_until)}")
            self._wait(seconds)
        self.wait_until = None

    def _wait(self, seconds: float) -> None:
        if seconds >= self.seconds_left():
            raise Paused(f"stopped, since waiting for GitHub would take it past its {self.limits.max_seconds:.0f} s")
        self.clock.sleep(seconds)
        self._waited_seconds += seconds

    def refund(self) -> None:
        self.charged -= 1

    def read_quota(self, headers: Mapping[str, str], installation: int | None = None) -> None:
        if quota := parse_quota(headers, self.now()):
            self.quota = self._quota_of_installation[installation] = quota


def _moment(seconds: int) -> str:
    """Writes a time rounded up, so that trying again at that minute works."""
    return f"{date(seconds + MINUTE - 1, with_time=True)} UTC"


def parse_quota(headers: Mapping[str, str], now: int) -> Quota | None:
    try:
        return Quota(
            limit=int(headers["x-ratelimit-limit"]),
            remaining=int(headers["x-ratelimit-remaining"]),
            reset_at=min(int(headers["x-ratelimit-reset"]), now + DAY),
        )
    except (KeyError, ValueError):  # Gateways and Enterprise Server send no quota.
        return None
