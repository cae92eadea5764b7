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
class Figures:
    selection: Selection
    runs: int
    totals: Totals
    before: Totals | None  # This is None while a sync could still change the period before.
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
        before=_period_before(db, selection),
        hidden_timeouts=run_counts.hidden_timeouts,
        trend=trend_of(db, selection, totals.coverage),
        by=by,
        groups=breakdowns[by] if by else [],
        days=breakdowns[By.DAY] if days else [],
    )


def _period_before(db: sqlite3.Connection, selection: Selection) -> Totals | None:
    before = counting.count_attempts(db, selection.period_before())
    may_have_lost_runs = any(coverage.lost_before for coverage in before.coverage)
    return None if before.awaits_sync or may_have_lost_runs else before
