"""What the rules about time limits share."""

from collections.abc import Callable, Iterator

from ci_history.analysis.finding import Facts, Finding, FindingKey, Unjudged, Waste
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.sizing import ENOUGH_GREEN_RUNS
from ci_history.analysis.time_limits import Diagnosis, TimeLimit
from ci_history.causes.vocabulary import Cause
from ci_history.words import count


def find_diagnosed(
    inputs: RuleInput, diagnosis: Diagnosis, kind: Kind, facts_of: Callable[[TimeLimit], Facts]
) -> Iterator[Finding | Unjudged]:
    """Yields a finding for each job with that diagnosis, and a doubt for each that might have it."""
    for limit in inputs.time_limits:
        if limit.streak or limit.mended_streak or not limit.is_latest:
            continue
        has_too_few_greens = limit.diagnosis is Diagnosis.TOO_FEW_GREEN_RUNS
        if limit.cause is not Cause.JOB_TIMEOUT or not (limit.diagnosis is diagnosis or has_too_few_greens):
            continue
        state = limit.activity(inputs.history.as_of)
        attempts = inputs.history.by_workflow.get(limit.workflow_id, [])
        unfetched = any(attempt.is_green_with_unfetched_jobs for attempt in attempts)
        doubt = state.doubt(attempts)
        if has_too_few_greens:
            known = f"{len(limit.greens) or 'none'}{' fetched so far' if unfetched else ''}"
            verb = "is" if len(limit.greens) == 1 else "are"
            doubt = f"Hung or just slow? That takes {ENOUGH_GREEN_RUNS} passing runs, and there {verb} {known}."
        if doubt:
            reason = f"{limit.workflow} / {limit.job} timed out {count(len(limit.timeouts), 'time')}. {doubt}"
            yield Unjudged((Kind.HANG, Kind.TIGHT_LIMIT), limit.repo, limit.workflow, reason, awaits_sync=unfetched)
            continue
        yield Finding(
            key=FindingKey(kind, limit.repo, limit.workflow_id, job=limit.job),
            workflow=limit.workflow,
            facts=facts_of(limit),
            url=limit.url,
            sightings=len(limit.timeouts),
            activity=state,
            waste=Waste(job_ids=[timeout.job_id for timeout in limit.timeouts]),
        )


def raise_or_split(runner: str, suggested_minutes: int | None, cap_minutes: int | None) -> str:
    if cap_minutes is None:
        return "Raise the job's limit, or make it faster."
    split = f"Split the job: {runner} stops any job at {cap_minutes} min."
    return f"{split} Until then, raise its limit." if suggested_minutes else split
