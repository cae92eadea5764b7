"""Fetches just what it takes to explain one run."""

import sqlite3
from typing import Any

from ci_history.github.client import Client
from ci_history.github.graphql import GraphQL
from ci_history.store import backlog, open_jobs, servers, workflows
from ci_history.sync import reading_order
from ci_history.sync.planner import task_for
from ci_history.sync.repo_session import RepoSession
from ci_history.sync.task import Task
from ci_history.sync.tasks.annotations import ChecksForbidden, ReadAnnotations
from ci_history.sync.tasks.open_jobs import PeekAtJobs
from ci_history.sync.tasks.repository import ListWorkflows
from ci_history.sync.tasks.runs import FetchNamedRun, ListPossibleSuccessors, RefreshRun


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
    name_workflows(session)
    fetch_causes(session, run_id)
    fetch_details(session, run_id)


def name_workflows(session: RepoSession) -> None:
    if workflows.need_looking_up(session.db, session.repo_id):
        session.run(ListWorkflows(session.db, session.repo_id))


def fetch_causes(session: RepoSession, run_id: int) -> None:
    """Fetches why each attempt stopped, and the runs that may have replaced it."""
    _fetch_pending(session, run_id, with_steps=False)
    for stopped_at in backlog.stops_outside_listing(session.db, run_id).values():
        session.run(ListPossibleSuccessors(session.repo_id, stopped_at))


def fetch_details(session: RepoSession, run_id: int) -> None:
    """Fetches the steps, the other jobs' causes, and how the run that replaced it ended."""
    db, repo_id = session.db, session.repo_id
    _fetch_pending(session, run_id, with_steps=True)
    while not session.annotations_refused and (job := reading_order.next_job_apart(db, run_id)):
        _run(session, session.read_ahead.batch_of_run(run_id) or ReadAnnotations(repo_id, job, [job]))
    for successor in backlog.unfinished_successors(db, run_id):
        session.run(RefreshRun(db, repo_id, successor))
    for run in open_jobs.unfinished(db, repo_id, session.client.now()):
        if run.run_id == run_id:
            session.run(PeekAtJobs(db, repo_id, run))


def _fetch_pending(session: RepoSession, run_id: int, *, with_steps: bool) -> None:
    while pending := reading_order.pending_cause(session.db, run_id, with_steps=with_steps):
        if pending.missing.is_annotations and session.annotations_refused:
            return
        batch = session.read_ahead.batch_of_run(run_id) if pending.missing.is_annotations else None
        _run(session, batch or task_for(session.db, session.repo_id, pending))


def _run(session: RepoSession, task: Task[Any]) -> None:
    try:
        session.run(task)
    except ChecksForbidden:
        session.update(checks_forbidden=True)
        session.annotations_refused = True
        raise
