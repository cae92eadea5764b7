"""Gathers the figures of one report."""

import sqlite3
from dataclasses import dataclass

from ci_history.queries import totals as counting
from ci_history.queries.breakdown import BreakdownRow, break_down
from ci_history.queries.by import By
from ci_history.queries.group_families import fold
from ci_history.queries.selection import Selection
from ci_history.queries.totals import Totals


@dataclass(frozen=True)
class PeriodBefore:
    totals: Totals | None  # This is None unless the period is wholly fetched.
    by_repo: dict[str, Totals]  # These may be partial, and have no jobs.
    awaits_sync: bool = False  # A sync that reaches back far enough would give the totals.


@dataclass(frozen=True)
class Figures:
    selection: Selection
    runs: int
    totals: Totals
    by_repo: dict[str, Totals]
    awaits_sync: bool  # A sync could still change the counts of attempts.
    before: PeriodBefore
    hidden_timeouts: int  # These attempts timed out in runs that GitHub now shows as green.
    by: By | None
    groups: list[BreakdownRow]
    folded_groups: list[BreakdownRow]  # These are `groups`, with like concurrency groups added together.


def gather(db: sqlite3.Connection, selection: Selection, by: By | None = None) -> Figures:
    by_repo = counting.count_by_repo(db, selection)
    counting.add_jobs(db, selection, by_repo)
    totals = counting.combined(by_repo.values())
    runs, hidden_timeouts = counting.count_runs(db, selection)
    groups = break_down(db, selection, by, totals.coverage) if by else []
    return Figures(
        selection=selection,
        runs=runs,
        totals=totals,
        by_repo=by_repo,
        awaits_sync=counting.without_finished(by_repo).awaits_sync,
        before=period_before(db, selection),
        hidden_timeouts=hidden_timeouts,
        by=by,
        groups=groups,
        folded_groups=fold(db, selection, groups) if by is By.GROUP else groups,
    )


def period_before(db: sqlite3.Connection, selection: Selection) -> PeriodBefore:
    by_repo = counting.count_by_repo(db, selection.period_before())
    totals, unfinished = counting.combined(by_repo.values()), counting.without_finished(by_repo)
    # A finished repository's gaps never close, so they must not withhold the comparison of the others.
    deciding = unfinished if unfinished.coverage else totals
    if any(coverage.lost_before for coverage in deciding.coverage):
        return PeriodBefore(None, by_repo)
    if deciding.awaits_sync or any(coverage.seconds_after_sync(coverage.period) for coverage in deciding.coverage):
        return PeriodBefore(None, by_repo, awaits_sync=bool(unfinished.coverage))
    return PeriodBefore(totals, by_repo)
