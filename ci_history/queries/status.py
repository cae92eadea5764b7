"""What is stored for each repository, and what is still to be fetched."""

import math
import sqlite3
from collections import Counter
from dataclasses import dataclass

from ci_history.causes.missing import MissingEvidence
from ci_history.github.budget import Quota
from ci_history.queries.coverage import Coverage, coverage_of
from ci_history.queries.selection import Selection
from ci_history.store import backlog, failed_fetches, follows, repositories, servers, windows
from ci_history.store.failed_fetches import FailedFetch
from ci_history.store.follows import Owner
from ci_history.store.repositories import Following, Repository

MOST_MESSAGES = 5
RUNS_A_PAGE = 100


@dataclass(frozen=True)
class RepoStatus:
    coverage: Coverage
    runs: int
    unread_attempts: Counter[str]  # They are counted by reason.
    requests_to_list: int
    requests_for_causes: int  # This covers only the runs listed so far.
    requests_for_jobs: int  # These come on top of the requests for causes.
    failed_fetches: list[FailedFetch]
    jobs_by_unknown_message: dict[str, int]  # The commonest message comes first.


@dataclass(frozen=True)
class Contents:
    api_url: str | None
    quota: Quota | None
    owners: list[Owner]
    unreached_repos: list[str]  # These were named to a sync that has not got to them yet.
    repos: list[RepoStatus]


def contents_of(db: sqlite3.Connection, now: int) -> Contents:
    server = servers.stored(db)
    shown = {name for (name,) in db.execute("SELECT repo FROM coverage")}
    return Contents(
        api_url=server.api_url if server else None,
        quota=servers.last_quota(db),
        owners=follows.owners(db),
        unreached_repos=list(follows.requested_repos(db)),
        repos=[_status(db, repo, now) for repo in repositories.everything(db) if repo.name in shown or _has_news(repo)],
    )


def _has_news(repo: Repository) -> bool:
    """A repository that could never be read has no history, but the reason is still worth showing."""
    return repo.following != Following.FORGOTTEN and bool(repo.error or repo.finished_at)


def _status(db: sqlite3.Connection, repo: Repository, now: int) -> RepoStatus:
    stored = windows.load(db, repo.id)
    since = stored[-1].starts_at if stored else now
    last = repo.synced_at if repo.finished_at and repo.synced_at else max(now, repo.synced_at or 0)
    [coverage] = coverage_of(db, Selection((repo.name,), since, last + 1))

    def counts(query: str) -> Counter[str]:
        return Counter(dict(db.execute(query, {"repo": repo.name})))

    [runs] = db.execute("SELECT count(*) FROM runs WHERE repo_id = ?", (repo.id,)).fetchone()
    missing = backlog.count_attempts(db, repo.id)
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
    # As a rule an attempt's cause takes its jobs and one job's annotations, and an earlier attempt its outcome too.
    for_causes = (
        3 * missing[MissingEvidence.OUTCOME]
        + 2 * missing[MissingEvidence.STOPPED_JOBS]
        + missing[MissingEvidence.TELLING_ANNOTATIONS]
    )
    other_annotations = unread_jobs.total() - unread_jobs["gone"] - missing[MissingEvidence.TELLING_ANNOTATIONS]
    return RepoStatus(
        coverage=coverage,
        runs=runs,
        unread_attempts=counts(
            "SELECT unread_reason, count(*) FROM attempt_outcomes WHERE repo = :repo AND cause = 'unread' GROUP BY 1"
        ),
        requests_to_list=_requests_to_list(coverage, runs),
        requests_for_causes=for_causes,
        requests_for_jobs=max(0, other_annotations) + missing[MissingEvidence.GREEN_JOBS],
        failed_fetches=list(failed_fetches.load(db, repo.id).values()),
        jobs_by_unknown_message=dict(messages.most_common(MOST_MESSAGES)),
    )


def _requests_to_list(coverage: Coverage, listed_runs: int) -> int:
    """Supposes that the missing spans are as busy as the listed ones. Each takes a request at least."""
    listed_seconds = sum(span.seconds for span in coverage.listed)
    missing_seconds = sum(span.seconds for span in coverage.missing)
    pages = math.ceil(listed_runs / RUNS_A_PAGE * missing_seconds / max(listed_seconds, 1))
    return max(len(coverage.missing), pages)
