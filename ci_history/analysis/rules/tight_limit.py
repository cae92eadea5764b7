"""A job times out, and its green runs are near the limit too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ci_history.analysis.finding import Finding, Unjudged, Wording
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.time_limits import Diagnosis, TimeLimit
from ci_history.analysis.timeouts import find_diagnosed, limit_minutes
from ci_history.times import MINUTE
from ci_history.words import count, duration

HEADROOM = 1.5  # The suggested limit is this many times the job's p95.
HOSTED_MINUTES, SLIM_MINUTES = 360, 15


@dataclass(frozen=True)
class TightLimit:
    limit: TimeLimit
    suggested_limit_minutes: int | None
    ceiling_minutes: int | None  # This is set where the job needs longer than its hosted runner allows.

    def wording(self) -> Wording:
        limit, suggested = self.limit, self.suggested_limit_minutes
        median, p95 = duration(limit.median_seconds or 0), duration(limit.p95_seconds or 0)
        return Wording(
            title=f"{limit.workflow} / {limit.job} has outgrown its limit of {duration(limit.stopped_after_seconds)}",
            figures=f"{count(len(limit.timeouts), 'timeout')}. Its {count(len(limit.greens), 'green run')} take"
            f" {median} (median) to {p95} (p95): it is slow, not hung.",
            fix=self._fix(),
            yaml=f"timeout-minutes: {suggested}" if suggested else None,
        )

    def _fix(self) -> str:
        if self.ceiling_minutes is None:
            return "Raise the job's limit, or make it faster."
        split = f"Split the job: {self.limit.runner} stops any job at {self.ceiling_minutes} min."
        return f"{split} Until then, raise its limit." if self.suggested_limit_minutes else split


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    return find_diagnosed(inputs, Diagnosis.OUTGROWN, Kind.TIGHT_LIMIT, _facts)


def _facts(limit: TimeLimit) -> TightLimit:
    wanted = limit_minutes(HEADROOM * (limit.p95_seconds or 0))
    is_hosted = re.fullmatch(r"(ubuntu|windows|macos)-[^,]+", limit.runner, re.IGNORECASE)
    ceiling = SLIM_MINUTES if limit.runner == "ubuntu-slim" else HOSTED_MINUTES
    if not is_hosted or wanted <= ceiling:
        return TightLimit(limit, wanted, ceiling_minutes=None)
    can_be_raised = limit.stopped_after_seconds < ceiling * MINUTE
    return TightLimit(limit, ceiling if can_be_raised else None, ceiling)
