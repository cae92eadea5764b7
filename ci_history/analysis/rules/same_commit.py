"""A label, an edit or a comment starts a workflow again, and cancels the run that was doing the work."""

from collections import Counter
from collections.abc import Iterator

from ci_history.analysis.finding import Finding
from ci_history.analysis.groups.faults import Fault
from ci_history.analysis.groups.findings import GroupCase, GroupWording, cases
from ci_history.analysis.groups.groups import Cancel
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.words import count

FAULTS = (Fault.SAME_COMMIT,)
_CULPRITS = {
    "issue_comment": "a comment",
    "pull_request_review": "a review",
    "pull_request_review_comment": "a comment",
}
_ACTIONS = {"labeled": "a label", "unlabeled": "a label", "edited": "an edit"}


def find(inputs: RuleInput) -> Iterator[Finding]:
    for case in cases(inputs, FAULTS):
        [(culprit, _)] = Counter(_culprit(case, cancel) for cancel in case.counted).most_common(1)
        skipped = sum(bool(cancel.culprit and cancel.culprit.conclusion == "skipped") for cancel in case.counted)
        undone = f" The new run was skipped {count(skipped, 'time')}, so the work was never done." if skipped else ""
        wording = GroupWording(
            title=f"{case.workflow} is cancelled by {culprit}, with no new commit",
            title_once_fixed=f"{case.workflow} is no longer cancelled by {culprit}",
            figures=f"{count(len(case.counted), 'run')} never finished.{undone} {case.example}",
            fix="Let only a new commit cancel a run.",
        )
        yield case.finding(Kind.SAME_COMMIT, wording)


def _culprit(case: GroupCase, cancel: Cancel) -> str:
    culprit = cancel.culprit or cancel.victim
    if culprit.event in _CULPRITS:
        return _CULPRITS[culprit.event]
    if culprit.event != cancel.victim.event:
        return f"its own {culprit.event} run"
    file = case.groups.keys.file_of(culprit)
    action = case.groups.history.events.action(culprit, file) if file else None
    return _ACTIONS.get(action or "", "a second run of its own")
