"""Stores the pull requests that were asked about, and says which runs are theirs."""

import sqlite3
from dataclasses import asdict, dataclass, fields

from ci_history.github.values import PullRequest
from ci_history.times import MINUTE, WEEK

_FIELDS = [field.name for field in fields(PullRequest)]
_END_OF_TIME = 2**62
_CLOSING_SECONDS = MINUTE  # Closing a pull request can start runs too.
_PUSHED_AHEAD_SECONDS = WEEK  # Its first commit is pushed, and may be tested, before it is opened.

# Many forks have a `patch-1`. A deleted fork has no name, so its runs are known by who started them.
_ON_ITS_BRANCH = """
    FROM attempts INDEXED BY attempts_by_branch CROSS JOIN runs ON runs.id = attempts.run_id
    WHERE attempts.branch = :pr_branch AND runs.repo_id = :pr_repo_id AND runs.from_fork = :pr_from_fork
    AND (
        NOT runs.from_fork OR runs.head_sha = :pr_head_sha
        OR substr(fork, 1, instr(fork, '/') - 1) = :pr_fork_owner COLLATE NOCASE
        OR (fork IS NULL AND actor = :pr_author COLLATE NOCASE)
    )
"""
# A branch's name can serve one pull request after another, or two at once. A run that called a local workflow says
# whose it is. GitHub's own list on a run is no help, as it names whichever are open when it is asked.
_WHILE_OPEN = f"""
    {_ON_ITS_BRANCH} AND runs.created_at BETWEEN :pr_opened_at AND :pr_last
    AND (runs.event GLOB 'pull_request*' OR runs.event IN ('push', 'workflow_dispatch'))
    AND (
        coalesce(called_workflows, '') NOT GLOB '*"refs/pull/*/merge"*'
        OR instr(called_workflows, '"refs/pull/' || :pr_number || '/merge"')
    )
"""
_RUN_IDS = f"""
    SELECT runs.id {_WHILE_OPEN}
    UNION SELECT runs.id {_ON_ITS_BRANCH} AND runs.event = 'push'
    AND runs.created_at BETWEEN :pr_first AND :pr_opened_at
    AND (runs.head_sha = :pr_head_sha OR runs.head_sha IN (SELECT runs.head_sha {_WHILE_OPEN}))
"""


@dataclass(frozen=True)
class StoredPullRequest:
    repo_id: int
    pull: PullRequest
    checked_at: int

    @property
    def first_run_at(self) -> int:
        """None of its runs was created before this. A fork's pushes run in the fork."""
        return max(0, self.pull.opened_at - (0 if self.pull.from_fork else _PUSHED_AHEAD_SECONDS))

    @property
    def last_run_at(self) -> int | None:
        return None if self.pull.closed_at is None else self.pull.closed_at + _CLOSING_SECONDS

    @property
    def where(self) -> str:
        """A condition on any view that has a run_id, for use with `params`."""
        return f"run_id IN ({_RUN_IDS})"

    @property
    def params(self) -> dict[str, object]:
        span = {"first": self.first_run_at, "last": self.last_run_at or _END_OF_TIME}
        values = asdict(self.pull) | span | {"repo_id": self.repo_id, "checked_at": self.checked_at}
        return {f"pr_{name}": value for name, value in values.items()}


def find(db: sqlite3.Connection, repo_id: int, number: int) -> StoredPullRequest | None:
    query = f"SELECT checked_at, {', '.join(_FIELDS)} FROM pull_requests WHERE repo_id = ? AND number = ?"
    row = db.execute(query, (repo_id, number)).fetchone()
    return StoredPullRequest(repo_id, PullRequest(*row[1:]), row[0]) if row else None


def save(db: sqlite3.Connection, repo_id: int, pull: PullRequest, now: int) -> None:
    row = asdict(pull) | {"repo_id": repo_id, "checked_at": now}
    db.execute(f"REPLACE INTO pull_requests ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)


def mark_checked(db: sqlite3.Connection, repo_id: int, number: int, now: int) -> None:
    db.execute("UPDATE pull_requests SET checked_at = ? WHERE repo_id = ? AND number = ?", (now, repo_id, number))


def may_be_outdated(db: sqlite3.Connection, stored: StoredPullRequest) -> bool:
    """Its branch has had runs since it was fetched, and they may be another pull request's."""
    query = f"SELECT 1 {_ON_ITS_BRANCH} AND runs.created_at > :pr_checked_at"
    return bool(db.execute(query, stored.params).fetchone())


def run_ids(db: sqlite3.Connection, stored: StoredPullRequest) -> list[int]:
    """The newest comes first."""
    query = f"SELECT id FROM runs WHERE id IN ({_RUN_IDS}) ORDER BY created_at DESC, id DESC"
    return [run_id for (run_id,) in db.execute(query, stored.params)]
