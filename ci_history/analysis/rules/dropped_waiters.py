"""A lock lets only one run wait, so it drops runs that were still wanted."""

from collections.abc import Iterator

from ci_history.analysis.finding import Finding
from ci_history.analysis.groups.faults import Fault
from ci_history.analysis.groups.findings import GroupWording, cases
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.rules.stuck_group import jams
from ci_history.words import count

FAULTS = (Fault.DROPPED_WAITER,)


def find(inputs: RuleInput) -> Iterator[Finding]:
    # Those have a finding of their own, and a queue would only make them wait for ever.
    behind_a_stuck_run = {attempt for jam in jams(inputs) for attempt in jam.replaced}
    for case in cases(inputs, FAULTS, behind_a_stuck_run):
        wording = GroupWording(
            title=f"{case.workflow} drops runs that wait for its lock",
            title_once_fixed=f"{case.workflow} no longer drops runs that wait for its lock",
            figures=f"Only one can wait, so {count(len(case.counted), 'run')} never got a turn. {case.example}",
            fix="Let every run wait its turn with queue: max.",
        )
        yield case.finding(Kind.DROPPED_WAITERS, wording)
