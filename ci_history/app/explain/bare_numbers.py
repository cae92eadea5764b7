"""Settles, by what is stored, what a number with no URL or option around it stands for."""

import sqlite3

from ci_history.app.shared.feedback import Feedback
from ci_history.app.shared.reading import snapshot
from ci_history.app.shared.references import CommitRef, PullRequestRef, Ref, RunRef
from ci_history.app.shared.settings import Settings
from ci_history.queries import explanation, repos
from ci_history.store import searches

_SHORTEST_SHA = 7


def settle(settings: Settings, ref: Ref, typed: str, repo: str | None, feedback: Feedback) -> Ref:
    """Gives the reference that a bare number most likely stands for.

    An Enterprise Server's run ids are as small as pull requests' numbers, and 1 short SHA in 27 is all digits.
    """
    typed = typed.strip()
    if not typed.removeprefix("#").isdigit() or not settings.path.exists():
        return ref
    with snapshot(settings) as db:
        if isinstance(ref, PullRequestRef) and _is_run_of(db, ref.number, repo):
            feedback.remark(f"{typed} is taken as a stored run's id. For the pull request, use --pr {ref.number}.")
            return RunRef(ref.number)
        if isinstance(ref, RunRef) and _is_only_a_commit(db, typed):
            return CommitRef(typed)
    return ref


def _is_run_of(db: sqlite3.Connection, run_id: int, repo: str | None) -> bool:
    run = explanation.find_run(db, run_id)
    return run is not None and (repo is None or run.repo in repos.current_names(db, [repo]))


def _is_only_a_commit(db: sqlite3.Connection, digits: str) -> bool:
    if len(digits) < _SHORTEST_SHA or not searches.repos_with_commit(db, digits):
        return False
    return not (explanation.find_run(db, int(digits)) or explanation.run_of_job(db, int(digits)))
