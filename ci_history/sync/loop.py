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
from ci_history.store.backlog import Need
from ci_history.store.database import transaction
from ci_history.store.repositories import DISPLACED, Following
from ci_history.sync import owners, targets
from ci_history.sync.depth import Depth
from ci_history.sync.feed import Feed
from ci_history.sync.remote import NameTaken, Remote, RepositoryMissing
from ci_history.sync.targets import Order, Target
from ci_history.times import MINUTE

POLL_AGAIN_SECONDS = 5 * MINUTE
RESERVE_PAST_CAUSES = 0.5
MOST_COMPLAINTS = 5  # for one repository; `status` has the rest

_DEEPEST_NEED = {
    Depth.RUNS: 0,
    Depth.CAUSES: Need.TELLING_ANNOTATIONS,
    Depth.JOBS: Need.GREEN_JOBS,
    Depth.ALL: Need.GREEN_ANNOTATIONS,
}
_STOPS_EVERYTHING = (Paused, Outage, TokenRefused)

Progress = Callable[[str, Need, int], None]  # the repository, the rung, the requests charged so far


@dataclass
class Outcome:
    problems: list[str] = field(default_factory=list)  # spoken of, even to cron
    pause: str | None = None  # spoken of only to a terminal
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


def sync(db: sqlite3.Connection, client: Client, order: Order, progress: Progress | None = None) -> Outcome:
    servers.refuse_another(db, client.server)
    return _Sync(db, client, order, progress).run()


class _Sync:
    def __init__(self, db: sqlite3.Connection, client: Client, order: Order, progress: Progress | None) -> None:
        self._db = db
        self._client = client
        self._order = order
        self._progress = progress or (lambda name, rung, charged: None)
        self._needs = [need for need in Need if need <= _DEEPEST_NEED[order.depth]]
        self._outcome = Outcome()
        self._targets: deque[Target] = deque()
        self._feeds: dict[int, Feed] = {}
        self._opened: set[int] = set()

    def run(self) -> Outcome:
        targets.remember(self._db, self._order, self._client.now())
        try:
            self._discover()
            self._targets.extend(targets.repositories_in(self._db, self._order))
            while not self._round():
                for feed in list(self._feeds.values()):
                    with self._isolated(Target(feed.remote.repo.name)):
                        feed.poll()
        except Paused as pause:
            self._outcome.pause, self._outcome.unfinished = str(pause), True
            self._conclude(whole=False)
        except (Outage, TokenRefused) as problem:
            self._conclude(whole=False)
            self._outcome.note(problem)
            self._outcome.token_refused = isinstance(problem, TokenRefused)
            for target in targets.repositories_in(self._db, self._order):
                if repo := repositories.find(self._db, target.name):
                    repositories.update(self._db, repo.id, error=str(problem))
        else:
            self._conclude(whole=True)
        return self._outcome

    def _discover(self) -> None:
        for owner in targets.owners_in(self._db, self._order):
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
        until = self._client.allowance.clock.monotonic() + POLL_AGAIN_SECONDS
        if not self._take_turns(Need.TELLING_ANNOTATIONS, until):
            return False
        for feed in self._feeds.values():
            feed.troubles.release_due(self._client.now())
        rungs = [Need.TELLING_ANNOTATIONS, *(need for need in self._needs if need > Need.TELLING_ANNOTATIONS)]
        return all(self._take_turns(rung, until) for rung in rungs) and not self._targets

    def _take_turns(self, rung: Need, until: float) -> bool:
        allowance = self._client.allowance
        if rung > Need.TELLING_ANNOTATIONS:
            allowance.reserve = max(allowance.limits.reserve, RESERVE_PAST_CAUSES)
        queue = deque(self._feeds.values())
        while queue and allowance.clock.monotonic() < until:
            feed = queue.popleft()
            self._progress(feed.remote.repo.name, rung, allowance.charged)
            with self._isolated(Target(feed.remote.repo.name)):
                if feed.step(rung):
                    queue.append(feed)
        allowance.reserve = allowance.limits.reserve
        return not queue

    def _open(self, target: Target) -> None:
        self._progress(target.name, Need.OUTCOME, self._client.allowance.charged)

        def since() -> int | None:
            return None if target.since is None else target.since.resolve(self._client.now())

        with self._isolated(target):
            remote = Remote.named(self._db, self._client, target.name)
            if target.follow:
                remote.update(following=Following.BY_NAME)
            if remote.repo.id not in self._opened:
                self._opened.add(remote.repo.id)
                horizon = 0 if self._order.follow else since() or 0
                self._feeds[remote.repo.id] = Feed(remote, self._needs, horizon)
                self._feeds[remote.repo.id].poll(since)
            if target.follow:
                follows.drop_wish(self._db, target.name)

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
            self._feeds.pop(old.id, None)
            self._opened.discard(old.id)
            self._targets.append(replace(target, follow=target.follow or old.is_followed))
            self._targets.extend([Target(old.name)] if old.is_followed else [])
        except CihistError as problem:
            self._outcome.note(problem, target.name)
            missing = isinstance(problem, RepositoryMissing)
            if missing:
                follows.drop_wish(self._db, target.name)
            if repo := repositories.find(self._db, target.name):
                self._feeds.pop(repo.id, None)
                repositories.update(self._db, repo.id, error=str(problem))
                if missing and (repo.following == Following.BY_OWNER or DISPLACED in repo.name):
                    repositories.unfollow(self._db, repo)

    def _conclude(self, *, whole: bool) -> None:
        outcome, allowance = self._outcome, self._client.allowance
        outcome.repositories, outcome.requests = len(self._feeds), allowance.charged
        with transaction(self._db):
            for feed in self._feeds.values():
                name, troubles = feed.remote.repo.name, feed.troubles
                if whole:
                    troubles.drop_outdated()
                complaints = [f"{complaint}; it will be tried again" for complaint in troubles.complaints]
                if len(complaints) > MOST_COMPLAINTS:
                    complaints[MOST_COMPLAINTS:] = [f"{len(complaints) - MOST_COMPLAINTS} more: see `cihist status`"]
                complaints += [str(feed.forbidden)] if feed.forbidden else []
                outcome.problems += [f"{name}: {complaint}" for complaint in complaints]
                outcome.unfinished |= bool(troubles.setbacks or feed.forbidden)
                feed.remote.update(error=complaints[-1] if complaints else None)
            if allowance.quota:
                servers.save_quota(self._db, allowance.quota)
