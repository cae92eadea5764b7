"""Tells whether a finding bears on one run: whether the run is a case of it, and not only of the same workflow."""

from ci_history.analysis.finding import Finding
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rules.starved_branch import StarvedBranch
from ci_history.analysis.rules.stuck_group import StuckGroup
from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.queries.explanation import AttemptDetail, Explanation, RunSummary
from ci_history.queries.pools import names_pool

_RUNNER_CAUSES = (Cause.RUNNER_LOST, Cause.NO_RUNNER)


def bears_on(finding: Finding, explanation: Explanation) -> bool:
    run = explanation.run
    if finding.key.workflow_id not in (None, run.workflow_id):
        return False
    return any(_is_a_case(finding, run, attempt) for attempt in explanation.attempts)


def _is_a_case(finding: Finding, run: RunSummary, attempt: AttemptDetail) -> bool:
    key, facts = finding.key, finding.facts
    if key.job is not None:
        return any(job.job == key.job and job.cause in TIMEOUTS for job in attempt.jobs)
    if key.runner is not None:
        return any(job.cause in _RUNNER_CAUSES and names_pool(job.runner or "", key.runner) for job in attempt.jobs)
    if key.kind is Kind.BLOCKED:
        return attempt.cause == Cause.BLOCKED and key.message in (None, (attempt.message or "").strip())
    if isinstance(facts, StuckGroup) and facts.waiter.run_id == run.run_id:
        return True
    return attempt.cause == Cause.CONCURRENCY and _is_replaced_that_way(finding, run, attempt.replaced_by)


def _is_replaced_that_way(finding: Finding, run: RunSummary, successor: RunSummary | None) -> bool:
    facts = finding.facts
    if isinstance(facts, StarvedBranch):
        return (run.event, run.head_repo, run.branch) == ("push", run.repo, facts.branch)
    if isinstance(facts, StuckGroup):
        return run.created_at >= facts.waiter.started_at and run.branch == facts.waiter.branch
    if successor is None:
        return False
    same_commit, same_workflow = successor.head_sha == run.head_sha, successor.workflow_id == run.workflow_id
    same_branch = (successor.head_repo, successor.branch) == (run.head_repo, run.branch)
    match finding.key.kind:
        case Kind.SAME_COMMIT:
            return same_commit and same_workflow
        case Kind.SHARED_GROUP:
            return not same_workflow or not (same_branch or same_commit)
        case Kind.LOST_RUN:
            is_another_occasion = not same_branch or successor.event != run.event
            return run.event in ("schedule", "release", "push") and is_another_occasion and not same_commit
    return False
