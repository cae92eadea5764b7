"""Fetches just what it takes to explain one run."""

import sqlite3

from ci_history.causes import successors
from ci_history.errors import CihistError
from ci_history.github.client import Client
from ci_history.github.values import parse_run
from ci_history.store import backlog, runs, servers, verdicts, workflows
from ci_history.store.backlog import Need
from ci_history.store.database import transaction
from ci_history.sync import annotation_lists
from ci_history.sync.evidence import EvidenceFetcher
from ci_history.sync.listing import fetch_page
from ci_history.sync.remote import Remote


def fetch_run(db: sqlite3.Connection, client: Client, repo: str, run_id: int, *, refresh: bool) -> None:
    """With `refresh`, the run itself is asked for, not only its evidence."""
    servers.refuse_another(db, client.server)
    remote = Remote.named(db, client, repo)
    if refresh:
        reply = remote.get_unless_gone(f"/actions/runs/{run_id}")
        if reply is None:
            raise CihistError(f"GitHub has no run {run_id}; by default it deletes runs after 90 days")
        with transaction(db):
            runs.save_runs(db, remote.repo.id, [parse_run(reply.json)], client.now())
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
