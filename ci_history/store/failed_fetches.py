"""Stores what could not be fetched, and when to try it again."""

import sqlite3
from dataclasses import asdict, dataclass
from enum import StrEnum

from ci_history.times import iso


class Subject(StrEnum):
    """What a fetch is about. The values are stored."""

    REPOSITORY = "repository"
    ACCESS = "access"  # Nothing of the repository can be read.
    ANNOTATIONS = "annotations"  # The token may read none of them.
    WORKFLOWS = "workflows"
    NEWEST_RUNS = "newest_runs"
    WINDOW = "window"
    RUN = "run"
    ATTEMPT = "attempt"
    JOB = "job"
    OPEN_JOBS = "open_jobs"
    FILES = "workflow_files"  # Their failures are kept with the repository, so this is never stored.
    PULL_REQUEST = "pull_request"  # Only a person asks for this and the next, so neither is stored.
    SEARCH = "search"
    BATCH = "batch"  # What GraphQL fails to tell is left to REST, so this is never stored.


@dataclass(frozen=True, slots=True)
class FetchKey:
    """Identifies a fetch within its repository, from one sync to the next."""

    subject: Subject
    id: int = 0  # A window goes by its last second.
    attempt: int = 0

    def __str__(self) -> str:
        match self.subject:
            case Subject.WINDOW:
                return f"the runs up to {iso(self.id)}"
            case Subject.ATTEMPT:
                return f"run {self.id} attempt {self.attempt}"
            case Subject.RUN | Subject.JOB:
                return f"{self.subject} {self.id}"
            case Subject.OPEN_JOBS:
                return f"the jobs of run {self.id}"
            case Subject.ACCESS:
                return "the repository"
            case _:
                return f"the {self.subject.replace('_', ' ')}"


@dataclass(frozen=True)
class FailedFetch:
    key: FetchKey
    failures: int
    retry_at: int
    message: str
    stage: int = 0  # Only a sync that goes this deep would ask for it.
    first_failed_at: int | None = None
    told_at: int | None = None


def load(db: sqlite3.Connection, repo_id: int) -> dict[FetchKey, FailedFetch]:
    query = """
        SELECT subject, subject_id, attempt, failures, retry_at, message, stage, first_failed_at, told_at
        FROM failed_fetches WHERE repo_id = ? ORDER BY subject, subject_id, attempt
    """
    loaded = {}
    for subject, subject_id, attempt, *state in db.execute(query, (repo_id,)):
        key = FetchKey(Subject(subject), subject_id, attempt)
        loaded[key] = FailedFetch(key, *state)
    return loaded


def save(db: sqlite3.Connection, repo_id: int, failed: FailedFetch) -> None:
    db.execute(
        """
        REPLACE INTO failed_fetches
            (repo_id, subject, subject_id, attempt, failures, retry_at, message, stage, first_failed_at, told_at)
        VALUES
            (:repo_id, :subject, :id, :attempt, :failures, :retry_at, :message, :stage, :first_failed_at, :told_at)
        """,
        vars(failed) | asdict(failed.key) | {"repo_id": repo_id},
    )


def clear(db: sqlite3.Connection, repo_id: int, key: FetchKey) -> None:
    db.execute(
        "DELETE FROM failed_fetches WHERE repo_id = ? AND subject = ? AND subject_id = ? AND attempt = ?",
        (repo_id, key.subject, key.id, key.attempt),
    )
