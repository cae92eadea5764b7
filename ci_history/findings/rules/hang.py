"""A job times out at twice the time that it takes when it passes, or more."""

import json
import math
from collections.abc import Iterator

from ci_history.findings.finding import Finding, RuleInput, Unjudged
from ci_history.findings.kinds import Kind
from ci_history.findings.timeouts import diagnosed, limit_minutes
from ci_history.queries.time_limits import Diagnosis, Overrun, hung_step
from ci_history.times import MINUTE
from ci_history.words import count, duration

HARM = 5.0
LAX_LIMIT, ENOUGH_LIMIT = 10, 3  # times the p95
STEP_HEADROOM = 2  # times its longest green run


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    for result in diagnosed(inputs, Diagnosis.HANGS):
        if isinstance(result, Unjudged):
            yield result
            continue
        limit, state = result
        p95, stopped_after = limit.p95_seconds or 0, limit.stopped_after_seconds
        suggested: int | None = limit_minutes(ENOUGH_LIMIT * p95)
        if stopped_after <= max(LAX_LIMIT * p95, (suggested or 0) * MINUTE):
            suggested = None
        overrun = hung_step(inputs.history, limit)
        step = f", and that step {duration(overrun.usual_seconds)}" if overrun else ""
        yield Finding(
            kind=Kind.HANG,
            repo=limit.repo,
            workflow=limit.workflow,
            title=f"{limit.workflow} / {limit.job} hangs" + (f' in "{overrun.step}"' if overrun else ""),
            figures=f"{count(len(limit.timeouts), 'timeout')} at {duration(stopped_after)}. When it passes, the"
            f" job takes {duration(limit.median_seconds or 0)} (p95 {duration(p95)}){step}.",
            fix=_fix(overrun, suggested),
            yaml=_yaml(overrun, suggested),
            url=limit.url,
            sightings=len(limit.timeouts),
            last_seen_at=state.last_seen_at,
            active=state.active,
            details={
                "job": limit.job,
                "step": overrun.step if overrun else None,
                "suggested_limit_minutes": suggested,
            },
        )


def _fix(overrun: Overrun | None, suggested: int | None) -> str:
    which = "Give the step" if overrun else "GitHub's step times do not show where: find the step in the log, give it"
    job_limit = (
        "Lower the job's limit too, so that a hang costs less." if suggested else "A higher job limit will not help."
    )
    return f"{which} its own limit, and a retry if it is safe to repeat. {job_limit}"


def _yaml(overrun: Overrun | None, suggested: int | None) -> str | None:
    lines = [f"timeout-minutes: {suggested}"] if suggested else []
    if overrun:
        minutes = max(2, math.ceil(STEP_HEADROOM * overrun.longest_green_seconds / MINUTE))
        name = json.dumps(overrun.step, ensure_ascii=False)
        lines += ["steps:", f"  - name: {name}", f"    timeout-minutes: {minutes}"]
    return "\n".join(lines) or None
