"""Is it getting worse? Holds a period against the one before it."""

import sqlite3
from dataclasses import dataclass, replace

from ci_history.analysis import luck
from ci_history.analysis.luck import Share
from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.queries.coverage import Span
from ci_history.queries.figures import Figures
from ci_history.queries.totals import Totals, combined, count_per_commit


@dataclass(frozen=True)
class Change:
    before: Share
    after: Share
    is_clear: bool  # It is unlikely to be luck.

    @property
    def rose(self) -> bool:
        return self.after.value > self.before.value


@dataclass(frozen=True)
class Comparison:
    repos: tuple[str, ...]  # Only these have both periods wholly fetched, and runs in both.
    before: Span
    after: Span
    timeouts: Change
    concurrency: Change


def compare(db: sqlite3.Connection, figures: Figures, now: int) -> Comparison | None:
    """Gives None where no repository can be compared."""
    names = comparable_repos(figures, now)
    if not names:
        return None
    selection = replace(figures.selection, repos=names)
    earlier = selection.period_before()
    totals_before = combined(figures.before.by_repo[name] for name in names)
    totals_after = combined(figures.by_repo[name] for name in names)

    def change(*causes: Cause) -> Change:
        before = Share(totals_before.count(*causes), totals_before.attempts)
        after = Share(totals_after.count(*causes), totals_after.attempts)
        if not luck.differ(before, after):  # Bunches only add to the doubt, so they need not be read.
            return Change(before, after, is_clear=False)
        per_commit = count_per_commit(db, replace(selection, since=earlier.since), causes)
        return Change(before, after, luck.differ(before, after, luck.hits_per_event(per_commit)))

    return Comparison(
        repos=names,
        before=Span(earlier.since, earlier.until),
        after=Span(selection.since, selection.until),
        timeouts=change(*TIMEOUTS),
        concurrency=change(Cause.CONCURRENCY),
    )


def comparable_repos(figures: Figures, now: int) -> tuple[str, ...]:
    return tuple(
        name
        for name, totals in figures.by_repo.items()
        if _is_whole(totals, now) and _is_whole(figures.before.by_repo[name], now)
    )


def _is_whole(totals: Totals, now: int) -> bool:
    [coverage] = totals.coverage
    return totals.attempts > 0 and totals.complete and not coverage.lost_before and not coverage.is_stale(now)
