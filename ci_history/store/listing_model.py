"""A window of the listing and its pages, as plain values."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Window:
    """A repository's windows tile the time from its oldest wanted run onward. Both ends are included."""

    query_from: int
    starts_at: int
    ends_at: int | None  # It is None for the newest window, which is open.
    listed_from: int | None = None  # The first pass has got back as far as this.
    next_page: int = 1
    pages: int = 1
    total_count: int = 0
    missing_runs: int = 0  # GitHub counts these, but they were not listed or not readable.
    seen_at: int | None = None  # The last whole pass ended then.
    per_page: int = 100
    repeats: int = 0  # So many passes in a row have left a doubt, and another is due at once.
    overcounted: bool = False  # GitHub's count has proved to be one too high.
    grew_at: int | None = None  # A pass last brought news then, which a later one has to confirm.
    id: int | None = None

    @property
    def is_listed(self) -> bool:
        return self.listed_from == self.starts_at

    def holds(self, created_at: int) -> bool:
        return self.starts_at <= created_at and (self.ends_at is None or created_at <= self.ends_at)


@dataclass(frozen=True)
class SeenPage:
    """What a page held when it was last read."""

    number: int
    run_ids: tuple[int, ...]
    total_count: int | None
    has_next: bool
    oldest_at: int | None = None  # The page reaches back to runs created then.
    invalid_rows: int = 0
    etag: str | None = None

    @property
    def rows(self) -> int:
        return len(self.run_ids) + self.invalid_rows
