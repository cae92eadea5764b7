"""The default branch's workflow files, and where they define each job that has been seen."""

import sqlite3
from dataclasses import dataclass, field

from ci_history.queries.executions import JobKey
from ci_history.store import workflow_files
from ci_history.store.repositories import FilesProblem as FilesProblem
from ci_history.store.repositories import Repository
from ci_history.sync.requests_left import requests_for_files
from ci_history.workflows.model import LimitState, Trace


@dataclass(frozen=True)
class MissingFiles:
    problem: FilesProblem | None = None
    awaits_sync: bool = False
    unreadable: dict[str, str] = field(default_factory=dict)  # Each path has the reason.

    def is_whole_for(self, path: str) -> bool:
        return not (self.problem or self.awaits_sync or path in self.unreadable)


def traces(db: sqlite3.Connection, repo_id: int) -> dict[JobKey, Trace]:
    """Maps each job's name to its place in the files. It leaves out the names that no file explains."""
    query = """
        SELECT workflow_id, name, path, job_key, line, limit_state, limit_line, timeout_minutes, leg FROM job_names
        WHERE repo_id = ? AND job_key NOT NULL
    """
    return {
        (workflow_id, name): Trace(path, job_key, line, LimitState(state), limit_line, minutes, leg)
        for workflow_id, name, path, job_key, line, state, limit_line, minutes, leg in db.execute(query, (repo_id,))
    }


def missing_files(db: sqlite3.Connection, repo: Repository) -> MissingFiles:
    """What is missing of the files that have runs, and of those that they call."""
    return MissingFiles(
        problem=FilesProblem(repo.files_problem) if repo.files_problem else None,
        awaits_sync=requests_for_files(db, repo) > 0,
        unreadable={file.path: file.problem for file in workflow_files.wanted(db, repo) if file.problem},
    )
