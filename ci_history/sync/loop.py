"""Runs a sync: repositories take turns, and go down the ladder of depths together."""

import sqlite3
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from ci_history.errors import CihistError, Exit, Paused
from ci_history.github.client import Client
from ci_history.github.errors import Outage, TokenRefused
from ci_history.store import follows, repositories, servers
from ci_history.store.connection import transaction
from ci_history.store.repositories import DISPLACED, Following
from ci_history.sync import owners, targets
from ci_history.sync.depth import LAST_STAGE, Stage
from ci_history.sync.repo_session import NameTaken, RepoSession
from ci_history.sync.repo_sync import RepoSync
from ci_history.sync.source import RepositoryMissing
from ci_history.sync.targets import SyncRequest, Target
from ci_history.times import MINUTE

POLL_AGAIN_SECONDS = 5 * MINUTE
RESERVE_PAST_CAUSES = 0.5
MOST_COMPLAINTS = 5  # This is for one repository, and `status` has the rest.

_STOPS_EVERYTHING = (Paused, Outage, TokenRefused)

Progress = Callable[[str, Stage, int], None]  # It is told the repository, the stage and the requests charged so far.


@dataclass
class Outcome:
    problems: list[str] = field(default_factory=list)  # These are spoken of even to cron.
    pause: str | None = None  # This is spoken of only to a terminal.
    failed: bool = False
    unfinished: bool = False
    token_refused: bool = False
    repositories: int = 0
    requests: int = 0

    @property
    def exit_code(self) -> Exit:
        return Exit.ERROR if self.failed else Exit.UNFINISHED if self.unfinished else Exit.DONE

    def note(self, problem: CihistError, subject: str | None = None) -> None:
        self.problems.append(f"{subject}: {problem}" if subject else str(problem))
        self.failed |= problem.exit_code == Exit.ERROR
        self.unfinished |= problem.exit_code == Exit.UNFINISHED


def sync(db: sqlite3.Connection, client: Client, request: SyncRequest, progress: Progress | None = None) -> Outcome:
    servers.refuse_another(db, client.server)
    return _Sync(db, client, request, progress).run()


class _Sync:
    def __init__(self, db: sqlite3.Connection, client: Client, request: SyncRequest, progress: Progress | None) -> None:
        self._db = db
        self._client = client
        self._request = request
        self._progress = progress or (lambda name, stage, charged: None)
        self._last_stage = LAST_STAGE[request.depth]
        self._outcome = Outcome()
        self._targets: deque[Target] = deque()
        self._repo_syncs: dict[int, RepoSync] = {}
        self._opened: set[int] = set()

    def run(self) -> Outcome:
        targets.remember(self._db, self._request, self._client.now())
        try:
            self._discover()
            self._targets.extend(targets.repositories_in(self._db, self._request))
            while not self._round():
                for repo_sync in list(self._repo_syncs.values()):
                    with self._isolated(Target(repo_sync.session.name)):
                        repo_sync.poll()
        except Paused as pause:
            self._outcome.pause, self._outcome.unfinished = str(pause), True
            self._conclude(whole=False)
        except (Outage, TokenRefused) as problem:
            self._conclude(whole=False)
            self._outcome.note(problem)
            self._outcome.token_refused = isinstance(problem, TokenRefused)
            for target in targets.repositories_in(self._db, self._request):
                if repo := repositories.find(self._db, target.name):
                    repositories.update(self._db, repo.id, error=str(problem))
        else:
            self._conclude(whole=True)
        return self._outcome

    def _discover(self) -> None:
        for owner in targets.owners_in(self._db, self._request):
            try:
                owners.discover(self._db, self._client, owner)
            except _STOPS_EVERYTHING:
                raise
            except CihistError as problem:
                self._outcome.note(problem, owner.name)
                follows.save_owner(self._db, replace(owner, error=str(problem)))

    def _round(self) -> bool:
        """Returns False if it broke off to look for new runs."""
        while self._targets:
            self._open(self._targets.popleft())
        until = self._client.budget.clock.monotonic() + POLL_AGAIN_SECONDS
        if not self._take_turns(Stage.CAUSES, until):
            return False
        for repo_sync in self._repo_syncs.values():
            repo_sync.retries.release_due(self._client.now())
        stages = [stage for stage in Stage if Stage.CAUSES <= stage <= max(Stage.CAUSES, self._last_stage)]
        return all(self._take_turns(stage, until) for stage in stages) and not self._targets

    def _take_turns(self, stage: Stage, until: float) -> bool:
        budget = self._client.budget
        if stage > Stage.CAUSES:
            budget.reserve = max(budget.limits.reserve, RESERVE_PAST_CAUSES)
        queue = deque(self._repo_syncs.values())
        while queue and budget.clock.monotonic() < until:
            repo_sync = queue.popleft()
            self._progress(repo_sync.session.name, stage, budget.charged)
            with self._isolated(Target(repo_sync.session.name)):
                if repo_sync.step(stage):
                    queue.append(repo_sync)
        budget.reserve = budget.limits.reserve
        return not queue

    def _open(self, target: Target) -> None:
        self._progress(target.name, Stage.NEW_RUNS, self._client.budget.charged)

        def since() -> int | None:
            return None if target.since is None else target.since.resolve(self._client.now())

        with self._isolated(target):
            session = RepoSession.open(self._db, self._client, target.name)
            if target.follow:
                session.update(following=Following.BY_NAME)
            if session.repo_id not in self._opened:
                self._opened.add(session.repo_id)
                horizon = 0 if self._request.follow else since() or 0
                self._repo_syncs[session.repo_id] = RepoSync(session, self._last_stage, horizon)
                self._repo_syncs[session.repo_id].poll(since)
            if target.follow:
                follows.drop_requested_repo(self._db, target.name)

    @contextmanager
    def _isolated(self, target: Target) -> Iterator[None]:
        """One repository's error ends its own share of the sync, and no other's."""
        try:
            yield
        except _STOPS_EVERYTHING:
            raise
        except NameTaken as taken:
            # The newcomer is synced under the name, and the old repository by its id.
            old = taken.displaced
            self._repo_syncs.pop(old.id, None)
            self._opened.discard(old.id)
            self._targets.append(replace(target, follow=target.follow or old.is_followed))
            self._targets.extend([Target(old.name)] if old.is_followed else [])
        except CihistError as problem:
            self._outcome.note(problem, target.name)
            missing = isinstance(problem, RepositoryMissing)
            if missing:
                follows.drop_requested_repo(self._db, target.name)
            if repo := repositories.find(self._db, target.name):
                self._repo_syncs.pop(repo.id, None)
                repositories.update(self._db, repo.id, error=str(problem))
                if missing and (repo.following == Following.BY_OWNER or DISPLACED in repo.name):
                    repositories.unfollow(self._db, repo)

    def _conclude(self, *, whole: bool) -> None:
        outcome, budget = self._outcome, self._client.budget
        outcome.repositories, outcome.requests = len(self._repo_syncs), budget.charged
        with transaction(self._db):
            for repo_sync in self._repo_syncs.values():
                name, retries = repo_sync.session.name, repo_sync.retries
                if whole:
                    retries.drop_outdated()
                complaints = [f"{complaint}; it will be tried again" for complaint in retries.complaints]
                if len(complaints) > MOST_COMPLAINTS:
                    complaints[MOST_COMPLAINTS:] = [f"{len(complaints) - MOST_COMPLAINTS} more: see `cihist status`"]
                complaints += [str(repo_sync.forbidden)] if repo_sync.forbidden else []
                outcome.problems += [f"{name}: {complaint}" for complaint in complaints]
                outcome.unfinished |= bool(retries.failed or repo_sync.forbidden)
                repo_sync.session.update(error=complaints[-1] if complaints else None)
            if budget.quota:
                servers.save_quota(self._db, budget.quota)
