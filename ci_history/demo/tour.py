"""Runs the real sync against the simulated GitHub."""

from pathlib import Path

import httpx

from ci_history.clock import Clock
from ci_history.demo import API_URL, shop
from ci_history.demo.github import SimulatedGitHub
from ci_history.errors import CihistError
from ci_history.github.budget import Limits, RequestBudget
from ci_history.github.client import Client
from ci_history.github.credentials import Token
from ci_history.github.server import Server
from ci_history.store import repositories, servers
from ci_history.store.connection import transaction
from ci_history.store.database import open_database
from ci_history.store.lock import fetch_lock
from ci_history.sync.loop import sync
from ci_history.sync.targets import SyncRequest
from ci_history.times import DAY, Moment

DAYS = 28


def sync_demo(path: Path) -> int:
    """Replaces an earlier demo's data, and refuses any other. Returns the requests that it took."""
    clock, server = Clock(), Server(API_URL)
    repo = shop.build(int(clock.now()), DAYS)
    repo.id = 1  # the same each time, so that it stays one repository
    transport = httpx.MockTransport(SimulatedGitHub([repo], clock))
    with (
        Client(server, Token("simulated"), RequestBudget(Limits(), clock, paced=False), transport) as client,
        open_database(path, create=True) as db,
        fetch_lock(path),
    ):
        if servers.stored(db) not in (None, server):
            raise CihistError(f"{path} holds real history, and was left untouched; give the demo another --db")
        with transaction(db):
            for earlier in repositories.everything(db):
                repositories.delete_history(db, earlier.id)
        since = Moment((DAYS + 1) * DAY, is_age=True)
        return sync(db, client, SyncRequest((shop.NAME,), since=since, follow=False)).requests
