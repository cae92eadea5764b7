"""Derives what needs the workflow files as well as the evidence. A fetch calls this once, when it has the files."""

import sqlite3
from collections.abc import Mapping

from ci_history.causes.vocabulary import Cause
from ci_history.store import attempts, inferences, job_names, repositories, workflow_files
from ci_history.store.repositories import Repository
from ci_history.times import DAY

# Only where the annotations cannot be read is an unread attempt worth a guess.
_IS_DUE = """
    attempts.repo_id = :repo_id AND awaits_files AND (cause != 'unread' OR unread_reason = 'gone' OR :is_forbidden)
"""


def derive(db: sqlite3.Connection) -> None:
    job_names.trace_new(db)
    for (repo_id,) in db.execute("SELECT DISTINCT repo_id FROM attempts WHERE awaits_files").fetchall():
        repo = repositories.get(db, repo_id)
        params = {"repo_id": repo.id, "is_forbidden": repo.checks_forbidden}
        wanted = workflow_files.wanted(db, repo)
        has_all = wanted and not any(file.is_pending and not file.failures for file in wanted)
        if has_all or (repo.checks_forbidden and any(file.is_fetched for file in wanted)):
            _settle_attempts(db, repo, params)
        if has_all:
            db.execute(f"UPDATE attempts SET awaits_files = 0 WHERE {_IS_DUE}", params)


def _settle_attempts(db: sqlite3.Connection, repo: Repository, params: Mapping[str, object]) -> None:
    waiting = attempts.load(db, _IS_DUE, params)
    if not waiting:
        return
    from ci_history.store import successors_by_key  # An idle poll need not load the expression language.
    from ci_history.workflows.events import Events
    from ci_history.workflows.keys import Keys

    # The runs of the day before show which run was a pull request's first on its commit.
    around = attempts.around(db, repo.id, waiting[0].started_at - DAY, max(one.last_seen_at for one in waiting) + DAY)
    paths = dict(db.execute("SELECT id, path FROM workflows WHERE repo_id = ?", (repo.id,)))
    keys = Keys(Events(around, repo.name, repo.default_branch), paths, workflow_files.parsed(db, repo.id))
    for attempt in waiting:
        if attempt.cause == Cause.UNREAD:
            inferences.infer(db, attempt, keys)
    for attempt in attempts.load(db, f"{_IS_DUE} AND cause = 'concurrency'", params):
        successors_by_key.settle(db, attempt, keys)
