"""Sets up what every fetch needs: the token, the lock, the database and the client."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from ci_history.cli.console import complain, progress_line, tell_a_terminal
from ci_history.cli.options import Place
from ci_history.clock import Clock
from ci_history.github.allowance import Allowance, Limits
from ci_history.github.client import Client
from ci_history.github.credentials import find_credentials
from ci_history.store.backlog import Need
from ci_history.store.database import open_database
from ci_history.store.lock import fetch_lock
from ci_history.sync.loop import Outcome, sync
from ci_history.sync.targets import Order

_RUNGS = {
    Need.OUTCOME: "new runs",
    Need.TELLING_ANNOTATIONS: "runs and causes",
    Need.OTHER_ANNOTATIONS: "the other stopped jobs",
    Need.GREEN_JOBS: "the jobs of green runs",
    Need.GREEN_ANNOTATIONS: "the annotations of green jobs",
}


@contextmanager
def connected(place: Place, limits: Limits) -> Iterator[tuple[sqlite3.Connection, Client]]:
    allowance = Allowance(limits, Clock(), paced=place.server.is_cloud)  # Enterprise Server sets no pace by default
    with (
        Client(place.server, find_credentials(place.server), allowance) as client,
        fetch_lock(place.path),
        open_database(place.path, create=True) as db,
    ):
        yield db, client


def run_sync(place: Place, order: Order, limits: Limits) -> Outcome:
    with connected(place, limits) as (db, client), progress_line() as show:
        outcome = sync(db, client, order, lambda repo, rung, spent: show(f"{repo}: {_RUNGS[rung]}; {spent:,} requests"))
    for problem in outcome.problems:
        complain(problem)
    if outcome.pause:
        tell_a_terminal(f"Unfinished: {outcome.pause}. The next sync goes on from here.")
    return outcome
