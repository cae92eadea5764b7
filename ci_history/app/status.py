"""Says what the database holds."""

from dataclasses import dataclass
from pathlib import Path

from ci_history.app.reading import current_time, snapshot
from ci_history.app.settings import Settings
from ci_history.clock import Clock
from ci_history.queries.status import Contents, contents_of


@dataclass(frozen=True)
class Status:
    path: Path
    size_bytes: int
    now: int
    contents: Contents


def read_status(settings: Settings, clock: Clock) -> Status | None:
    """Gives None if there is no database yet."""
    if not settings.path.exists():
        return None
    with snapshot(settings) as db:
        now = current_time(db, clock)
        return Status(settings.path, settings.path.stat().st_size, now, contents_of(db, now))
