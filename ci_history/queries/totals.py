"""Attempts, jobs and minutes by cause."""

import sqlite3
from collections import Counter
from dataclasses import dataclass, field, replace

from ci_history.causes.vocabulary import NEVER_RAN, TIMEOUTS, Basis, Cause
from ci_history.queries.coverage import Coverage, coverage_of
from ci_history.queries.selection import RAN, TIMED_OUT, Selection


@dataclass
class Tally:
    attempts: int = 0
    inferred: int = 0
    jobs: int = 0
    seconds: int = 0


@dataclass
class Totals:
    coverage: list[Coverage]
    causes: dict[Cause, Tally] = field(default_factory=lambda: {cause: Tally() for cause in Cause})
    attempts: int = 0  # Only attempts that ran and ended are counted here.
    not_run: int = 0
    running: int = 0
    # Attempts of unknown outcome are counted by status, which is `not_fetched` or `gone`.
    unfetched: Counter[str] = field(default_factory=Counter)
    unread: Counter[str] = field(default_factory=Counter)  # These are counted by reason.
    without_jobs: int = 0
    seconds: int = 0
    timeouts_shown_as_cancelled: int = 0

    @property
    def timeouts(self) -> int:
        return sum(self.causes[cause].attempts for cause in TIMEOUTS)

    @property
    def is_listed(self) -> bool:
        return all(coverage.is_listed for coverage in self.coverage)

    @property
    def complete(self) -> bool:
        return self.is_listed and not self.unread and not self.unfetched

    @property
    def jobs_complete(self) -> bool:
        return self.complete and not self.without_jobs and not self.causes[Cause.UNREAD].jobs

    @property
    def awaits_sync(self) -> bool:
        """Whether a sync could still change the counts of attempts."""
        return not self.is_listed or bool(self.unread.keys() - {"gone"}) or "not_fetched" in self.unfetched

    def share(self, attempts: int) -> float | None:
        return attempts / self.attempts if self.attempts else None


@dataclass(frozen=True)
class RunCounts:
    runs: int
    hidden_timeouts: int  # These attempts timed out in runs that GitHub now shows as green.


def count_attempts(db: sqlite3.Connection, selection: Selection) -> Totals:
    totals = Totals(coverage_of(db, selection))
    query = f"""
        SELECT status, conclusion, cause, basis, unread_reason, count(*), count(run_seconds), total(run_seconds)
        FROM attempt_outcomes WHERE {selection.where} GROUP BY 1, 2, 3, 4, 5
    """
    for status, conclusion, cause, basis, reason, count, with_jobs, seconds in db.execute(query, selection.params):
        if status in ("not_fetched", "gone"):
            totals.unfetched[status] += count
        elif conclusion is None:
            totals.running += count
        elif conclusion in NEVER_RAN:
            totals.not_run += count
        else:
            totals.attempts += count
            totals.without_jobs += count - with_jobs
            totals.seconds += int(seconds)
        if cause:
            totals.causes[cause].attempts += count
        if basis == Basis.INFERRED:
            totals.causes[cause].inferred += count
        if cause in TIMEOUTS and conclusion == "cancelled":
            totals.timeouts_shown_as_cancelled += count
        if reason:
            totals.unread[reason] += count
    return totals


def without_finished(db: sqlite3.Connection, selection: Selection, totals: Totals) -> Totals:
    """Narrows the selection's totals to the repositories that a sync can still add to."""
    names = tuple(coverage.repo.name for coverage in totals.coverage if not coverage.is_finished)
    return totals if len(names) == len(totals.coverage) else count_attempts(db, replace(selection, repos=names))


def add_jobs(db: sqlite3.Connection, selection: Selection, totals: Totals) -> None:
    query = f"""
        SELECT cause, count(*), coalesce(sum(run_seconds), 0) FROM job_outcomes
        WHERE {selection.where} AND cause IS NOT NULL GROUP BY cause
    """
    for cause, jobs, seconds in db.execute(query, selection.params):
        totals.causes[cause].jobs, totals.causes[cause].seconds = jobs, seconds


def count_runs(db: sqlite3.Connection, selection: Selection) -> RunCounts:
    query = f"""
        SELECT count(DISTINCT run_id), count(CASE WHEN {TIMED_OUT} THEN (
            SELECT 1 FROM run_outcomes AS run WHERE run.run_id = attempt.run_id AND final_conclusion = 'success'
        ) END)
        FROM attempt_outcomes AS attempt WHERE {selection.where} AND {RAN}
    """
    return RunCounts(*db.execute(query, selection.params).fetchone())
