"""Tells routine concurrency cancels from those that lost a result someone wanted."""

import re
from enum import StrEnum

from ci_history.analysis.history import History
from ci_history.queries.attempts import Attempt


class Replacement(StrEnum):
    ROUTINE = "routine"  # A newer commit arrived on the same pull request or side branch.
    DEFAULT_BRANCH = "default_branch"  # A newer commit arrived there, so this commit goes untested.
    SAME_COMMIT = "same_commit"
    OTHER_RUN = "other_run"  # The successor is of another workflow, event, branch or pull request.
    UNCLEAR = "unclear"


LOST_RESULTS = (Replacement.DEFAULT_BRANCH, Replacement.SAME_COMMIT, Replacement.OTHER_RUN)


def classify(history: History, victim: Attempt) -> Replacement:
    successor = history.successor(victim)
    if successor and successor.workflow_id == victim.workflow_id and successor.head_sha == victim.head_sha:
        return Replacement.SAME_COMMIT
    if outsider(history, victim):
        return Replacement.OTHER_RUN
    newer_on_branch = (
        successor and successor.workflow_branch == victim.workflow_branch and successor.run_id > victim.run_id
    )
    if not newer_on_branch and not history.newer_commit(victim):
        repeated = not successor and any(other.head_sha == victim.head_sha for other in history.arrivals(victim))
        return Replacement.SAME_COMMIT if repeated else Replacement.UNCLEAR
    if victim.is_from_deleted_fork and "refs/pull/" not in (victim.concurrency_group or ""):
        return Replacement.UNCLEAR  # The newer commit may be another deleted fork's.
    on_trunk = history.is_on_default_branch(victim) and not victim.is_for_pull_request
    return Replacement.DEFAULT_BRANCH if on_trunk else Replacement.ROUTINE


def outsider(history: History, victim: Attempt) -> Attempt | None:
    """Gives the successor if it is of another workflow, branch or event, and is more than a coincidence of timing."""
    successor = history.successor(victim)
    if successor is None or (successor.workflow_branch, successor.event) == (victim.workflow_branch, victim.event):
        return None
    if successor.workflow_branch == victim.workflow_branch:
        return successor
    if _may_be_one_fork(history, victim, successor):
        return None
    if history.newer_commit(victim):  # That is the likelier cause, and the cancel was merely slow.
        return None
    group = (victim.concurrency_group or "").lower()
    if successor.workflow_id != victim.workflow_id:
        own, other = (history.workflow(run.workflow_id).lower() for run in (victim, successor))
        if _mentions(group, own) and not _mentions(group, other):
            return None
    if successor.branch != victim.branch:
        own_branch = "" if history.is_on_default_branch(victim) else (victim.branch or "").lower()
        if "refs/pull/" in group or _mentions(group, own_branch):  # No other branch can join such a group.
            return None
    return successor


def _may_be_one_fork(history: History, first: Attempt, second: Attempt) -> bool:
    """A run that was stored before its fork was deleted still has the fork's name."""
    head_repos = {first.head_repo, second.head_repo}
    is_same_branch = (first.workflow_id, first.branch) == (second.workflow_id, second.branch)
    return is_same_branch and None in head_repos and history.repo.name not in head_repos


def _mentions(group: str, name: str) -> bool:
    """Whether the name stands in the group with no letter or digit on either side of it."""
    if not name or name not in group:
        return False
    return re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", group) is not None
