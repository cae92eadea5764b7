"""Fetches just what it takes to explain one run."""

import sqlite3

from ci_history.causes import successors
from ci_history.errors import CihistError
from ci_history.github.client import Client
from ci_history.github.values import parse_run, required
from ci_history.store import backlog, runs, servers, verdicts, workflows
from ci_history.store.backlog import MissingEvidence
from ci_history.store.database import transaction
from ci_history.sync import annotation_lists
from ci_history.sync.evidence import EvidenceFetcher
from ci_history.sync.listing import fetch_page
from ci_history.sync.repo_session import RepoSession


def open_repository(db: sqlite3.Connection, client: Client, name: str) -> RepoSession:
    servers.refuse_another(db, client.server)
    return RepoSession.named(db, client, name)


def run_of_job(session: RepoSession, job_id: int) -> int:
    return required(_get(session, "job", job_id), "run_id", int)


def fetch_run(session: RepoSession, run_id: int, *, refresh: bool) -> None:
    """With `refresh`, the run itself is asked for, not only its evidence."""
    db, client = session.db, session.client
    if refresh:
        run = parse_run(_get(session, "run", run_id))
        with transaction(db):
            runs.save_runs(db, session.repo.id, [run], client.now())
    if workflows.need_looking_up(db, session.repo.id):
        session.look_up_workflows()

    evidence = EvidenceFetcher(session)
    while pending_fetch := next(
        (
            pending_fetch
            for pending_fetch in backlog.of_run(db, run_id)
            if pending_fetch.need <= MissingEvidence.TELLING_ANNOTATIONS
        ),
        None,
    ):
        evidence.fetch(pending_fetch)
    while job := verdicts.next_job_apart(db, run_id):
        annotation_lists.fetch(session, [job])

    for stopped_at in backlog.stops_outside_listing(db, run_id):
        first, last = stopped_at - successors.SECONDS_BEFORE, stopped_at + successors.SECONDS_AFTER
        neighbours = fetch_page(session, first, last, 1).runs
        with transaction(db):
            runs.save_runs(db, session.repo.id, neighbours, client.now())


def _get(session: RepoSession, noun: str, number: int) -> object:
    reply = session.get_unless_gone(f"/actions/{noun}s/{number}")
    if reply is None:
        raise CihistError(f"GitHub has no {noun} {number}; by default it deletes them after 90 days")
    return reply.json
