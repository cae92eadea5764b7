"""What is stored for each repository, and what is still to be fetched."""

import sqlite3
from collections import Counter
from dataclasses import dataclass

from ci_history.github.budget import DEFAULT_RESERVE, Quota
from ci_history.github.server import Server
from ci_history.github.values import GraphQLState
from ci_history.queries.blind_spots import IS_AN_UNKNOWN_ERROR
from ci_history.queries.coverage import Coverage, coverage_of
from ci_history.queries.selection import Selection
from ci_history.queries.workflow_files import MissingFiles, missing_files
from ci_history.store import failed_fetches, follows, repositories, servers, windows, workload
from ci_history.store.failed_fetches import FailedFetch
from ci_history.store.follows import Owner
from ci_history.store.repositories import Following, Repository
from ci_history.sync.batching import can_batch
from ci_history.sync.depth import STAGES, Depth, Stage
from ci_history.sync.requests_left import RequestsLeft, requests_left
from ci_history.sync.time_left import Conditions, TimeLeft, time_left

MOST_MESSAGES = 5


@dataclass(frozen=True)
class RepoStatus:
    coverage: Coverage
    runs: int
    unread_attempts: Counter[str]  # They are counted by reason.
    requests: RequestsLeft
    failed_fetches: list[FailedFetch]
    jobs_by_unknown_message: dict[str, int]  # The commonest message comes first.
    missing_files: MissingFiles
    wrong_previews: int  # GraphQL and REST disagreed about so many attempts.
    checked_previews: int

    @property
    def requests_to_list(self) -> int:
        return self.requests.of(Stage.NEW_RUNS)

    @property
    def requests_for_causes(self) -> int:
        return self.requests.of(Stage.CAUSES)

    @property
    def requests_for_jobs(self) -> int:
        return self.requests.of(
            *(stage for stage in Stage if stage > Stage.CAUSES and stage is not Stage.WORKFLOW_FILES)
        )

    @property
    def requests_for_files(self) -> int:
        return self.requests.of(Stage.WORKFLOW_FILES)

    @property
    def requests_left(self) -> int:
        if self.coverage.is_finished:
            return 0
        return self.requests_to_list + self.requests_for_causes + self.requests_for_jobs + self.requests_for_files


@dataclass(frozen=True)
class Contents:
    api_url: str | None
    quota: Quota | None
    owners: list[Owner]
    unreached_repos: list[str]  # These were named to a sync that has not got to them yet.
    repos: list[RepoStatus]
    graphql: GraphQLState | None  # It is None if nothing shows that GraphQL was ever asked.
    time_left: TimeLeft | None  # This is for a sync with the default options.


NOTHING = Contents(api_url=None, quota=None, owners=[], unreached_repos=[], repos=[], graphql=None, time_left=None)


def contents_of(db: sqlite3.Connection, now: int) -> Contents:
    server = servers.stored(db)
    shown = {name for (name,) in db.execute("SELECT repo FROM coverage")}
    graphql = _graphql_state(db, server) if server else None
    repos = [
        _status(db, repo, now, by_graphql=can_batch(graphql, repo, now, DEFAULT_RESERVE))
        for repo in repositories.everything(db)
        if repo.name in shown or _has_news(repo)
    ]
    quota, unreached = servers.last_quota(db), list(follows.requested_repos(db))
    conditions = Conditions(now, servers.request_seconds(db), quota, is_paced=bool(server and server.is_cloud))
    work = [repo.requests for repo in repos if not repo.coverage.is_finished]
    return Contents(
        api_url=server.api_url if server else None,
        quota=quota,
        owners=follows.owners(db),
        unreached_repos=unreached,
        repos=repos,
        graphql=graphql,
        time_left=None if unreached else time_left(work, conditions),
    )


def _graphql_state(db: sqlite3.Connection, server: Server) -> GraphQLState | None:
    state = servers.graphql_state(db, server)
    # An Enterprise Server may send no quota, and then only what GraphQL read shows that it is in use.
    if state != GraphQLState() or db.execute("SELECT 1 FROM attempts WHERE preview NOT NULL LIMIT 1").fetchone():
        return state
    return None


def _has_news(repo: Repository) -> bool:
    """A repository that could never be read has no history, but the reason is still worth showing."""
    return repo.following != Following.FORGOTTEN and bool(repo.error or repo.finished_at)


def _status(db: sqlite3.Connection, repo: Repository, now: int, *, by_graphql: bool) -> RepoStatus:
    stored = windows.load(db, repo.id)
    since = stored[-1].starts_at if stored else now
    last = repo.synced_at if repo.finished_at and repo.synced_at else max(now, repo.synced_at or 0)
    [coverage] = coverage_of(db, Selection((repo.name,), since, last + 1))

    def counts(query: str) -> Counter[str]:
        return Counter(dict(db.execute(query, {"repo": repo.name})))

    [runs] = db.execute("SELECT count(*) FROM runs WHERE repo_id = ?", (repo.id,)).fetchone()
    messages = counts(
        f"""
        SELECT message, count(DISTINCT job_id) FROM job_annotations
        WHERE job_id IN (SELECT job_id FROM job_outcomes WHERE repo = :repo AND cause = 'unknown')
        AND {IS_AN_UNKNOWN_ERROR} GROUP BY 1
        """
    )
    requests = requests_left(db, repo, STAGES[Depth.JOBS], 0, by_graphql=by_graphql)
    requests.rest[Stage.NEW_RUNS] = max(requests.rest[Stage.NEW_RUNS], len(coverage.missing))
    wrong_previews, checked_previews = workload.disagreements(db, repo.id)
    return RepoStatus(
        coverage=coverage,
        runs=runs,
        unread_attempts=counts(
            "SELECT unread_reason, count(*) FROM attempt_outcomes WHERE repo = :repo AND cause = 'unread' GROUP BY 1"
        ),
        requests=requests,
        failed_fetches=list(failed_fetches.load(db, repo.id).values()),
        jobs_by_unknown_message=dict(messages.most_common(MOST_MESSAGES)),
        missing_files=missing_files(db, repo),
        wrong_previews=wrong_previews,
        checked_previews=checked_previews,
    )
