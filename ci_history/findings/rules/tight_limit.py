"""A job times out, and its green runs are near the limit too."""

import re
from collections.abc import Iterator

from ci_history.findings.finding import Finding, RuleInput, Unjudged
from ci_history.findings.kinds import Kind
from ci_history.findings.timeouts import diagnosed, limit_minutes
from ci_history.queries.time_limits import Diagnosis, TimeLimit
from ci_history.times import MINUTE
from ci_history.words import count, duration

HARM = 5.0
HEADROOM = 1.5  # times the p95
HOSTED_MINUTES, SLIM_MINUTES = 360, 15


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    for result in diagnosed(inputs, Diagnosis.OUTGROWN):
        if isinstance(result, Unjudged):
            yield result
            continue
        limit, state = result
        median, p95, stopped_after = (
            limit.median_seconds or 0,
            limit.p95_seconds or 0,
            limit.stopped_after_seconds,
        )
        suggested, fix = _remedy(limit, limit_minutes(HEADROOM * p95))
        yield Finding(
            kind=Kind.TIGHT_LIMIT,
            repo=limit.repo,
            workflow=limit.workflow,
            title=f"{limit.workflow} / {limit.job} has outgrown its limit of {duration(stopped_after)}",
            figures=f"{count(len(limit.timeouts), 'timeout')}. Its {count(len(limit.greens), 'green run')} take"
            f" {duration(median)} (median) to {duration(p95)} (p95): it is slow, not hung.",
            fix=fix,
            yaml=f"timeout-minutes: {suggested}" if suggested else None,
            url=limit.url,
            sightings=len(limit.timeouts),
            last_seen_at=state.last_seen_at,
            active=state.active,
            details={"job": limit.job, "suggested_limit_minutes": suggested},
        )


def _remedy(limit: TimeLimit, wanted: int) -> tuple[int | None, str]:
    hosted = re.fullmatch(r"(ubuntu|windows|macos)-[^,]+", limit.runner, re.IGNORECASE)
    ceiling = SLIM_MINUTES if limit.runner == "ubuntu-slim" else HOSTED_MINUTES
    if not hosted or wanted <= ceiling:
        return wanted, "Raise the job's limit, or make it faster."
    split = f"Split the job: {limit.runner} stops any job at {ceiling} min."
    return (
        (ceiling, f"{split} Until then, raise its limit.")
        if limit.stopped_after_seconds < ceiling * MINUTE
        else (None, split)
    )
