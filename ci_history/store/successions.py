"""Derives the part of a verdict that depends on other runs: who replaced whom."""

import sqlite3
from collections.abc import Iterable

from ci_history.causes import successors
from ci_history.causes.model import Attempt, AttemptKey
from ci_history.causes.replacements import Circumstances, classify
from ci_history.causes.successors import (
    SECONDS_AFTER,
    SECONDS_BEFORE,
    SECONDS_BEFORE_ON_ITS_BRANCH,
    Arrival,
    Candidates,
    Kinship,
)
from ci_history.causes.vocabulary import Basis, Cause
from ci_history.store import attempts
from ci_history.store.arrivals import Arrivals, columns

# A victim's `open_to` says whose jobs could still change its successor: a branch's, or with this value anyone's.
_ANY_BRANCH = ""
_IS_GROUP = "concurrency_group IS NOT NULL AND concurrency_group = {} COLLATE NOCASE"  # GitHub ignores case.


def notice_arrivals(db: sqlite3.Connection, repo_id: int, start_times: Iterable[int]) -> None:
    """A newly known attempt may be what replaced one that is stored, or a rival to what seemed to."""
    query = """
        SELECT run_id, number FROM attempts WHERE repo_id = :repo_id
        AND stopped_at BETWEEN :first - :after AND :last + :before AND (started_at <= :last OR basis IS NULL)
    """
    margins = {"repo_id": repo_id, "after": SECONDS_AFTER, "before": SECONDS_BEFORE_ON_ITS_BRANCH}
    for first, last in _bursts(start_times):
        for run_id, number in db.execute(query, margins | {"first": first, "last": last}).fetchall():
            link(db, run_id, number)


def notice_jobs(db: sqlite3.Connection, run_id: int, number: int) -> None:
    """A group can be a job's, so an attempt's newly known jobs may be what replaced another."""
    query = """
        SELECT victim.run_id, victim.number FROM attempts AS rival CROSS JOIN attempts AS victim
        INDEXED BY attempts_open_to_jobs ON victim.repo_id = rival.repo_id AND victim.open_to IS NOT NULL
            AND victim.open_to IN (rival.branch, ?)
            AND victim.stopped_at BETWEEN rival.started_at - ? AND rival.updated_at + ?
        WHERE rival.run_id = ? AND rival.number = ? AND victim.run_id != rival.run_id
    """
    for victim in db.execute(query, (_ANY_BRANCH, SECONDS_AFTER, SECONDS_BEFORE, run_id, number)).fetchall():
        link(db, *victim)


def notice_group(db: sqlite3.Connection, run_id: int, number: int, group: str) -> None:
    """A workflow's first cancel in a group shows that its runs can have replaced others there."""
    repo_id, workflow_id = db.execute(
        "SELECT repo_id, workflow_id FROM attempts WHERE run_id = ? AND number = ?", (run_id, number)
    ).fetchone()
    in_group = f"FROM attempts INDEXED BY attempts_by_group WHERE {_IS_GROUP.format('?')} AND repo_id = ?"
    of_workflow = db.execute(f"SELECT 1 {in_group} AND workflow_id = ? LIMIT 2", (group, repo_id, workflow_id))
    if len(of_workflow.fetchall()) == 1:
        others = f"SELECT run_id, number {in_group} AND workflow_id != ? AND stopped_at IS NOT NULL"
        for victim in db.execute(others, (group, repo_id, workflow_id)).fetchall():
            link(db, *victim)


def link(db: sqlite3.Connection, run_id: int, number: int) -> None:
    query = f"""
        SELECT runs.repo_id, stopped_at, basis, concurrency_group, {columns()}
        FROM attempts JOIN runs ON runs.id = run_id WHERE run_id = ? AND attempts.number = ?
    """
    repo_id, stopped_at, basis, group, *start = db.execute(query, (run_id, number)).fetchone()
    victim = Arrival(*start)
    around = Arrivals(db, repo_id, victim, stopped_at)
    workflows_in_group = _workflows_in_group(db, repo_id, group)
    arrivals = around.of_runs(workflows_in_group)

    def find_candidates() -> Candidates:
        return successors.find_candidates(victim, stopped_at, arrivals, workflows_in_group)

    candidates, open_to = find_candidates(), None
    successor = candidates.successor
    cancelled_job = _first_cancelled_job(db, run_id, number)
    if cancelled_job is None:
        was_replaced = successors.was_replaced_while_pending(victim, stopped_at, arrivals | around.on_its_commit())
        basis, successor = (Basis.INFERRED, successor) if was_replaced else (None, None)
    elif not _is_crowded(candidates, Kinship.SAME_BRANCH):
        name, created_at = cancelled_job
        arrivals |= around.of_jobs(name, created_at, on_its_branch=True)
        candidates = find_candidates()
        successor, open_to = candidates.successor, victim.branch or _ANY_BRANCH
        if candidates.kinship is not Kinship.SAME_BRANCH and not _is_crowded(candidates, Kinship.SAME_WORKFLOW):
            arrivals |= around.of_jobs(name, created_at, on_its_branch=False)
            # To name none is better than to name a bystander.
            successor = None if around.could_hide_in_unread_jobs() else find_candidates().successor
            open_to = _ANY_BRANCH
    # A lone successor on its own branch needs no second opinion.
    awaits_files = basis is not None and not (successor and candidates.kinship is Kinship.SAME_BRANCH)
    db.execute(
        "UPDATE attempts SET cause = ?, basis = ?, open_to = ?, awaits_files = ? WHERE run_id = ? AND number = ?",
        (Cause.CONCURRENCY if basis else Cause.UNKNOWN, basis, open_to, awaits_files, run_id, number),
    )
    set_successor(db, (run_id, number), successor)


def set_successor(db: sqlite3.Connection, key: AttemptKey, successor_id: int | None) -> None:
    found = attempts.load(db, "run_id IN (:victim, :successor)", {"victim": key[0], "successor": successor_id})
    victim = next(attempt for attempt in found if attempt.key == key)
    successor = next((attempt for attempt in found if attempt.run_id == successor_id), None)
    replacement = classify(_circumstances(db, victim, successor)) if victim.was_replaced else None
    query = "UPDATE attempts SET replaced_by = ?, replacement = ? WHERE run_id = ? AND number = ?"
    db.execute(query, (successor_id, replacement, *key))


def _circumstances(db: sqlite3.Connection, victim: Attempt, successor: Attempt | None) -> Circumstances:
    arrived = """
        SELECT 1 FROM attempts INDEXED BY attempts_by_branch CROSS JOIN runs AS other ON other.id = run_id
        WHERE attempts.branch IS own.branch AND started_at BETWEEN :started_at AND :ended_at AND attempts.number = 1
        AND other.id != own.id AND (other.repo_id, other.workflow_id) = (own.repo_id, own.workflow_id)
        AND (other.from_fork, other.fork) IS (own.from_fork, own.fork)
    """
    query = f"""
        SELECT repo_id, name, default_branch,
            EXISTS ({arrived} AND other.head_sha IS NOT own.head_sha AND other.event = own.event),
            EXISTS ({arrived} AND other.head_sha IS own.head_sha)
        FROM runs AS own JOIN repositories ON repositories.id = repo_id WHERE own.id = :run_id
    """
    span = {"run_id": victim.run_id, "started_at": victim.started_at, "ended_at": victim.last_seen_at + SECONDS_AFTER}
    repo_id, repo, default_branch, had_newer_commit, had_same_commit = db.execute(query, span).fetchone()
    ids = victim.workflow_id, (successor or victim).workflow_id
    names = dict(db.execute("SELECT id, name FROM workflows WHERE repo_id = ? AND id IN (?, ?)", (repo_id, *ids)))
    return Circumstances(victim, successor, repo, default_branch, names, bool(had_newer_commit), bool(had_same_commit))


def _is_crowded(candidates: Candidates, kinship: Kinship) -> bool:
    """With two candidates in a class, no further one in it or below it can change the answer."""
    return candidates.kinship is kinship and len(candidates.run_ids) > 1


def _first_cancelled_job(db: sqlite3.Connection, run_id: int, number: int) -> tuple[str, int] | None:
    query = """
        SELECT name, coalesce(created_at, 0) FROM jobs WHERE run_id = ? AND attempt = ? AND NOT is_copy
        AND cause = 'concurrency' ORDER BY basis = 'inferred', completed_at, id LIMIT 1
    """
    found: tuple[str, int] | None = db.execute(query, (run_id, number)).fetchone()
    return found


def _workflows_in_group(db: sqlite3.Connection, repo_id: int, group: str | None) -> list[int]:
    query = f"""
        SELECT id FROM workflows WHERE repo_id = :repo_id AND EXISTS (
            SELECT 1 FROM attempts INDEXED BY attempts_by_group
            WHERE {_IS_GROUP.format(":group")} AND repo_id = :repo_id AND workflow_id = workflows.id
        )
    """
    rows = db.execute(query, {"repo_id": repo_id, "group": group}) if group else ()
    return [workflow_id for (workflow_id,) in rows]


def _bursts(times: Iterable[int]) -> list[tuple[int, int]]:
    """Joins times that are close into spans, so that no victim is looked at once for each of them."""
    spans: list[tuple[int, int]] = []
    for time in sorted(times):
        joins_last = spans and time - spans[-1][1] <= SECONDS_BEFORE_ON_ITS_BRANCH + SECONDS_AFTER
        spans.append((spans.pop()[0] if joins_last else time, time))
    return spans
