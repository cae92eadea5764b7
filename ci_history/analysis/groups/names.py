"""Names a run as its team would: by its pull request, its commit or its occasion."""

import re

from ci_history.analysis.groups.groups import Cancel, Groups
from ci_history.causes.model import Attempt
from ci_history.words import short_sha
from ci_history.workflows.events import PULL_REQUEST_EVENTS


def name_of(groups: Groups, attempt: Attempt, beside: Attempt | None = None) -> str:
    """Gives a noun phrase, such as "#128" or "the push of 1a2b3c4 to main", that tells it from the run beside it."""
    name = _first_attempt(groups, attempt)
    if attempt.number > 1:
        name = f"a re-run of {name}"
    if beside and beside.workflow_id != attempt.workflow_id:
        return f"{groups.history.workflow(attempt.workflow_id)} for {name}"
    if beside and name == name_of(groups, beside):
        return f"another {name.removeprefix('a ')}" if name.startswith("a ") else f"a second run for {name}"
    return name


def who_cancelled_whom(groups: Groups, cancel: Cancel) -> str:
    victim, culprit = cancel.victim, cancel.culprit
    lost = name_of(groups, victim)
    if culprit is None or culprit.run_id == victim.run_id:
        return f"{lost} cancelled its own jobs" if culprit else f"{lost} was cancelled"
    if culprit.workflow_id != victim.workflow_id:
        lost = name_of(groups, victim, culprit)
    elif lost == name_of(groups, culprit):
        lost = "the first"
    return f"{name_of(groups, culprit, victim)} cancelled {lost}"


def _first_attempt(groups: Groups, attempt: Attempt) -> str:
    events = groups.history.events
    if attempt.event in PULL_REQUEST_EVENTS:
        fork = (
            "" if attempt.head_repo == events.repo else f"{(attempt.head_repo or '(deleted fork)').partition('/')[0]}:"
        )
        number = events.pull_request_number(attempt)
        return f"#{number}" if number else f"the pull request from {fork}{attempt.branch}"
    match groups.relations.occasion(attempt):
        case "push":
            return f"the push of {short_sha(attempt.head_sha)} to {attempt.branch}"
        case "tag" | "release" as occasion:
            return f"the {occasion} {attempt.branch}"
        case "schedule":
            return "the scheduled run"
        case "workflow_dispatch":
            return f"a manual run on {attempt.branch}"
        case "issue_comment":
            return f'a comment on "{attempt.title}"'
        case "issues":
            return f'the issue "{attempt.title}"'
        case "merge_group" if queued := re.search(r"/pr-(\d+)-", attempt.branch or ""):
            return f"#{queued[1]} in the merge queue"
        case other:
            return f"a {other} run on {attempt.branch}"
