"""Every rule, in the order in which they are applied."""

from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import NamedTuple

from ci_history.analysis.finding import Finding, Unjudged
from ci_history.analysis.groups.findings import victims_of
from ci_history.analysis.groups.groups import Groups
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.rules import (
    always_times_out,
    blocked,
    dropped_waiters,
    hang,
    lost_run,
    near_limit,
    no_cancel,
    runner_trouble,
    same_commit,
    shared_group,
    starved_branch,
    stuck_group,
    tight_limit,
)
from ci_history.causes.model import Attempt


class Topic(Enum):
    """What a rule's findings are about, which decides what a mute can name and what a plain `fix` mends."""

    JOB = auto()
    WORKFLOW = auto()
    RUNNER = auto()


class Rule(NamedTuple):
    find: Callable[[RuleInput], Iterable[Finding | Unjudged]]
    harm: float  # Findings are ranked by their sightings times this weight.
    topic: Topic
    # A rule that reads only the period has this, so that earlier weeks can be searched for its first sighting.
    seen_in: Callable[[Groups], Iterable[Attempt]] | None = None


# A blocked or silently lost result weighs more than a late one, and that more than wasted minutes.
RULES: dict[Kind, Rule] = {
    Kind.TIGHT_LIMIT: Rule(tight_limit.find, 5, Topic.JOB),
    Kind.HANG: Rule(hang.find, 5, Topic.JOB),
    Kind.STARVED_BRANCH: Rule(starved_branch.find, 3, Topic.WORKFLOW, victims_of(starved_branch.FAULTS)),
    Kind.LOST_RUN: Rule(lost_run.find, 10, Topic.WORKFLOW, victims_of(lost_run.FAULTS)),
    Kind.STUCK_GROUP: Rule(stuck_group.find, 20, Topic.WORKFLOW),
    Kind.SHARED_GROUP: Rule(shared_group.find, 2, Topic.WORKFLOW, victims_of(shared_group.FAULTS)),
    Kind.SAME_COMMIT: Rule(same_commit.find, 1, Topic.WORKFLOW, victims_of(same_commit.FAULTS)),
    Kind.NO_CANCEL: Rule(no_cancel.find, 0.2, Topic.WORKFLOW, no_cancel.seen_in),
    Kind.RUNNER_TROUBLE: Rule(runner_trouble.find, 2, Topic.RUNNER),
    Kind.ALWAYS_TIMES_OUT: Rule(always_times_out.find, 10, Topic.JOB),
    Kind.BLOCKED: Rule(blocked.find, 20, Topic.WORKFLOW, blocked.seen_in),
    Kind.NEAR_LIMIT: Rule(near_limit.find, 0.2, Topic.JOB),  # At its most, this is less than one timeout.
    Kind.DROPPED_WAITERS: Rule(dropped_waiters.find, 10, Topic.WORKFLOW, victims_of(dropped_waiters.FAULTS)),
}
