"""Gathers the figures of one report."""

import sqlite3
from dataclasses import dataclass

from ci_history.queries import totals as counting
from ci_history.queries.by import By
from ci_history.queries.groups import Group, break_down
from ci_history.queries.selection import Selection
from ci_history.queries.totals import Totals
from ci_history.queries.trend import Trend, trend_of


@dataclass(frozen=True)
class PeriodBefore:
    totals: Totals | None  # This is None unless the period is wholly fetched.
    awaits_sync: bool = False  # A sync that reaches back far enough would give the totals.


@dataclass(frozen=True)
class Figures:
    selection: Selection
    runs: int
    totals: Totals
    awaits_sync: bool  # A sync could still change the counts of attempts.
    before: PeriodBefore
    hidden_timeouts: int
    trend: Trend
    by: By | None
    groups: list[Group]
    days: list[Group]


def gather(db: sqlite3.Connection, selection: Selection, by: By | None = None, *, days: bool = False) -> Figures:
    totals = counting.count_attempts(db, selection)
    counting.add_jobs(db, selection, totals)
    run_counts = counting.count_runs(db, selection)
    wanted = {key for key in (by, By.DAY if days else None) if key}
    breakdowns = {key: break_down(db, selection, key, totals.coverage) for key in wanted}
    return Figures(
        selection=selection,
        runs=run_counts.runs,
        totals=totals,
        awaits_sync=counting.without_finished(db, selection, totals).awaits_sync,
        before=period_before(db, selection),
        hidden_timeouts=run_counts.hidden_timeouts,
        trend=trend_of(db, selection, totals.coverage),
        by=by,
        groups=breakdowns[by] if by else [],
        days=breakdowns[By.DAY] if days else [],
    )


def period_before(db: sqlite3.Connection, selection: Selection) -> PeriodBefore:
    earlier = selection.period_before()
    totals = counting.count_attempts(db, earlier)
    unfinished = counting.without_finished(db, earlier, totals)
    # A finished repository's gaps never close, so they must not withhold the comparison of the others.
    deciding = unfinished if unfinished.coverage else totals
    if any(coverage.lost_before for coverage in deciding.coverage):
        return PeriodBefore(None)
    if deciding.awaits_sync or any(coverage.seconds_after_sync(coverage.period) for coverage in deciding.coverage):
        return PeriodBefore(None, awaits_sync=bool(unfinished.coverage))
    return PeriodBefore(totals)
