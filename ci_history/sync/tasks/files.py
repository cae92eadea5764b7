"""Fetches the default branch's workflow files: the commit, then the folder at that commit, then each blob."""

import sqlite3
from collections.abc import Iterator

from ci_history.github.endpoints.files import get_blob, list_files, list_last_commit
from ci_history.github.errors import InconsistentResponse
from ci_history.github.pages import Page
from ci_history.github.values import Commit, FolderEntry
from ci_history.store import etags, inferences, job_names, repositories, workflow_files
from ci_history.store.failed_fetches import FetchKey, Subject
from ci_history.store.repositories import FilesProblem, Repository
from ci_history.sync.source import RepoSource
from ci_history.sync.task import Saved, Task
from ci_history.workflows.model import FOLDER


class PollFiles(Task[Page[Commit]]):
    key = FetchKey(Subject.FILES)

    def __init__(self, db: sqlite3.Connection, repo: Repository, wait_seconds: int) -> None:
        self._repo = repo
        self._etag = etags.load(db, _etag_key(repo.id))
        self._wait_seconds = wait_seconds

    def fetch(self, source: RepoSource) -> Iterator[Page[Commit]]:
        page = list_last_commit(source.client, source.name, FOLDER, self._etag)
        page.every_row()
        yield page

    def save(self, db: sqlite3.Connection, result: Page[Commit], now: int) -> Saved:
        repo, due_at = self._repo, now + self._wait_seconds
        latest = next(iter(result.rows), None)
        commit = repo.files_latest_commit if result.unchanged else latest and latest.sha
        if commit != repo.files_latest_commit:
            made_at = min(latest.made_at or now, now) if latest else None
            repositories.update(db, repo.id, files_latest_commit=commit, files_latest_at=made_at, files_failures=0)
            if repo.files_latest_commit:
                due_at = now  # The change may be a stale reply's, so the next poll asks again.
            if commit is None:
                drop_files(db, repo.id)
        if latest and latest.made_at and workflow_files.date_undated(db, repo.id, latest.made_at):
            inferences.try_again(db, repo.id)
        problem = None if commit else FilesProblem.NOT_FOUND
        repositories.update(db, repo.id, files_problem=problem, files_checked_at=now, files_due_at=due_at)
        etags.save(db, _etag_key(repo.id), repo.id, result.etag)
        return Saved()


class ListFiles(Task[list[FolderEntry]]):
    key = FetchKey(Subject.FILES)

    def __init__(self, repo_id: int, commit: str) -> None:
        self._repo_id = repo_id
        self._commit = commit

    def fetch(self, source: RepoSource) -> Iterator[list[FolderEntry]]:
        entries = list_files(source.client, source.name, FOLDER, self._commit)
        if not entries:
            raise InconsistentResponse("GitHub lists an empty folder, which git cannot hold")
        yield [entry for entry in entries if entry.path.lower().endswith((".yml", ".yaml"))]

    def save(self, db: sqlite3.Connection, result: list[FolderEntry], now: int) -> Saved:
        _replace_files(db, self._repo_id, self._commit, result)
        return Saved()


class FetchBlob(Task[bytes]):
    key = FetchKey(Subject.FILES)

    def __init__(self, sha: str) -> None:
        self._sha = sha

    def fetch(self, source: RepoSource) -> Iterator[bytes]:
        yield get_blob(source.client, source.name, self._sha)

    def save(self, db: sqlite3.Connection, result: bytes, now: int) -> Saved:
        workflow_files.save_blob(db, self._sha, result)
        job_names.notice_blob(db, self._sha)
        return Saved()


class DateFile(Task[int | None]):
    """Learns since when one file has been in force. The folder's last commit is only the latest that this can be."""

    key = FetchKey(Subject.FILES)

    def __init__(self, repo_id: int, path: str) -> None:
        self._repo_id = repo_id
        self._path = path

    def fetch(self, source: RepoSource) -> Iterator[int | None]:
        commits = list_last_commit(source.client, source.name, self._path, None).every_row()
        if not commits:
            raise InconsistentResponse("GitHub lists a file that no commit made")
        yield commits[0].made_at

    def save(self, db: sqlite3.Connection, result: int | None, now: int) -> Saved:
        workflow_files.save_date(db, self._repo_id, self._path, result)
        inferences.try_again(db, self._repo_id)
        return Saved()


def drop_files(db: sqlite3.Connection, repo_id: int) -> None:
    """Their blobs stay."""
    _replace_files(db, repo_id, None, [])


def drop_commit(db: sqlite3.Connection, repo_id: int) -> None:
    repositories.update(db, repo_id, files_latest_commit=None)
    etags.drop(db, _etag_key(repo_id))


def _replace_files(db: sqlite3.Connection, repo_id: int, commit: str | None, entries: list[FolderEntry]) -> None:
    workflow_files.save_listing(db, repositories.get(db, repo_id), entries)
    job_names.drop_traces(db, repo_id)
    inferences.try_again(db, repo_id)
    repositories.update(db, repo_id, files_commit=commit)


def _etag_key(repo_id: int) -> str:
    return f"files/{repo_id}"
