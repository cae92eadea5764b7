"""Finds out which branch a pull request is, so that its runs can be picked out."""

import sqlite3

from ci_history.app.shared.feedback import SILENT, Feedback
from ci_history.app.shared.reading import is_demo, snapshot
from ci_history.app.shared.settings import Settings
from ci_history.clock import Clock
from ci_history.errors import AlreadyReported, CihistError
from ci_history.store import pull_requests, repositories
from ci_history.store.pull_requests import StoredPullRequest as StoredPullRequest


def find_pull_request(
    settings: Settings, repo: str, number: int, clock: Clock, feedback: Feedback = SILENT
) -> StoredPullRequest:
    """The pull request, fetched the first time or once its branch has new runs. Call it outside any snapshot."""
    known = None
    if settings.path.exists():
        with snapshot(settings) as db:
            known = _stored(db, repo, number)
            if known and not pull_requests.may_be_outdated(db, known):
                return known
    if is_demo(settings):  # Its GitHub is gone once the demo has ended.
        if known is None:
            raise CihistError(f"the demo has no pull request #{number}")
        return known
    from ci_history.app.shared.fetching import fetch_pull_request

    try:
        fetch_pull_request(settings, repo, number, clock)
    except CihistError as problem:
        if known is None:
            feedback.complain(f"{repo}: {problem}")
            raise AlreadyReported(problem.exit_code) from None
        feedback.complain(f"{repo}: could not check whether #{number} has been closed: {problem}")
    with snapshot(settings) as db:
        found = _stored(db, repo, number)
    assert found  # It was either known or has just been fetched.
    return found


def _stored(db: sqlite3.Connection, repo: str, number: int) -> StoredPullRequest | None:
    stored_repo = repositories.find(db, repo)
    return pull_requests.find(db, stored_repo.id, number) if stored_repo else None
