"""How much of a period has been listed."""

import sqlite3
from dataclasses import dataclass

from ci_history.queries.selection import Selection
from ci_history.store import repositories, windows
from ci_history.store.repositories import Repository

Span = tuple[int, int]  # the end is exclusive


@dataclass(frozen=True)
class Coverage:
    repo: Repository
    listed: tuple[Span, ...]  # oldest first
    missing: tuple[Span, ...]  # up to the last sync; all of the period if that came before it
    missing_runs: int  # in spans that were listed
    lost_before: int | None

    @property
    def is_listed(self) -> bool:
        return not self.missing and not self.missing_runs


def coverage_of(db: sqlite3.Connection, selection: Selection) -> list[Coverage]:
    found = (repositories.find(db, name) for name in selection.repos)
    return [_coverage(db, repo, selection.since, selection.until) for repo in found if repo]


def listed_in_all(coverages: list[Coverage], first: int, end: int) -> bool:
    """Whether each repository has listed at least part of the span."""
    return all(any(start < end and first < stop for start, stop in one.listed) for one in coverages)


def _coverage(db: sqlite3.Connection, repo: Repository, since: int, until: int) -> Coverage:
    end = min(until, (repo.synced_at or 0) + 1)
    listed: list[Span] = []
    missing_runs = 0
    for window in reversed(windows.load(db, repo.id)):
        start = end if window.listed_from is None else max(window.listed_from, since)
        stop = end if window.ends_at is None else min(window.ends_at + 1, end)
        if start < stop:
            missing_runs += window.missing_runs
            joins_up = listed and listed[-1][1] >= start
            listed.append((listed.pop()[0] if joins_up else start, stop))
    edges = [since, *(edge for span in listed for edge in span), end if end > since else until]
    missing = tuple((start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True) if start < stop)
    lost_before = repo.lost_before if repo.lost_before and repo.lost_before > since else None
    return Coverage(repo, tuple(listed), missing, missing_runs, lost_before)
