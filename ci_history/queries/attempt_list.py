"""The attempts behind a count."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields, replace

from ci_history.causes.model import AttemptKey
from ci_history.causes.vocabulary import NEVER_RAN, Cause
from ci_history.queries.selection import BRANCH_LABEL, Selection
from ci_history.store.pull_requests import StoredPullRequest

_NO_LIMIT = -1


@dataclass(frozen=True, slots=True)
class ListedAttempt:
    """A row of attempt_outcomes, and its branch as people name it."""

    repo: str
    run_id: int
    attempt: int
    workflow: str
    workflow_id: int
    workflow_path: str
    event: str
    branch: str | None
    head_repo: str | None
    head_sha: str | None
    created_at: str
    started_at: str | None
    ended_at: str | None
    status: str
    conclusion: str | None
    cause: str | None
    basis: str | None
    unread_reason: str | None
    concurrency_group: str | None
    replaced_by: int | None
    run_seconds: int | None
    url: str
    pull_request: int | None
    replacement: str | None
    branch_label: str | None

    @property
    def key(self) -> AttemptKey:
        return self.run_id, self.attempt


VIEW_COLUMNS = tuple(field.name for field in fields(ListedAttempt) if field.name != "branch_label")


@dataclass(frozen=True)
class AttemptFilter:
    selection: Selection
    causes: frozenset[Cause] = frozenset()  # An attempt may have any of them. Empty means every attempt.
    commit: str | None = None  # This is a SHA or its start, in lower case.
    pull_request: StoredPullRequest | None = None

    @property
    def where(self) -> str:
        conditions = [self.selection.where]
        if self.causes:
            conditions.append("cause IN (SELECT value FROM json_each(:causes))")
        if self.commit:
            conditions.append("substr(head_sha, 1, length(:commit)) = :commit")
        if self.pull_request:
            conditions.append(self.pull_request.where)
        return " AND ".join(conditions)

    @property
    def params(self) -> dict[str, object]:
        params = self.selection.params | {"causes": json.dumps(list(self.causes)), "commit": self.commit}
        return params | self.pull_request.params if self.pull_request else params

    def before_period(self) -> "AttemptFilter":
        return replace(self, selection=replace(self.selection, since=0, until=self.selection.since))


@dataclass
class AttemptCounts:
    finished: int = 0  # A report's shares are of these.
    never_ran: int = 0
    running: int = 0
    unfetched: int = 0

    @property
    def total(self) -> int:
        return self.finished + self.never_ran + self.running + self.unfetched


def newest_attempts(db: sqlite3.Connection, wanted: AttemptFilter, limit: int | None = None) -> Iterator[ListedAttempt]:
    """Orders them by their run's creation, and reads them as they are asked for."""
    query = f"""
        SELECT {", ".join(VIEW_COLUMNS)}, {BRANCH_LABEL} FROM attempt_outcomes WHERE {wanted.where}
        ORDER BY created_at DESC, run_id DESC, attempt DESC LIMIT :limit
    """
    for row in db.execute(query, wanted.params | {"limit": _NO_LIMIT if limit is None else limit}):
        yield ListedAttempt(*row)


def count_listed(db: sqlite3.Connection, wanted: AttemptFilter) -> AttemptCounts:
    counts = AttemptCounts()
    query = f"SELECT status, conclusion, count(*) FROM attempt_outcomes WHERE {wanted.where} GROUP BY 1, 2"
    for status, conclusion, number in db.execute(query, wanted.params):
        if status in ("not_fetched", "gone"):
            counts.unfetched += number
        elif conclusion is None:
            counts.running += number
        elif conclusion in NEVER_RAN:
            counts.never_ran += number
        else:
            counts.finished += number
    return counts


def first_created_at(db: sqlite3.Connection, wanted: AttemptFilter) -> str | None:
    query = f"SELECT min(created_at) FROM attempt_outcomes WHERE {wanted.where}"
    first: str | None = db.execute(query, wanted.params).fetchone()[0]
    return first


def jobs_at_fault(db: sqlite3.Connection, run_ids: Collection[int]) -> dict[AttemptKey, list[tuple[str, int | None]]]:
    """Gives the name of each job that gave its attempt the cause, and the limit that it hit."""
    query = """
        SELECT run_id, attempt, job, limit_seconds FROM job_outcomes AS job
        WHERE run_id IN (SELECT value FROM json_each(?)) AND cause NOT NULL AND cause != 'concurrency'
        AND cause = (SELECT cause FROM attempts WHERE run_id = job.run_id AND number = job.attempt)
        ORDER BY ended_at, job_id
    """
    jobs = defaultdict(list)
    for run_id, attempt, name, limit_seconds in db.execute(query, (json.dumps(list(run_ids)),)):
        jobs[run_id, attempt].append((name, limit_seconds))
    return jobs
