"""What becomes of a repository that is archived, moved away, deleted, or hidden from the token."""

import sqlite3

from ci_history.errors import CihistError
from ci_history.store import backlog, follows, repositories
from ci_history.store.failed_fetches import FetchKey, Subject
from ci_history.store.repositories import DISPLACED, Following, Repository
from ci_history.sync.depth import STAGE_OF, Stage
from ci_history.sync.retry_queue import RetryQueue
from ci_history.sync.source import RepositoryMissing
from ci_history.times import DAY, WEEK

ACCESS = FetchKey(Subject.ACCESS)


def has_left_its_owner(db: sqlite3.Connection, repo: Repository) -> bool:
    """Whether a repository that was followed through its owner now belongs to one that is not followed."""
    followed = {owner.name.lower() for owner in follows.owners(db)}
    return repo.following == Following.BY_OWNER and repo.owner.lower() not in followed


def is_at_rest(db: sqlite3.Connection, repo: Repository, stages: set[Stage], now: int) -> bool:
    """An archived repository that is read to its end is looked at daily, in case it comes back to life."""
    has_backlog = any(STAGE_OF[missing] in stages for missing in backlog.count_attempts(db, repo.id))
    is_fresh = 0 <= now - (repo.synced_at or 0) < DAY
    return bool(repo.archived and repo.finished_at and is_fresh and not has_backlog)


def finish_if_over(db: sqlite3.Connection, repo: Repository, now: int) -> None:
    """Called once a sync has fetched all that it wanted of the repository."""
    if repo.finished_at or any(now - run.created_at < DAY for run in backlog.unfinished_runs(db, repo.id)):
        return
    if has_left_its_owner(db, repo):
        repositories.update(db, repo.id, finished_at=now, following=Following.NO)
    elif repo.archived:
        repositories.update(db, repo.id, finished_at=now)


class RepositoryDeleted(CihistError):
    def __init__(self) -> None:
        super().__init__(
            "it has been deleted, or hidden from this token. Its history is kept, and it is not told again"
        )


def note_refusal(db: sqlite3.Connection, repo: Repository, problem: CihistError, now: int) -> CihistError | None:
    """Records that nothing of the repository can be read. Returns what the user is to be told, if anything."""
    retries, is_missing = RetryQueue(db, repo.id), isinstance(problem, RepositoryMissing)
    may_be_deleted = is_missing and _may_be_deleted(db, repo)
    tell = retries.record(ACCESS, problem, now, Stage.NEW_RUNS)
    # A token that has lost access gets the same answer, so its history is left to go stale for a while first.
    has_lasted = now - (retries.failed[ACCESS].first_failed_at or now) >= WEEK
    finished_at = repo.finished_at or (now if may_be_deleted or (is_missing and has_lasted) else None)
    repositories.update(db, repo.id, error=str(problem), not_found=is_missing, finished_at=finished_at)
    if may_be_deleted:
        return None if repo.not_found else RepositoryDeleted()
    return problem if tell else None


def _may_be_deleted(db: sqlite3.Connection, repo: Repository) -> bool:
    """Its name has passed to another repository, or its owner can still be read."""
    readable = {owner.name.lower() for owner in follows.owners(db) if not owner.error}
    return DISPLACED in repo.name or (repo.following == Following.BY_OWNER and repo.owner.lower() in readable)
