"""Fetches just what it takes to explain one run."""

import sqlite3
from typing import Any

from ci_history.github.client import Client
from ci_history.github.graphql import GraphQL
from ci_history.store import backlog, servers, workflows
from ci_history.sync import reading_order
from ci_history.sync.planner import task_for
from ci_history.sync.repo_session import RepoSession
from ci_history.sync.task import Task
from ci_history.sync.tasks.annotations import ChecksForbidden, ReadAnnotations
from ci_history.sync.tasks.repository import ListWorkflows
from ci_history.sync.tasks.runs import FetchNamedRun, ListPossibleSuccessors


def open_repository(db: sqlite3.Connection, client: Client, graphql: GraphQL | None, name: str) -> RepoSession:
    servers.refuse_another(db, client.server)
    return RepoSession.open(db, client, name, graphql)


def fetch_run(session: RepoSession, named_id: int, *, is_job: bool) -> int:
    """Fetches the run itself, by its own id or by a job's, and returns its id."""
    task = FetchNamedRun(session.repo_id, named_id, is_job=is_job)
    session.run(task)
    assert task.run_id is not None
    return task.run_id


def fetch_evidence(session: RepoSession, run_id: int) -> None:
    db, repo_id = session.db, session.repo_id
    if workflows.need_looking_up(db, repo_id):
        session.run(ListWorkflows(db, repo_id))
    try:
        while pending := reading_order.pending_cause(db, run_id):
            batch = session.read_ahead.batch_of_run(run_id) if pending.missing.is_annotations else None
            session.run(batch or task_for(db, repo_id, pending))
        while job := reading_order.next_job_apart(db, run_id):
            task: Task[Any] = session.read_ahead.batch_of_run(run_id) or ReadAnnotations(repo_id, job, [job])
            session.run(task)
    except ChecksForbidden:
        session.update(checks_forbidden=True)
        raise
    for stopped_at in backlog.stops_outside_listing(db, run_id):
        session.run(ListPossibleSuccessors(repo_id, stopped_at))
