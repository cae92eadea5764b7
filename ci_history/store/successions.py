"""Derives the part of a verdict that depends on other runs: who replaced whom."""

import sqlite3
from collections.abc import Iterable

from ci_history.causes import successors
from ci_history.causes.successors import SECONDS_AFTER, SECONDS_BEFORE, SECONDS_BEFORE_ON_ANY_BRANCH, Arrival
from ci_history.causes.vocabulary import Basis, Cause

# The rules only ask whether a class of candidates has none, one or more, so a crowd need not be read whole.
ENOUGH_CANDIDATES = 6

_ARRIVAL = "run_id, runs.workflow_id, runs.branch, fork, started_at"
_SAME_WORKFLOW = "attempts.workflow_id = :workflow_id"


def notice_arrivals(db: sqlite3.Connection, repo_id: int, start_times: Iterable[int]) -> None:
    """A newly known attempt may be what replaced one that is stored, or a rival to what seemed to."""
    query = """
        SELECT run_id, number FROM attempts WHERE repo_id = :repo_id
        AND stopped_at BETWEEN :first - :after AND :last + :before AND (started_at <= :last OR basis IS NULL)
    """
    margins = {"repo_id": repo_id, "after": SECONDS_AFTER, "before": SECONDS_BEFORE}
    for first, last in _bursts(start_times):
        for run_id, number in db.execute(query, margins | {"first": first, "last": last}).fetchall():
            link(db, run_id, number)


def link(db: sqlite3.Connection, run_id: int, number: int) -> None:
    query = f"""
        SELECT runs.repo_id, stopped_at, basis, {_ARRIVAL} FROM attempts JOIN runs ON runs.id = run_id
        WHERE run_id = ? AND attempts.number = ?
    """
    repo_id, stopped_at, basis, *start = db.execute(query, (run_id, number)).fetchone()
    victim = Arrival(*start)
    arrivals = _arrivals_around(db, repo_id, victim, stopped_at)
    if basis != Basis.ANNOTATION:
        basis = Basis.INFERRED if successors.was_replaced_while_pending(victim, stopped_at, arrivals) else None
    successor = basis and successors.find_successor(victim, stopped_at, arrivals)
    db.execute(
        "UPDATE attempts SET cause = ?, basis = ?, replaced_by = ? WHERE run_id = ? AND number = ?",
        (Cause.CONCURRENCY if basis else Cause.UNKNOWN, basis, successor, run_id, number),
    )


def _bursts(times: Iterable[int]) -> list[tuple[int, int]]:
    """Joins times that are close into spans, so that no victim is looked at once for each of them."""
    spans: list[tuple[int, int]] = []
    for time in sorted(times):
        joins_last = spans and time - spans[-1][1] <= SECONDS_BEFORE + SECONDS_AFTER
        spans.append((spans.pop()[0] if joins_last else time, time))
    return spans


def _arrivals_around(db: sqlite3.Connection, repo_id: int, victim: Arrival, stopped_at: int) -> set[Arrival]:
    def latest(index: str, condition: str, before: int = SECONDS_BEFORE, after: int = SECONDS_AFTER) -> set[Arrival]:
        query = f"""
            SELECT {_ARRIVAL} FROM attempts INDEXED BY {index} JOIN runs ON runs.id = run_id
            WHERE attempts.repo_id = :repo_id AND started_at BETWEEN :first AND :last AND run_id != :run_id
            AND {condition} ORDER BY started_at DESC LIMIT {ENOUGH_CANDIDATES}
        """
        params = {
            "repo_id": repo_id,
            "first": stopped_at - before,
            "last": stopped_at + after,
            "run_id": victim.run_id,
            "workflow_id": victim.workflow_id,
            "branch": victim.branch,
            "fork": victim.head_repo,
        }
        return {Arrival(*row) for row in db.execute(query, params)}

    anyone = latest("attempts_by_start", "TRUE")
    if len(anyone) < ENOUGH_CANDIDATES:
        return anyone
    return anyone.union(
        latest("attempts_by_branch", f"{_SAME_WORKFLOW} AND attempts.branch IS :branch AND fork IS :fork"),
        latest("attempts_by_workflow", _SAME_WORKFLOW),
        latest("attempts_by_workflow", _SAME_WORKFLOW, before=SECONDS_BEFORE_ON_ANY_BRANCH, after=0),
    )
