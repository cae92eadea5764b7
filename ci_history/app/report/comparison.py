"""Is it getting worse? Holds a period against the one before it."""

import json
import sqlite3
from dataclasses import dataclass, replace

from ci_history.analysis import significance
from ci_history.analysis.advice import Advice, Harm
from ci_history.analysis.significance import Share
from ci_history.queries.coverage import Span
from ci_history.queries.figures import Figures
from ci_history.queries.selection import TIMED_OUT
from ci_history.queries.totals import Totals, combined, count_per_commit

_IS_LOST = """
    replacement NOT IN ('routine', 'unclear')
    AND workflow_id || ' ' || replacement NOT IN (SELECT value FROM json_each(:harmless))
"""


@dataclass(frozen=True)
class Trend:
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
    timeouts: Trend
    lost: Trend  # These are the concurrency cancels that are not routine.


def compare(db: sqlite3.Connection, figures: Figures, advice: Advice, now: int) -> Comparison | None:
    """Gives None where no repository can be compared."""
    earlier_by_repo = figures.before.by_repo
    names = tuple(
        name
        for name, totals in figures.by_repo.items()
        if _is_whole(totals, now) and _is_whole(earlier_by_repo[name], now)
    )
    if not names:
        return None
    selection = replace(figures.selection, repos=names)
    earlier = selection.period_before()
    totals_before = combined(earlier_by_repo[name] for name in names)
    totals_after = combined(figures.by_repo[name] for name in names)

    def trend(condition: str, **params: object) -> Trend:
        earlier_hits, hits = (count_per_commit(db, period, condition, params) for period in (earlier, selection))
        before, after = Share(sum(earlier_hits), totals_before.attempts), Share(sum(hits), totals_after.attempts)
        is_clear = significance.differ(before, after) and significance.differ(
            before, after, significance.hits_per_event(earlier_hits + hits)
        )
        return Trend(before, after, is_clear)

    # Where a lock needs only its newest waiter, the public class says default_branch, yet nothing is lost.
    routine, lost = (
        {(one.workflow_id, one.replacement) for one in advice.cancelled(harm)} for harm in (Harm.ROUTINE, Harm.LOST)
    )
    harmless = routine - lost
    return Comparison(
        repos=names,
        before=Span(earlier.since, earlier.until),
        timeouts=trend(TIMED_OUT),
        lost=trend(_IS_LOST, harmless=json.dumps([f"{workflow_id} {kind}" for workflow_id, kind in harmless])),
    )


def _is_whole(totals: Totals, now: int) -> bool:
    [coverage] = totals.coverage
    return totals.attempts > 0 and totals.complete and not coverage.lost_before and not coverage.is_stale(now)
