"""Runs a sync: repositories take turns, and go down the ladder of depths together."""

import sqlite3
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from ci_history.errors import CihistError, Exit, Paused
from ci_history.github.client import Client
from ci_history.github.errors import InstallationQuotaSpent, Outage, TokenRefused
from ci_history.github.graphql import GraphQL
from ci_history.store import follows, from_files, repositories, servers
from ci_history.store.connection import transaction
from ci_history.store.repositories import Following
from ci_history.sync import endings, owners, targets
from ci_history.sync.depth import STAGES, Stage
from ci_history.sync.repo_session import NameTaken, RepoSession, TokenLost
from ci_history.sync.repo_sync import FAILURES_TO_GIVE_UP, RepoSync
from ci_history.sync.retry_queue import RetryQueue
from ci_history.sync.source import RepositoryMissing
from ci_history.sync.targets import SyncRequest, Target
from ci_history.sync.time_left import RESERVE_PAST_CAUSES, Stopwatch
from ci_history.times import MINUTE
from ci_history.words import count

POLL_AGAIN_SECONDS = 5 * MINUTE
POLLS_SHARE = 0.5  # Polls may use this share of the requests that are left before causes get a turn.
MOST_COMPLAINTS = 5  # This is for one repository, and `status` has the rest.

_STOPS_EVERYTHING = (Paused, Outage, TokenRefused)


@dataclass(frozen=True)
class Position:
    """Where a sync has got to."""

    repo: str
    stage: Stage
    repo_ids: Collection[int]  # These are being synced.
    all_are_open: bool
    stopwatch: Stopwatch


Progress = Callable[[Position], None]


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


def sync(
    db: sqlite3.Connection,
    client: Client,
    graphql: GraphQL | None,
    request: SyncRequest,
    progress: Progress | None = None,
) -> Outcome:
    servers.refuse_another(db, client.server)
    return _Sync(db, client, graphql, request, progress).run()


class _Sync:
    def __init__(
        self,
        db: sqlite3.Connection,
        client: Client,
        graphql: GraphQL | None,
        request: SyncRequest,
        progress: Progress | None,
    ) -> None:
        self._db = db
        self._client = client
        self._graphql = graphql
        self._request = request
        self._progress = progress
        self._stopwatch = Stopwatch()
        self._stages = STAGES[request.depth]
        self._outcome = Outcome()
        self._targets: deque[Target] = deque()
        self._repo_syncs: dict[int, RepoSync] = {}
        self._opened: set[int] = set()
        self._set_aside: list[RepoSync] = []  # An error ended their share of this sync.
        self._at_rest = 0

    def run(self) -> Outcome:
        targets.remember(self._db, self._request, self._client.now())
        try:
            self._discover()
            self._targets.extend(filter(self._is_due, targets.repositories_in(self._db, self._request)))
            while not self._round():
                for repo_sync in list(self._repo_syncs.values()):
                    with self._isolated(self._target_of(repo_sync)):
                        repo_sync.poll()
        except Paused as pause:
            self._outcome.pause, self._outcome.unfinished = str(pause), True
            self._conclude(whole=False)
        except (Outage, TokenRefused) as problem:
            self._conclude(whole=False)
            self._outcome.note(problem)
            self._outcome.token_refused = isinstance(problem, TokenRefused)
            for target in targets.repositories_in(self._db, self._request):
                if (repo := repositories.find(self._db, target.name)) and not repo.finished_at:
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
            except InstallationQuotaSpent as spent:
                self._outcome.pause, self._outcome.unfinished = str(spent), True
            except CihistError as problem:
                self._outcome.note(problem, owner.name)
                follows.save_owner(self._db, replace(owner, error=str(problem)))

    def _is_due(self, target: Target) -> bool:
        repo, now = repositories.find(self._db, target.name), self._client.now()
        if repo is None or target.is_named:
            return True
        if RetryQueue(self._db, repo.id).is_backing_off(endings.ACCESS, now):
            self._outcome.unfinished |= not repo.finished_at
        elif self._request.since or not endings.is_at_rest(self._db, repo, self._stages, now):
            return True
        self._at_rest += 1
        return False

    def _round(self) -> bool:
        """Returns False if it broke off to look for new runs."""
        while True:
            self._open_some()
            until = self._client.budget.clock.monotonic() + POLL_AGAIN_SECONDS
            if not self._take_turns(Stage.CAUSES, until):
                return False
            if not self._targets:
                break
        for repo_sync in self._repo_syncs.values():
            repo_sync.retries.release_due(self._client.now())
        if not self._go_down_the_stages(until):
            return False
        if failing := [repo_sync for repo_sync in self._repo_syncs.values() if repo_sync.keeps_failing]:
            for repo_sync in failing:
                repo_sync.patience = FAILURES_TO_GIVE_UP
            return self._go_down_the_stages(until)
        return True

    def _open_some(self) -> None:
        """Polling many repositories must not use up a small budget, or no cause would ever be read."""
        budget, first_charged = self._client.budget, self._client.budget.charged
        while self._targets:
            self._open(self._targets.popleft())
            spent = budget.charged - first_charged
            if spent >= POLLS_SHARE * (spent + budget.requests_left()):
                return

    def _go_down_the_stages(self, until: float) -> bool:
        stages = sorted({Stage.CAUSES, *self._stages} - {Stage.NEW_RUNS})
        return all(self._take_turns(stage, until) for stage in stages) and not self._targets

    def _target_of(self, repo_sync: RepoSync) -> Target:
        name = repo_sync.session.name
        return Target(name, is_named=name.lower() in map(str.lower, self._request.repos))

    def _take_turns(self, stage: Stage, until: float) -> bool:
        budget = self._client.budget
        if stage > Stage.CAUSES:
            budget.reserve = max(budget.limits.reserve, RESERVE_PAST_CAUSES)
        queue = deque(self._repo_syncs.values())
        while queue and budget.clock.monotonic() < until:
            repo_sync = queue.popleft()
            self._tell(repo_sync.session.name, stage)
            charged, began = budget.charged, budget.working_seconds()
            with self._isolated(self._target_of(repo_sync)):
                if repo_sync.step(stage):
                    queue.append(repo_sync)
            self._stopwatch.add(budget.charged - charged, budget.working_seconds() - began)
        budget.reserve = budget.limits.reserve
        return not queue

    def _tell(self, name: str, stage: Stage) -> None:
        if self._progress:
            self._progress(Position(name, stage, self._repo_syncs.keys(), not self._targets, self._stopwatch))

    def _open(self, target: Target) -> None:
        self._tell(target.name, Stage.NEW_RUNS)

        def since() -> int | None:
            return None if target.since is None else target.since.resolve(self._client.now())

        with self._isolated(target):
            session = RepoSession.open(self._db, self._client, target.name, self._graphql)
            if target.follow:
                session.update(following=Following.BY_NAME)
            if session.repo_id not in self._opened:
                self._opened.add(session.repo_id)
                horizon = 0 if self._request.follow else since() or 0
                self._repo_syncs[session.repo_id] = RepoSync(session, self._stages, horizon)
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
        except InstallationQuotaSpent as spent:
            self._outcome.pause, self._outcome.unfinished = str(spent), True
            self._end_share(target)
        except CihistError as problem:
            self._end_share(target)
            self._note_refusal(target, problem)

    def _end_share(self, target: Target) -> None:
        repo = repositories.find(self._db, target.name)
        if repo and repo.id in self._repo_syncs:
            self._set_aside.append(self._repo_syncs.pop(repo.id))

    def _note_refusal(self, target: Target, problem: CihistError) -> None:
        repo = repositories.find(self._db, target.name)
        if isinstance(problem, RepositoryMissing):
            follows.drop_requested_repo(self._db, target.name)
        if repo and isinstance(problem, TokenLost):
            repositories.update(self._db, repo.id, error=str(problem))
            self._outcome.note(problem, target.name)
            return
        told = endings.note_refusal(self._db, repo, problem, self._client.now()) if repo else problem
        if told or target.is_named:
            self._outcome.note(told or problem, target.name)
        elif repo and not repositories.get(self._db, repo.id).finished_at:
            self._outcome.unfinished = True

    def _conclude(self, *, whole: bool) -> None:
        outcome, budget = self._outcome, self._client.budget
        outcome.repositories, outcome.requests = len(self._repo_syncs) + self._at_rest, budget.charged
        with transaction(self._db):
            for repo_sync in self._repo_syncs.values():
                is_done = repo_sync.conclude(whole=whole)
                outcome.unfinished |= not is_done
                if is_done and self._request.follow:
                    endings.finish_if_over(self._db, repo_sync.session.stored(), self._client.now())
            from_files.derive(self._db)
            if budget.quota:
                servers.save_quota(self._db, budget.quota)
            if (seconds := self._stopwatch.request_seconds) is not None:
                servers.save_request_seconds(self._db, seconds)
        for repo_sync in (*self._repo_syncs.values(), *self._set_aside):
            complaints = repo_sync.complaints[:MOST_COMPLAINTS]
            if unsaid := len(repo_sync.complaints) - len(complaints):
                complaints.append(f"{count(unsaid, 'more problem')}: see `cihist status`")
            outcome.problems += [f"{repo_sync.session.name}: {complaint}" for complaint in complaints]
