"""Works out how far a sync has got, for someone who is watching."""

import sqlite3

from ci_history.app.shared.feedback import ShowProgress, SyncProgress
from ci_history.github.client import Client
from ci_history.github.graphql import GraphQL
from ci_history.store import repositories, servers
from ci_history.store.repositories import Repository
from ci_history.sync.depth import STAGES, Stage
from ci_history.sync.loop import Position
from ci_history.sync.read_ahead import ReadAhead
from ci_history.sync.requests_left import days_with_causes, requests_left
from ci_history.sync.targets import SyncRequest
from ci_history.sync.time_left import Conditions, TimeLeft, time_left

RECOUNT_SECONDS = 1
RECOUNT_SHARE = 0.05  # Counting a huge backlog may take this share of the sync's time.


class ProgressMeter:
    def __init__(
        self, db: sqlite3.Connection, client: Client, graphql: GraphQL | None, request: SyncRequest, show: ShowProgress
    ) -> None:
        self._db = db
        self._client = client
        self._graphql = graphql
        self._request = request
        self._show = show
        self._recount_at = client.budget.clock.monotonic()
        self._counted_stage: Stage | None = None
        self._days: tuple[int, int] | None = None
        self._time: TimeLeft | None = None

    def __call__(self, position: Position) -> None:
        budget = self._client.budget
        began = budget.clock.monotonic()
        if began >= self._recount_at or position.stage != self._counted_stage:
            self._recount(position)
            self._counted_stage = position.stage
            self._recount_at = began + max(RECOUNT_SECONDS, (budget.clock.monotonic() - began) / RECOUNT_SHARE)
        self._show(SyncProgress(position.repo, position.stage, budget.charged, budget.limits, self._days, self._time))

    def _recount(self, position: Position) -> None:
        self._days = self._time = None
        if position.stage is Stage.NEW_RUNS or not position.all_are_open:
            return
        repos = [repositories.get(self._db, repo_id) for repo_id in position.repo_ids]
        now, request = self._client.now(), self._request
        since = request.since.resolve(now) if request.since and not request.follow else 0
        if since and len(repos) == 1:
            self._days = days_with_causes(self._db, repos[0], since, now)
        self._time = self._time_left(repos, since, position.stopwatch.request_seconds)

    def _time_left(self, repos: list[Repository], since: int, request_seconds: float | None) -> TimeLeft | None:
        budget, stages = self._client.budget, STAGES[self._request.depth]
        limits = budget.limits
        conditions = Conditions(
            now=budget.now(),
            request_seconds=servers.request_seconds(self._db) if request_seconds is None else request_seconds,
            quota=budget.quota,
            is_paced=self._client.server.is_cloud,
            reserve=limits.reserve,
            requests_made=budget.charged,
        )
        work = [requests_left(self._db, repo, stages, since, by_graphql=self._can_batch(repo)) for repo in repos]
        left = time_left(work, conditions)
        if left is None or left.seconds > budget.seconds_left():
            return None
        if limits.max_requests is not None and budget.charged + left.requests > limits.max_requests:
            return None  # This sync will stop before the work is done, and the count of requests shows when.
        return left

    def _can_batch(self, repo: Repository) -> bool:
        return ReadAhead(self._db, self._client, self._graphql, repo.id).usable() is not None
