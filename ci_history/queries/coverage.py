"""How much of a period has been listed."""

import sqlite3
from dataclasses import dataclass

from ci_history.queries.selection import Selection
from ci_history.store import repositories, windows
from ci_history.store.repositories import Repository


@dataclass(frozen=True)
class Span:
    since: int
    until: int  # The end is exclusive.

    @property
    def seconds(self) -> int:
        return self.until - self.since

    def overlaps(self, other: "Span") -> bool:
        return self.since < other.until and other.since < self.until


@dataclass(frozen=True)
class Coverage:
    repo: Repository
    listed: tuple[Span, ...]  # The oldest comes first.
    missing: tuple[Span, ...]  # These stop at the last sync, unless that came before the period.
    missing_runs: int  # These are runs that GitHub counted in a listed span, but did not list.
    lost_before: int | None

    @property
    def is_listed(self) -> bool:
        return not self.missing and not self.missing_runs

    def has_listed_part_of(self, span: Span) -> bool:
        return any(listed.overlaps(span) for listed in self.listed)

    def is_missing_part_of(self, span: Span) -> bool:
        return any(missing.overlaps(span) for missing in self.missing)


def coverage_of(db: sqlite3.Connection, selection: Selection) -> list[Coverage]:
    found = (repositories.find(db, name) for name in selection.repos)
    return [_coverage(db, repo, selection.since, selection.until) for repo in found if repo]


def _coverage(db: sqlite3.Connection, repo: Repository, since: int, until: int) -> Coverage:
    end = min(until, (repo.synced_at or 0) + 1)
    listed: list[Span] = []
    missing_runs = 0
    for window in reversed(windows.load(db, repo.id)):
        start = end if window.listed_from is None else max(window.listed_from, since)
        stop = end if window.ends_at is None else min(window.ends_at + 1, end)
        if start >= stop:
            continue
        missing_runs += window.missing_runs
        if listed and listed[-1].until >= start:  # It joins up with the span before it.
            start = listed.pop().since
        listed.append(Span(start, stop))
    expected = Span(since, end if end > since else until)
    lost_before = repo.lost_before if repo.lost_before and repo.lost_before > since else None
    return Coverage(repo, tuple(listed), _gaps(expected, listed), missing_runs, lost_before)


def _gaps(whole: Span, parts: list[Span]) -> tuple[Span, ...]:
    starts = [whole.since, *(part.until for part in parts)]
    stops = [*(part.since for part in parts), whole.until]
    return tuple(Span(start, stop) for start, stop in zip(starts, stops, strict=True) if start < stop)
