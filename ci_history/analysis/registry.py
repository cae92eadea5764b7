"""Every rule, in the order in which they are applied."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ci_history.analysis.finding import Finding, Unjudged
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.rules import (
    always_times_out,
    blocked,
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


@dataclass(frozen=True)
class Rule:
    find: Callable[[RuleInput], Iterable[Finding | Unjudged]]
    harm: float  # Findings are ranked by their sightings times this weight.


# A blocked or silently lost result weighs more than a late one, and that more than wasted minutes.
RULES: dict[Kind, Rule] = {
    Kind.TIGHT_LIMIT: Rule(tight_limit.find, harm=5),
    Kind.HANG: Rule(hang.find, harm=5),
    Kind.STARVED_BRANCH: Rule(starved_branch.find, harm=3),
    Kind.LOST_RUN: Rule(lost_run.find, harm=10),
    Kind.STUCK_GROUP: Rule(stuck_group.find, harm=20),
    Kind.SHARED_GROUP: Rule(shared_group.find, harm=2),
    Kind.SAME_COMMIT: Rule(same_commit.find, harm=1),
    Kind.NO_CANCEL: Rule(no_cancel.find, harm=0.2),
    Kind.RUNNER_TROUBLE: Rule(runner_trouble.find, harm=2),
    Kind.ALWAYS_TIMES_OUT: Rule(always_times_out.find, harm=10),
    Kind.BLOCKED: Rule(blocked.find, harm=20),
    Kind.NEAR_LIMIT: Rule(near_limit.find, harm=0.2),  # At its most, this is less than one timeout.
}
