"""A window of the listing, as a plain value."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Window:
    """A repository's windows tile the time from its oldest wanted run onward. Both ends are included."""

    query_from: int
    starts_at: int
    ends_at: int | None  # None for the newest, which is open
    listed_from: int | None = None  # how far back the first pass has got
    next_page: int = 1
    pages: int = 1
    total_count: int = 0
    missing_runs: int = 0  # counted by GitHub, yet not listed or not readable
    seen_at: int | None = None  # the end of the last whole pass
    id: int | None = None

    @property
    def is_listed(self) -> bool:
        return self.listed_from == self.starts_at

    def holds(self, created_at: int) -> bool:
        return self.starts_at <= created_at and (self.ends_at is None or created_at <= self.ends_at)
