"""A run is cancelled by one that does not do its work: another occasion's, an older commit's, or a re-run."""

from collections import Counter
from collections.abc import Iterator

from ci_history.analysis.finding import Finding
from ci_history.analysis.groups.faults import Fault
from ci_history.analysis.groups.findings import GroupCase, GroupWording, cases
from ci_history.analysis.groups.groups import Cancel
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.words import count

FAULTS = (Fault.OTHER_OCCASION, Fault.OLDER_COMMIT, Fault.RE_RUN)
_OCCASIONS = {"schedule": "scheduled", "workflow_dispatch": "manual"}


def find(inputs: RuleInput) -> Iterator[Finding]:
    for case in cases(inputs, FAULTS):
        [(what, _)] = Counter(_what_happens(case, cancel) for cancel in case.counted).most_common(1)
        wording = GroupWording(
            title=f"In {case.workflow}, {what}",
            title_once_fixed=f"In {case.workflow}, it no longer happens that {what}",
            figures=f"{count(len(case.counted), 'run')} never finished. {case.example}",
            fix="Give each of these runs its own group.",
        )
        yield case.finding(Kind.LOST_RUN, wording)


def _what_happens(case: GroupCase, cancel: Cancel) -> str:
    if cancel.fault is not Fault.OTHER_OCCASION or cancel.culprit is None:
        return f"{'a re-run' if cancel.fault is Fault.RE_RUN else 'an older commit'} cancels the newest run"
    culprits, victims = (case.groups.relations.occasion(one) for one in (cancel.culprit, cancel.victim))
    others = "each other" if culprits == victims else f"{_OCCASIONS.get(victims, victims)} runs"
    return f"{_OCCASIONS.get(culprits, culprits)} runs cancel {others}"
