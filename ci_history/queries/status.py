"""What is stored for each repository, and what is still to be fetched."""

import math
import sqlite3
from collections import Counter
from dataclasses import dataclass

from ci_history.causes.missing import MissingEvidence
from ci_history.queries.coverage import Coverage, coverage_of
from ci_history.queries.selection import Selection
from ci_history.store import backlog, failed_fetches, repositories, windows
from ci_history.store.failed_fetches import FailedFetch
from ci_history.store.repositories import Repository

MOST_MESSAGES = 5


@dataclass(frozen=True)
class RepoStatus:
    coverage: Coverage
    runs: int
    unread: Counter[str]  # attempts, by reason
    requests_to_list: int
    requests_for_causes: int  # of the runs listed so far
    requests_for_jobs: int  # beyond those
    failed_fetches: list[FailedFetch]
    unknown_messages: list[tuple[str, int]]


def status_of_all(db: sqlite3.Connection, now: int) -> list[RepoStatus]:
    shown = {name for (name,) in db.execute("SELECT repo FROM coverage")}
    return [_status(db, repo, now) for repo in repositories.everything(db) if repo.name in shown]


def _status(db: sqlite3.Connection, repo: Repository, now: int) -> RepoStatus:
    stored = windows.load(db, repo.id)
    since = stored[-1].starts_at if stored else now
    [coverage] = coverage_of(db, Selection((repo.name,), since, max(now, repo.synced_at or 0) + 1))

    def counts(query: str) -> Counter[str]:
        return Counter(dict(db.execute(query, {"id": repo.id, "repo": repo.name})))

    runs = counts("SELECT 'all', count(*) FROM runs WHERE repo_id = :id")["all"]
    needs = backlog.count_attempts(db, repo.id)
    unread_jobs = counts(
        "SELECT unread_reason, count(*) FROM job_outcomes WHERE repo = :repo AND cause = 'unread' GROUP BY 1"
    )
    messages = counts(
        """
        SELECT message, count(DISTINCT job_id) FROM job_annotations
        WHERE job_id IN (SELECT job_id FROM job_outcomes WHERE repo = :repo AND cause = 'unknown')
        AND level = 'failure' AND message NOT IN ('The operation was canceled.', 'A task was canceled.')
        GROUP BY 1
        """
    )
    listed_seconds, missing_seconds = (sum(b - a for a, b in spans) for spans in (coverage.listed, coverage.missing))
    # As a rule an attempt's cause takes its jobs and one job's annotations, and an earlier attempt its outcome too.
    for_causes = (
        3 * needs[MissingEvidence.OUTCOME]
        + 2 * needs[MissingEvidence.STOPPED_JOBS]
        + needs[MissingEvidence.TELLING_ANNOTATIONS]
    )
    other_annotations = unread_jobs.total() - unread_jobs["gone"] - needs[MissingEvidence.TELLING_ANNOTATIONS]
    return RepoStatus(
        coverage=coverage,
        runs=runs,
        unread=counts(
            "SELECT unread_reason, count(*) FROM attempt_outcomes WHERE repo = :repo AND cause = 'unread' GROUP BY 1"
        ),
        requests_to_list=max(len(coverage.missing), math.ceil(runs / 100 * missing_seconds / max(listed_seconds, 1))),
        requests_for_causes=for_causes,
        requests_for_jobs=max(0, other_annotations) + needs[MissingEvidence.GREEN_JOBS],
        failed_fetches=list(failed_fetches.load(db, repo.id).values()),
        unknown_messages=messages.most_common(MOST_MESSAGES),
    )
