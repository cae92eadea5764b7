"""Chooses what of one repository's backlog GraphQL reads next. It makes no request."""

import sqlite3
from dataclasses import dataclass

from ci_history.causes.missing import MissingEvidence
from ci_history.github.client import Client
from ci_history.github.endpoints.checks import JOBS, SUITES
from ci_history.github.graphql import GraphQL
from ci_history.store import previews, repositories
from ci_history.store.previews import JobNode
from ci_history.sync.batching import can_batch
from ci_history.sync.tasks.annotations import LAG_SECONDS
from ci_history.sync.tasks.batches import Batch, ReadJobs, ReadSuites

LAST_REQUESTS = 3  # With so few left, a short batch is sent as it is.


@dataclass(frozen=True)
class NextBatch:
    task: Batch | None  # It is None while the batch is so short that REST costs no more.
    attempts: set[tuple[int, int]]
    should_fill_up: bool  # Other work may add to it, and so goes first.


class ReadAhead:
    def __init__(self, db: sqlite3.Connection, client: Client, graphql: GraphQL | None, repo_id: int) -> None:
        self._db = db
        self._client = client
        self._graphql = graphql
        self._repo_id = repo_id

    def next_batch(self, missing: MissingEvidence, since: int) -> NextBatch | None:
        """Gives None where REST has to fetch that evidence."""
        if missing is MissingEvidence.STOPPED_JOBS and (graphql := self.usable()):
            size = graphql.batch_size(SUITES)
            suites = previews.suites_to_read(self._db, self._repo_id, since, self._settled_before(), size)
            attempts = {(suite.run_id, 1) for suite in suites}
            return NextBatch(ReadSuites(graphql, self._repo_id, suites), attempts, self._can_grow(len(suites), size))
        if missing.is_annotations and (graphql := self.usable()):
            size = graphql.batch_size(JOBS)
            jobs = previews.jobs_to_read(self._db, self._repo_id, missing, since, self._settled_before(), size)
            attempts = {(job.run_id, job.attempt) for job in jobs}
            return NextBatch(self._read_jobs(graphql, jobs), attempts, self._can_grow(len(jobs), size))
        return None

    def batch_of_run(self, run_id: int) -> Batch | None:
        if graphql := self.usable():
            jobs = previews.stopped_jobs_of_run(self._db, run_id, self._settled_before(), graphql.batch_size(JOBS))
            return self._read_jobs(graphql, jobs)
        return None

    def _read_jobs(self, graphql: GraphQL, jobs: list[JobNode]) -> Batch | None:
        return ReadJobs(graphql, self._repo_id, jobs) if len(jobs) >= JOBS.smallest_batch else None

    def usable(self) -> GraphQL | None:
        repo = repositories.get(self._db, self._repo_id)
        state = self._graphql.state_for(repo.name) if self._graphql else None
        return self._graphql if can_batch(state, repo, self._client.now(), self._client.budget.reserve) else None

    def _settled_before(self) -> int:
        """GitHub's message can come late, and only REST can ask again for free."""
        return self._client.now() - LAG_SECONDS

    def _can_grow(self, length: int, size: int) -> bool:
        return length < size and self._client.budget.requests_left() > LAST_REQUESTS
