"""Fetches just what it takes to explain one run."""

import sqlite3

from ci_history.causes import successors
from ci_history.errors import CihistError
from ci_history.github.client import Client
from ci_history.github.values import parse_run, required
from ci_history.store import backlog, runs, servers, verdicts, workflows
from ci_history.store.backlog import Need
from ci_history.store.database import transaction
from ci_history.sync import annotation_lists
from ci_history.sync.evidence import EvidenceFetcher
from ci_history.sync.listing import fetch_page
from ci_history.sync.remote import Remote


def open_repository(db: sqlite3.Connection, client: Client, name: str) -> Remote:
    servers.refuse_another(db, client.server)
    return Remote.named(db, client, name)


def run_of_job(remote: Remote, job_id: int) -> int:
    return required(_get(remote, "job", job_id), "run_id", int)


def fetch_run(remote: Remote, run_id: int, *, refresh: bool) -> None:
    """With `refresh`, the run itself is asked for, not only its evidence."""
    db, client = remote.db, remote.client
    if refresh:
        run = parse_run(_get(remote, "run", run_id))
        with transaction(db):
            runs.save_runs(db, remote.repo.id, [run], client.now())
    if workflows.need_looking_up(db, remote.repo.id):
        remote.look_up_workflows()

    evidence = EvidenceFetcher(remote)
    while lack := next((lack for lack in backlog.of_run(db, run_id) if lack.need <= Need.TELLING_ANNOTATIONS), None):
        evidence.supply(lack)
    while job := verdicts.next_job_apart(db, run_id):
        annotation_lists.fetch(remote, [job])

    for stopped_at in backlog.stops_outside_listing(db, run_id):
        first, last = stopped_at - successors.SECONDS_BEFORE, stopped_at + successors.SECONDS_AFTER
        neighbours = fetch_page(remote, first, last, 1).runs
        with transaction(db):
            runs.save_runs(db, remote.repo.id, neighbours, client.now())


def _get(remote: Remote, noun: str, number: int) -> object:
    reply = remote.get_unless_gone(f"/actions/{noun}s/{number}")
    if reply is None:
        raise CihistError(f"GitHub has no {noun} {number}; by default it deletes them after 90 days")
    return reply.json
