"""Times are Unix seconds inside cihist, and UTC text at its edges."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY


@dataclass(frozen=True)
class Moment:
    """A time as typed. An age becomes a time only once we know whose clock to go by."""

    seconds: int
    is_age: bool = False
    typed: str = field(default="", compare=False)  # A message quotes this.

    def resolve(self, now: int) -> int:
        return max(0, now - self.seconds if self.is_age else self.seconds)


def utc(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def iso(seconds: int) -> str:
    return utc(seconds).isoformat().replace("+00:00", "Z")


def sql_time(seconds: int) -> str:
    """Writes a time as SQLite's datetime() does, and so as the views show it."""
    return f"{utc(seconds):%Y-%m-%d %H:%M:%S}"
