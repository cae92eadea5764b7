"""Sets up what every fetch needs: the token, the lock, the database and the client."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from ci_history.cli.console import complain, progress_line, tell_a_terminal
from ci_history.cli.options import Settings
from ci_history.clock import Clock
from ci_history.github.budget import Limits, RequestBudget
from ci_history.github.client import Client
from ci_history.github.token_lookup import find_credentials
from ci_history.store.database import open_database
from ci_history.store.lock import fetch_lock
from ci_history.sync.depth import Stage
from ci_history.sync.loop import Outcome, sync
from ci_history.sync.targets import SyncRequest

_STAGES = {
    Stage.NEW_RUNS: "new runs",
    Stage.CAUSES: "runs and causes",
    Stage.STOPPED_JOBS: "the other stopped jobs",
    Stage.GREEN_JOBS: "the jobs of green runs",
    Stage.GREEN_ANNOTATIONS: "the annotations of green jobs",
}


@contextmanager
def connected(settings: Settings, limits: Limits) -> Iterator[tuple[sqlite3.Connection, Client]]:
    budget = RequestBudget(limits, Clock(), paced=settings.server.is_cloud)  # Enterprise Server sets no pace by default
    with (
        Client(settings.server, find_credentials(settings.server, budget.now), budget) as client,
        fetch_lock(settings.path),
        open_database(settings.path, create=True) as db,
    ):
        yield db, client


def run_sync(settings: Settings, request: SyncRequest, limits: Limits) -> Outcome:
    with connected(settings, limits) as (db, client), progress_line() as show:
        outcome = sync(
            db, client, request, lambda repo, stage, spent: show(f"{repo}: {_STAGES[stage]}; {spent:,} requests")
        )
    for problem in outcome.problems:
        complain(problem)
    if outcome.pause:
        tell_a_terminal(f"Unfinished: {outcome.pause}. The next sync goes on from here.")
    return outcome
