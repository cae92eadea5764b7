"""GitHub's time, read from Date headers. One header alone cannot move it far."""

from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from ci_history.clock import Clock
from ci_history.times import MINUTE

TOLERANCE_SECONDS = 2 * MINUTE


class ServerTime:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        # Both are GitHub's time less the monotonic clock, which nobody can set.
        self._offset: float | None = None
        self._doubted_offset: float | None = None

    def now(self) -> int:
        """By this machine's clock, until a Date has been believed."""
        if self._offset is None:
            return int(self.clock.now())
        return int(self.clock.monotonic() + self._offset)

    @property
    def needs_second_opinion(self) -> bool:
        return self._doubted_offset is not None

    def read_date(self, headers: Mapping[str, str]) -> None:
        """A Date is believed if it is close to the time so far, or if the Date before it agrees."""
        date = parse_http_date(headers.get("date", ""))
        if date is None:
            return
        offset = date - self.clock.monotonic()
        is_close = abs(date - self.now()) <= TOLERANCE_SECONDS
        is_seconded = self._doubted_offset is not None and abs(offset - self._doubted_offset) <= TOLERANCE_SECONDS
        if is_close or is_seconded:
            self._offset, self._doubted_offset = offset, None
        else:
            self._doubted_offset = offset


def parse_http_date(text: str) -> float | None:
    try:
        return parsedate_to_datetime(text).timestamp()
    except (ValueError, OverflowError):
        return None
