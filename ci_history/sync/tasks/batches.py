"""Reads many suites or jobs in one GraphQL query. What it leaves in doubt is marked, so that REST fetches it."""

import sqlite3
from collections.abc import Iterator, Sequence

from ci_history.causes.vocabulary import STOPPED
from ci_history.github.endpoints import checks
from ci_history.github.graphql import OFF_AFTER_REFUSAL_SECONDS, GraphQL, NodeQuery, Nodes
from ci_history.github.values import SuitePreview
from ci_history.store import previews, repositories, servers, verdicts
from ci_history.store.failed_fetches import FetchKey, Subject
from ci_history.store.previews import JobNode, SuiteRef
from ci_history.sync.source import RepoSource
from ci_history.sync.task import Saved, Task
from ci_history.times import MINUTE


class Batch(Task[Nodes]):
    key = FetchKey(Subject.BATCH)

    def __init__(self, graphql: GraphQL, repo_id: int, query: NodeQuery, node_ids: Sequence[str]) -> None:
        self._graphql = graphql
        self._repo_id = repo_id
        self._query = query
        self._node_ids = node_ids

    def fetch(self, source: RepoSource) -> Iterator[Nodes]:
        yield self._graphql.nodes(source.name, self._query, self._node_ids)

    def save(self, db: sqlite3.Connection, result: Nodes, now: int) -> Saved:
        servers.save_graphql_state(db, self._graphql.state)
        if result.is_forbidden:
            repositories.update(db, self._repo_id, graphql_off_until=now + OFF_AFTER_REFUSAL_SECONDS)
        return Saved()


class ReadSuites(Batch):
    def __init__(self, graphql: GraphQL, repo_id: int, suites: Sequence[SuiteRef]) -> None:
        super().__init__(graphql, repo_id, checks.SUITES, [suite.node_id for suite in suites])
        self._suites = suites

    def save(self, db: sqlite3.Connection, result: Nodes, now: int) -> Saved:
        suites = {
            position: checks.parse_suite(result.found.get(position), self._suites[position].suite_id)
            for position in sorted(result.doubtful.union(result.found))
        }
        # An overworked GraphQL empties the rest of its reply in silence.
        last_with_jobs = max((position for position, suite in suites.items() if suite and suite.has_jobs), default=-1)
        for position, suite in suites.items():
            asked = self._suites[position]
            is_sound = suite and position <= last_with_jobs and _fits(suite, asked)
            is_usable = suite and is_sound and not previews.any_is_stored(db, suite)
            previews.save_suite(db, asked.run_id, suite if is_usable else None)
        return super().save(db, result, now)


class ReadJobs(Batch):
    def __init__(self, graphql: GraphQL, repo_id: int, jobs: Sequence[JobNode]) -> None:
        super().__init__(graphql, repo_id, checks.JOBS, [job.node_id for job in jobs])
        self._jobs = jobs

    def save(self, db: sqlite3.Connection, result: Nodes, now: int) -> Saved:
        attempts = set()
        for position in result.doubtful.union(result.found):
            job = self._jobs[position]
            read = checks.parse_annotations(result.found.get(position), job.check_run_id)
            # An overworked GraphQL can empty a list in silence, and a stopped job nearly always has a message.
            is_suspect = not read and job.conclusion in STOPPED
            previews.save_annotations(db, job.id, None if is_suspect else read)
            attempts.add((job.run_id, job.attempt))
        for run_id, number in sorted(attempts):
            verdicts.classify_attempt(db, run_id, number)
        return super().save(db, result, now)


def _fits(suite: SuitePreview, asked: SuiteRef) -> bool:
    """Whether the suite can stand in for the attempt's job list."""
    jobs = suite.stopped_jobs
    was_run_again = suite.conclusion != asked.conclusion or any(
        job.completed_at > asked.ended_at + MINUTE for job in jobs
    )
    if was_run_again or any(job.conclusion not in STOPPED for job in jobs):
        return False
    if not jobs:
        return not suite.has_jobs and asked.conclusion == "cancelled"
    # Only its labels tell a job that GitHub refused from a test reporter's check.
    return all(job.started_at or job.conclusion == "cancelled" for job in jobs)
