"""Attempts, jobs and minutes by cause."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from ci_history.causes.vocabulary import NEVER_RAN, TIMEOUTS, Basis, Cause
from ci_history.queries.billing import BILLED_MINUTES, Usage
from ci_history.queries.coverage import Coverage, coverage_of
from ci_history.queries.selection import RAN, TIMED_OUT, Selection


@dataclass
class Tally:
    attempts: int = 0
    inferred: int = 0
    jobs: int = 0
    seconds: int = 0
    billed: Counter[str | None] = field(default_factory=Counter)

    @property
    def usage(self) -> Usage:
        return Usage(self.seconds, self.billed)

    def add_jobs(self, runner: str | None, jobs: int, seconds: int, billed_minutes: int) -> None:
        self.jobs += jobs
        self.seconds += seconds
        self.billed[runner] += billed_minutes

    def add(self, other: "Tally") -> None:
        self.attempts += other.attempts
        self.inferred += other.inferred
        self.jobs += other.jobs
        self.seconds += other.seconds
        self.billed.update(other.billed)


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
        return self.count(*TIMEOUTS)

    def count(self, *causes: Cause) -> int:
        return sum(self.causes[cause].attempts for cause in causes)

    def usage(self, *causes: Cause) -> Usage:
        return sum((self.causes[cause].usage for cause in causes), Usage())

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


def count_by_repo(db: sqlite3.Connection, selection: Selection) -> dict[str, Totals]:
    by_repo = {
        name: Totals([coverage]) for name, coverage in zip(selection.repos, coverage_of(db, selection), strict=True)
    }
    query = f"""
        SELECT repo, status, conclusion, cause, basis, unread_reason, count(*), count(run_seconds), total(run_seconds)
        FROM attempt_outcomes WHERE {selection.where} GROUP BY 1, 2, 3, 4, 5, 6
    """
    rows = db.execute(query, selection.params)
    for repo, status, conclusion, cause, basis, reason, count, with_jobs, seconds in rows:
        totals = by_repo[repo]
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
    return by_repo


def combined(parts: Iterable[Totals]) -> Totals:
    whole = Totals(coverage=[])
    for part in parts:
        whole.coverage += part.coverage
        for cause, tally in part.causes.items():
            whole.causes[cause].add(tally)
        whole.attempts += part.attempts
        whole.not_run += part.not_run
        whole.running += part.running
        whole.unfetched += part.unfetched
        whole.unread += part.unread
        whole.without_jobs += part.without_jobs
        whole.seconds += part.seconds
        whole.timeouts_shown_as_cancelled += part.timeouts_shown_as_cancelled
    return whole


def without_finished(by_repo: dict[str, Totals]) -> Totals:
    """Adds up the repositories that a sync can still add to."""
    return combined(totals for totals in by_repo.values() if not totals.coverage[0].is_finished)


def add_jobs(db: sqlite3.Connection, selection: Selection, by_repo: dict[str, Totals]) -> None:
    query = f"""
        SELECT repo, cause, runner, count(*), coalesce(sum(run_seconds), 0), {BILLED_MINUTES} FROM job_outcomes
        WHERE {selection.where} AND cause IS NOT NULL GROUP BY 1, 2, 3
    """
    for repo, cause, runner, jobs, seconds, billed_minutes in db.execute(query, selection.params):
        by_repo[repo].causes[cause].add_jobs(runner, jobs, seconds, billed_minutes)


def count_per_commit(
    db: sqlite3.Connection, selection: Selection, condition: str, params: dict[str, object]
) -> list[int]:
    """For each commit that has such attempts, says how many."""
    query = f"""
        SELECT count(*) FROM attempt_outcomes WHERE {selection.where} AND {condition}
        GROUP BY repo, coalesce(head_sha, run_id)
    """
    return [count for (count,) in db.execute(query, selection.params | params)]


def count_runs(db: sqlite3.Connection, selection: Selection) -> tuple[int, int]:
    """Counts the runs, and the attempts that timed out in runs which GitHub now shows as green."""
    query = f"""
        SELECT count(DISTINCT run_id), count(CASE WHEN {TIMED_OUT} THEN (
            SELECT 1 FROM run_outcomes AS run WHERE run.run_id = attempt.run_id AND final_conclusion = 'success'
        ) END)
        FROM attempt_outcomes AS attempt WHERE {selection.where} AND {RAN}
    """
    runs, hidden_timeouts = db.execute(query, selection.params).fetchone()
    return runs, hidden_timeouts
