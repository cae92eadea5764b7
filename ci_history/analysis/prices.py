"""What runner minutes cost."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from ci_history.queries.billing import Usage

LIST_PRICES_DATE = "2026-01-01"

# These are USD a minute: https://docs.github.com/en/billing/reference/actions-runner-pricing
# The other larger runners have labels that their owners chose, so a job does not show their price.
_LIST_PRICES = {
    r"ubuntu-slim": 0.002,
    r"ubuntu-(latest|\d\d\.\d\d)": 0.006,
    r"ubuntu-\d\d\.\d\d-arm": 0.005,
    r"windows-(latest|20\d\d(-vs20\d\d)?|11(-vs20\d\d)?-arm)": 0.010,
    r"macos-(latest|\d\d(-intel)?)|xcode-\d\d": 0.062,
    r"macos-(latest|\d\d)-large": 0.077,
    r"(macos-(latest|\d\d)|xcode-\d\d)-xlarge": 0.102,
}


@dataclass(frozen=True)
class Cost:
    """The minutes and the price of some jobs. Each job is rounded up to a whole minute, as GitHub bills it."""

    usd: float = 0.0  # This is the price of the next two.
    list_price_minutes: int = 0
    own_price_minutes: int = 0
    unpriced_minutes: int = 0
    seconds: int = 0  # The jobs ran for this long.

    @property
    def minutes(self) -> int:
        return self.list_price_minutes + self.own_price_minutes + self.unpriced_minutes


@dataclass(frozen=True)
class Prices:
    own: Mapping[str, float] = field(default_factory=dict)  # These are USD a minute by label, and win over the list.

    def cost(self, usage: Usage) -> Cost:
        usd, at_list_price, at_own_price, unpriced = 0.0, 0, 0, 0
        for runner, minutes in usage.billed_minutes.items():
            if (price := self._own_price(runner)) is not None:
                at_own_price += minutes
            elif (price := _list_price(runner)) is not None:
                at_list_price += minutes
            else:
                unpriced += minutes
            usd += minutes * (price or 0)
        return Cost(usd, at_list_price, at_own_price, unpriced, usage.seconds)

    def _own_price(self, runner: str | None) -> float | None:
        """Where several prices fit, the one that names the most labels wins, and then the highest."""
        if not runner:
            return None
        labels = _labels(runner)
        fitting = [
            (len(_labels(key)), price)
            for key, price in self.own.items()
            if all(_is_among(wanted, labels) for wanted in _labels(key))
        ]
        return max(fitting)[1] if fitting else None


def _list_price(runner: str | None) -> float | None:
    for pattern, price in _LIST_PRICES.items():
        if runner and re.fullmatch(pattern, runner, re.IGNORECASE):
            return price
    return None


def _labels(runner: str) -> list[str]:
    return [label.strip() for label in runner.lower().split(",")]


def _is_among(wanted: str, labels: list[str]) -> bool:
    """A * stands for any text, since some vendors put the run's id in a label."""
    return wanted in labels or ("*" in wanted and any(fnmatchcase(label, wanted) for label in labels))
