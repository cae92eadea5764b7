"""Picks out the stored runs of a commit or a branch."""

import sqlite3

from ci_history.errors import UsageError

_NEWEST_FIRST = "ORDER BY runs.created_at DESC, runs.id DESC"
# A "g" sorts after every digit of a SHA, so the range holds those with that start, and can use the index.
_STARTS_WITH = "head_sha >= :sha AND head_sha < :sha || 'g'"
_BRANCH_NAME = """
    FROM attempts INDEXED BY attempts_by_branch CROSS JOIN runs ON runs.id = attempts.run_id
    WHERE attempts.branch = :branch AND runs.repo_id = :repo_id
"""
_ON_BRANCH = f"""
    {_BRANCH_NAME} AND runs.from_fork = (:fork_owner NOT NULL)
    AND (:fork_owner IS NULL OR substr(fork, 1, instr(fork, '/') - 1) = :fork_owner COLLATE NOCASE)
"""


def full_sha(db: sqlite3.Connection, repo_id: int, sha: str) -> str | None:
    """Gives None if no stored run is of a commit that starts so."""
    query = f"SELECT DISTINCT head_sha FROM runs WHERE repo_id = :repo_id AND {_STARTS_WITH} LIMIT 2"
    found: list[str] = [row[0] for row in db.execute(query, {"repo_id": repo_id, "sha": sha})]
    if len(found) > 1:
        raise UsageError(f"more than one commit starts with '{sha}'; give more of it: {' or '.join(found)}")
    return found[0] if found else None


def repos_with_commit(db: sqlite3.Connection, sha: str) -> list[str]:
    query = f"""
        SELECT name FROM repositories
        WHERE EXISTS (SELECT 1 FROM runs WHERE repo_id = repositories.id AND {_STARTS_WITH})
    """
    return [name for (name,) in db.execute(query, {"sha": sha})]


def runs_of_commit(db: sqlite3.Connection, repo_id: int, sha: str) -> list[int]:
    query = f"SELECT id FROM runs WHERE repo_id = ? AND head_sha = ? {_NEWEST_FIRST}"
    return [run_id for (run_id,) in db.execute(query, (repo_id, sha))]


class Branch:
    """The repository's own branch, or with `fork_owner` that fork's. Lists of runs start with the newest."""

    def __init__(self, db: sqlite3.Connection, repo_id: int, name: str, fork_owner: str | None) -> None:
        self.name = name
        self._db = db
        self._params = {"repo_id": repo_id, "branch": name, "fork_owner": fork_owner}

    def run_ids(self) -> list[int]:
        return self._run_ids(_ON_BRANCH)

    def run_ids_with_its_name(self) -> list[int]:
        """These are in every fork and in the repository itself, as GitHub lists them."""
        return self._run_ids(_BRANCH_NAME)

    def cut_short(self) -> list[int]:
        """A failure that is still unread may be only a failed test, so it does not count."""
        return self._run_ids(f"{_ON_BRANCH} AND cause NOT NULL AND (cause != 'unread' OR conclusion != 'failure')")

    def unread(self) -> list[int]:
        return self._run_ids(f"{_ON_BRANCH} AND (cause = 'unread' OR status = 'not_fetched')")

    def commit_of(self, run_id: int) -> str:
        sha: str = self._db.execute("SELECT head_sha FROM runs WHERE id = ?", (run_id,)).fetchone()[0]
        return sha

    def _run_ids(self, rows: str) -> list[int]:
        query = f"SELECT DISTINCT runs.id {rows} AND head_sha NOT NULL {_NEWEST_FIRST}"
        return [run_id for (run_id,) in self._db.execute(query, self._params)]
