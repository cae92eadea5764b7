"""Derives what needs the workflow files as well as the evidence. A fetch calls this once, when it has the files."""

import sqlite3

from ci_history.store import attempts, job_names, repositories, workflow_files
from ci_history.store.repositories import Repository
from ci_history.times import DAY


def derive(db: sqlite3.Connection) -> None:
    job_names.trace_new(db)
    for (repo_id,) in db.execute("SELECT DISTINCT repo_id FROM attempts WHERE awaits_files").fetchall():
        repo = repositories.get(db, repo_id)
        wanted = workflow_files.wanted(db, repo)
        if wanted and not any(file.is_pending and not file.failures for file in wanted):
            _settle_attempts(db, repo)


def _settle_attempts(db: sqlite3.Connection, repo: Repository) -> None:
    from ci_history.store import successors_by_key  # An idle poll need not load the expression language.
    from ci_history.workflows.events import Events
    from ci_history.workflows.keys import Keys

    in_repo = "attempts.repo_id = :repo_id AND awaits_files"
    waiting = attempts.load(db, in_repo, {"repo_id": repo.id})
    if waiting:
        # The runs of the day before show which run was a pull request's first on its commit.
        last = max(attempt.last_seen_at for attempt in waiting)
        events = Events(
            attempts.around(db, repo.id, waiting[0].started_at - DAY, last + DAY), repo.name, repo.default_branch
        )
        paths = dict(db.execute("SELECT id, path FROM workflows WHERE repo_id = ?", (repo.id,)))
        keys = Keys(events, paths, workflow_files.parsed(db, repo.id))
        for attempt in waiting:
            successors_by_key.settle(db, attempt, keys)
    db.execute(f"UPDATE attempts SET awaits_files = 0 WHERE {in_repo}", {"repo_id": repo.id})
