"""Every way into a fetch. This loads httpx, so the use cases that seldom fetch import it only when they must."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace

import httpx

from ci_history.app.shared.feedback import Feedback, say_nothing
from ci_history.app.shared.progress import ProgressMeter
from ci_history.app.shared.references import BranchRef, CommitRef, ManyRef, PullRequestRef, RunRef
from ci_history.app.shared.settings import SIMULATED_API_URL, Settings
from ci_history.clock import Clock
from ci_history.errors import CihistError
from ci_history.github.budget import Limits, RequestBudget
from ci_history.github.client import Client
from ci_history.github.credentials import Token
from ci_history.github.graphql import GraphQL
from ci_history.github.server import Server
from ci_history.github.token_lookup import find_credentials
from ci_history.store import from_files, repositories, servers
from ci_history.store.connection import transaction
from ci_history.store.database import open_database
from ci_history.store.lock import fetch_lock
from ci_history.sync import one_run
from ci_history.sync.loop import Outcome as Outcome
from ci_history.sync.loop import sync
from ci_history.sync.many_runs import ManyRuns
from ci_history.sync.repo_session import RepoSession
from ci_history.sync.targets import SyncRequest as SyncRequest
from ci_history.sync.tasks.pull_requests import FetchPullRequest
from ci_history.times import Moment

MAX_EXPLAIN_REQUESTS = 200


@dataclass(frozen=True)
class FetchedRun:
    ref: RunRef  # Where a job was asked for, this is the run that it led to.
    problem: CihistError | None  # This stopped the fetch, if anything did.


def run_sync(settings: Settings, request: SyncRequest, limits: Limits, clock: Clock, feedback: Feedback) -> Outcome:
    limits = replace(limits, offers_wait=request.follow)  # Only `cihist sync` follows, and only it has --wait.
    with _connected(settings, limits, clock) as (db, client), feedback.progress() as show:
        graphql = _graphql(settings, db, client)
        # The estimate takes queries, which cron should not pay for.
        progress = None if show is say_nothing else ProgressMeter(db, client, graphql, request, show)
        outcome = sync(db, client, graphql, request, progress)
    for problem in outcome.problems:
        feedback.complain(problem)
    if outcome.pause:
        feedback.remark(f"Not finished: {outcome.pause}. The next sync goes on from here.")
    return outcome


def fetch_run(settings: Settings, repo: str, ref: RunRef, clock: Clock, *, refresh: bool) -> FetchedRun:
    """Fetches a run's evidence, and with `refresh` the run itself too."""
    try:
        with _session(settings, repo, clock) as session:
            if refresh:
                ref = RunRef(one_run.fetch_run(session, ref.id, is_job=ref.is_job), repo)
            one_run.fetch_evidence(session, ref.id)
    except CihistError as problem:
        return FetchedRun(ref, problem)
    return FetchedRun(ref, None)


def fetch_runs(settings: Settings, repo: str, ref: ManyRef, clock: Clock) -> CihistError | None:
    """Gives what kept the fetch from finishing, if anything did."""
    try:
        with _session(settings, repo, clock) as session:
            match ref:
                case CommitRef():
                    ManyRuns(session).fetch_commit(ref.sha)
                case PullRequestRef():
                    ManyRuns(session).fetch_pull_request(ref.number)
                case BranchRef():
                    ManyRuns(session).fetch_branch(ref.name, ref.fork_owner)
    except CihistError as problem:
        return problem
    return None


def fetch_pull_request(settings: Settings, repo: str, number: int, clock: Clock) -> None:
    """Fetches a pull request without the lock, since no sync asks for those."""
    _refuse_read_only(settings)
    with _connected(settings, Limits(reserve=0), clock, exclusive=False) as (db, client):
        session = one_run.open_repository(db, client, None, repo)
        session.run(FetchPullRequest(db, session.repo_id, number))


def sync_simulation(
    settings: Settings,
    repo: str,
    since: Moment,
    pull_requests: Iterable[int],
    transport: httpx.MockTransport,
    clock: Clock,
) -> None:
    """Replaces earlier simulated data, and refuses any other."""
    path, server = settings.path, Server(SIMULATED_API_URL)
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
        sync(db, client, _graphql(settings, db, client), SyncRequest((repo,), since=since, follow=False))
        # The simulator will be gone by the time that anyone asks about a pull request.
        session = one_run.open_repository(db, client, None, repo)
        for number in pull_requests:
            session.run(FetchPullRequest(db, session.repo_id, number))


@contextmanager
def _session(settings: Settings, repo: str, clock: Clock) -> Iterator[RepoSession]:
    _refuse_read_only(settings)
    with _connected(settings, Limits(MAX_EXPLAIN_REQUESTS), clock) as (db, client):
        session = one_run.open_repository(db, client, _graphql(settings, db, client), repo)
        try:
            yield session
        finally:
            with transaction(db):
                from_files.derive(db)


def _refuse_read_only(settings: Settings) -> None:
    """What is stored can still be shown, so this is told like any other fetch that fails."""
    path = settings.path.resolve()
    if path.exists() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
        raise CihistError(f"nothing can be fetched into {settings.path}, as it or its folder is read-only")


def new_client(settings: Settings, limits: Limits, clock: Clock) -> Client:
    budget = RequestBudget(limits, clock, paced=settings.server.is_cloud)  # Enterprise Server sets no pace by default.
    return Client(settings.server, find_credentials(settings.server, budget.time, settings.token_file), budget)


def _graphql(settings: Settings, db: sqlite3.Connection, client: Client) -> GraphQL | None:
    return GraphQL(client, servers.graphql_state(db, client.server)) if settings.use_graphql else None


@contextmanager
def _connected(
    settings: Settings, limits: Limits, clock: Clock, *, exclusive: bool = True
) -> Iterator[tuple[sqlite3.Connection, Client]]:
    """Sets up what every real fetch needs: the token, the client, the lock and the database."""
    with (
        new_client(settings, limits, clock) as client,
        fetch_lock(settings.path) if exclusive else nullcontext(),
        open_database(settings.path, create=True) as db,
    ):
        budget = client.budget
        remembered = budget.wait_until = servers.wait_until(db, settings.server)
        try:
            yield db, client
        finally:
            if budget.wait_until is not None and budget.wait_until != remembered:
                with transaction(db):
                    servers.save_wait_until(db, settings.server, budget.wait_until)
