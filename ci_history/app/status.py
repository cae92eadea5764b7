"""Says what the database holds."""

from dataclasses import dataclass
from pathlib import Path

from ci_history.app.shared.reading import current_time, snapshot
from ci_history.app.shared.settings import Settings
from ci_history.clock import Clock
from ci_history.queries.status import NOTHING, Contents, contents_of


@dataclass(frozen=True)
class Status:
    path: Path
    size_bytes: int
    now: int
    contents: Contents
    flags: str  # A suggested command needs these options in order to reach the same database.


def read_status(settings: Settings, clock: Clock) -> Status:
    if not settings.path.exists():
        return Status(settings.path, 0, int(clock.now()), NOTHING, settings.flags)
    with snapshot(settings) as db:
        now = current_time(db, clock)
        return Status(settings.path, settings.path.stat().st_size, now, contents_of(db, now), settings.flags)
