"""What the two rules about time limits share."""

import math
from collections.abc import Iterator

from ci_history.causes.vocabulary import Cause
from ci_history.findings.activity import Activity, activity
from ci_history.findings.finding import RuleInput, Unjudged
from ci_history.findings.kinds import Kind
from ci_history.queries.time_limits import ENOUGH_GREEN_RUNS, Diagnosis, TimeLimit
from ci_history.times import MINUTE
from ci_history.words import count

_GRACE_SECONDS = 5 * MINUTE  # a job may outlast its limit by GitHub's forced stop


def diagnosed(inputs: RuleInput, diagnosis: Diagnosis) -> Iterator[tuple[TimeLimit, Activity] | Unjudged]:
    """The jobs with that diagnosis, and those that might have it."""
    for limit in inputs.time_limits:
        if limit.cause is not Cause.JOB_TIMEOUT or limit.diagnosis not in (
            diagnosis,
            Diagnosis.TOO_FEW_GREEN_RUNS,
        ):
            continue
        state = _activity(limit, inputs.history.as_of)
        attempts = inputs.history.by_workflow.get(limit.workflow_id, [])
        unfetched = any(one.lacks_green_jobs for one in attempts)
        doubt = state.doubt(attempts)
        if limit.diagnosis is Diagnosis.TOO_FEW_GREEN_RUNS:
            known = f"{count(len(limit.greens), 'green run')} {'fetched' if unfetched else 'to compare with'}"
            doubt = f"it has {known}, and telling a hang from a tight limit takes {ENOUGH_GREEN_RUNS}"
        if doubt:
            reason = f"{limit.workflow} / {limit.job} timed out {count(len(limit.timeouts), 'time')}; {doubt}."
            yield Unjudged((Kind.HANG, Kind.TIGHT_LIMIT), limit.repo, limit.workflow, reason, unfetched)
        else:
            yield limit, state


def limit_minutes(seconds: float) -> int:
    """Up to the next 5, and at least 10."""
    return max(10, 5 * math.ceil(seconds / MINUTE / 5))


def _activity(limit: TimeLimit, now: int) -> Activity:
    state = activity([one.ended_at for one in limit.timeouts], [one.ended_at for one in limit.greens], now)
    was_raised = any(
        green.ended_at > state.last_seen_at and green.seconds > limit.stopped_after_seconds + _GRACE_SECONDS
        for green in limit.greens
    )
    return Activity(state.last_seen_at, 0, state.dormant) if was_raised else state
