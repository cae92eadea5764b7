"""Runs, or jobs of one run, that have nothing to do with each other share a group."""

from collections import Counter
from collections.abc import Iterator

from ci_history.analysis.finding import Finding
from ci_history.analysis.groups.faults import Fault
from ci_history.analysis.groups.findings import GroupCase, GroupWording, cases
from ci_history.analysis.groups.groups import Cancel
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.words import count
from ci_history.workflows.events import ISSUE_EVENTS, PULL_REQUEST_EVENTS

FAULTS = (Fault.OTHER_SUBJECT, Fault.OTHER_WORKFLOW, Fault.OWN_JOBS)
_OWN_JOBS = "its own jobs"


def find(inputs: RuleInput) -> Iterator[Finding]:
    for case in cases(inputs, FAULTS):
        yield case.finding(Kind.SHARED_GROUP, _wording(case))


def _wording(case: GroupCase) -> GroupWording:
    [(culprits, _)] = Counter(_culprits(case, cancel) for cancel in case.counted).most_common(1)
    groups = [cancel.victim.concurrency_group for cancel in case.counted if cancel.victim.concurrency_group]
    group = f' The group was "{groups[-1]}".' if groups else ""
    by_timing = "" if any(cancel.site for cancel in case.counted) else ", going by the timing"
    runs = count(len(case.counted), "run")
    is_own = culprits == _OWN_JOBS
    return GroupWording(
        title=f"{case.workflow} cancels {_OWN_JOBS}" if is_own else f"{case.workflow} is cancelled by {culprits}",
        title_once_fixed=f"{case.workflow} is no longer cancelled by {culprits}",
        figures=f"{runs} never finished{by_timing}. {case.example}{group}",
        fix="Give each workflow and pull request its own group.",
    )


def _culprits(case: GroupCase, cancel: Cancel) -> str:
    victim, culprit = cancel.victim, cancel.culprit or cancel.victim
    if cancel.fault is Fault.OWN_JOBS:
        return _OWN_JOBS
    if cancel.fault is Fault.OTHER_WORKFLOW:
        is_named = victim.replaced_by == culprit.run_id
        return f"the workflow {case.groups.history.workflow(culprit.workflow_id)}" if is_named else "other workflows"
    if culprit.event in PULL_REQUEST_EVENTS:
        return "other pull requests" if victim.event in PULL_REQUEST_EVENTS else "pull requests"
    if culprit.event in ISSUE_EVENTS:
        return "runs for other issues"
    if culprit.event == "merge_group":
        return "other entries of the merge queue"
    return f"runs on {culprit.branch}" if case.groups.history.events.is_on_default_branch(culprit) else "other branches"
