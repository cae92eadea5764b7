"""The public class of a concurrency cancel, which goes by timing and the group's name alone."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from ci_history.causes.model import Attempt


class Replacement(StrEnum):
    ROUTINE = "routine"  # A newer commit arrived on the same pull request or side branch.
    DEFAULT_BRANCH = "default_branch"  # A newer commit arrived there, so this commit goes untested.
    SAME_COMMIT = "same_commit"
    OTHER_RUN = "other_run"  # The successor is of another workflow, event, branch or pull request.
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Circumstances:
    victim: Attempt
    successor: Attempt | None
    repo: str
    default_branch: str | None
    workflow_names: Mapping[int, str]
    # These two say what else its workflow started on its branch while it ran.
    had_newer_commit: bool
    had_same_commit: bool

    @property
    def is_on_default_branch(self) -> bool:
        return (self.victim.head_repo, self.victim.branch) == (self.repo, self.default_branch)


def classify(cancel: Circumstances) -> Replacement:
    victim, successor = cancel.victim, cancel.successor
    if successor and successor.workflow_id == victim.workflow_id and successor.head_sha == victim.head_sha:
        return Replacement.SAME_COMMIT
    if successor and _is_by_an_outsider(cancel, successor):
        return Replacement.OTHER_RUN
    newer_on_branch = (
        successor and successor.workflow_branch == victim.workflow_branch and successor.run_id > victim.run_id
    )
    if not newer_on_branch and not cancel.had_newer_commit:
        return Replacement.SAME_COMMIT if not successor and cancel.had_same_commit else Replacement.UNCLEAR
    if victim.is_from_deleted_fork and "refs/pull/" not in (victim.concurrency_group or ""):
        return Replacement.UNCLEAR  # The newer commit may be another deleted fork's.
    on_trunk = cancel.is_on_default_branch and not victim.is_for_pull_request
    return Replacement.DEFAULT_BRANCH if on_trunk else Replacement.ROUTINE


def _is_by_an_outsider(cancel: Circumstances, successor: Attempt) -> bool:
    """The successor is of another workflow, branch or event, and is more than a coincidence of timing."""
    victim = cancel.victim
    if successor.workflow_branch == victim.workflow_branch:
        return successor.event != victim.event
    # A newer commit is the likelier cause, and then the cancel was merely slow.
    if cancel.had_newer_commit or _may_be_one_fork(cancel.repo, victim, successor):
        return False
    group = (victim.concurrency_group or "").lower()
    if successor.workflow_id != victim.workflow_id:
        own, other = (cancel.workflow_names[run.workflow_id].lower() for run in (victim, successor))
        if _mentions(group, own) and not _mentions(group, other):
            return False
    if successor.branch == victim.branch:
        return True
    # No other branch can join a group that is named for the victim's.
    own_branch = "" if cancel.is_on_default_branch else (victim.branch or "").lower()
    return "refs/pull/" not in group and not _mentions(group, own_branch)


def _may_be_one_fork(repo: str, first: Attempt, second: Attempt) -> bool:
    """A run that was stored before its fork was deleted still has the fork's name."""
    head_repos = {first.head_repo, second.head_repo}
    is_same_branch = (first.workflow_id, first.branch) == (second.workflow_id, second.branch)
    return is_same_branch and None in head_repos and repo not in head_repos


def _mentions(group: str, name: str) -> bool:
    """Whether the name stands in the group with no letter or digit on either side of it."""
    if not name or name not in group:
        return False
    return re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", group) is not None
