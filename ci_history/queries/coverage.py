"""How much of a period has been listed."""

import sqlite3
from dataclasses import dataclass

from ci_history.queries.selection import Selection
from ci_history.store import follows, repositories, windows
from ci_history.store.repositories import Following, Repository
from ci_history.times import DAY, HOUR

STALE_SECONDS = DAY + HOUR  # The extra hour keeps a daily cron job from looking stale.
_NO_ID = -1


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
    period: Span

    @property
    def is_finished(self) -> bool:
        """Whether the repository was archived, deleted or moved away, so that no sync will add to it."""
        return self.repo.finished_at is not None

    @property
    def is_listed(self) -> bool:
        return not self.missing and not self.missing_runs

    def has_listed_part_of(self, span: Span) -> bool:
        return any(listed.overlaps(span) for listed in self.listed)

    def is_missing_part_of(self, span: Span) -> bool:
        return any(missing.overlaps(span) for missing in self.missing)

    def seconds_after_sync(self, span: Span) -> int:
        """Measures how much of the span may hold runs that came after the last sync."""
        if self.is_finished:
            return 0
        return max(0, span.until - max(span.since, (self.repo.synced_at or 0) + 1))

    def is_mostly_after_sync(self, span: Span) -> bool:
        return self.seconds_after_sync(span) > span.seconds / 2

    def is_stale(self, now: int) -> bool:
        if self.repo.synced_at is None or self.is_finished:
            return False
        is_old = min(now, self.period.until) - self.repo.synced_at > STALE_SECONDS
        return is_old or self.is_mostly_after_sync(self.period)


def coverage_of(db: sqlite3.Connection, selection: Selection) -> list[Coverage]:
    repos = [repositories.find(db, name) or _not_reached(db, name) for name in selection.repos]
    return [_coverage(db, repo, selection.since, selection.until) for repo in repos]


def deciding(coverages: list[Coverage]) -> list[Coverage]:
    """Picks those whose gaps blank a figure. A finished repository's gaps never close, so they count only alone."""
    return [coverage for coverage in coverages if not coverage.is_finished] or coverages


def _not_reached(db: sqlite3.Connection, name: str) -> Repository:
    """Stands in for a repository that is known only by name, so that its whole period counts as missing."""
    is_requested = name in follows.requested_repos(db)
    return Repository(
        id=_NO_ID,
        name=name,
        url="",
        default_branch=None,
        following=Following.BY_NAME if is_requested else Following.NO,
        used_token=False,
        checks_forbidden=False,
        described_at=0,
        synced_at=None,
        swept_at=None,
        lost_before=None,
        error=None,
    )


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
    if repo.finished_at is not None and repo.synced_at and end < until:
        # Nothing runs in a finished repository, so the time since its last sync is known to be empty.
        start = listed.pop().since if listed and listed[-1].until == end else max(since, end)
        listed.append(Span(start, until))
        end = until
    expected = Span(since, end if end > since else until)
    lost_before = repo.lost_before if repo.lost_before and repo.lost_before > since else None
    return Coverage(repo, tuple(listed), _gaps(expected, listed), missing_runs, lost_before, Span(since, until))


def _gaps(whole: Span, parts: list[Span]) -> tuple[Span, ...]:
    starts = [whole.since, *(part.until for part in parts)]
    stops = [*(part.since for part in parts), whole.until]
    return tuple(Span(start, stop) for start, stop in zip(starts, stops, strict=True) if start < stop)
