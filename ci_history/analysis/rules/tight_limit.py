"""A job times out, and its green runs are near the limit too."""

from collections.abc import Iterator
from dataclasses import dataclass

from ci_history.analysis import sizing
from ci_history.analysis.finding import Finding, Unjudged, Wording
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.time_limits import Diagnosis, TimeLimit
from ci_history.analysis.timeouts import find_diagnosed, raise_or_split
from ci_history.words import count, duration


@dataclass(frozen=True)
class TightLimit:
    limit: TimeLimit
    suggested_limit_minutes: int | None
    ceiling_minutes: int | None  # This is set where the job needs longer than its hosted runner allows.

    def wording(self) -> Wording:
        limit, suggested = self.limit, self.suggested_limit_minutes
        median, p95 = duration(limit.median_seconds or 0), duration(limit.p95_seconds or 0)
        fix = raise_or_split(limit.runner, suggested, self.ceiling_minutes)
        if limit.has_room_in_file:
            fix = f"Fixed: the file now allows {duration(limit.seconds_in_file or 0)}."
        return Wording(
            title=f"{limit.workflow} / {limit.job} has outgrown its limit of {duration(limit.stopped_after_seconds)}",
            title_once_fixed=f"{limit.workflow} / {limit.job} no longer runs out of time",
            figures=f"{count(len(limit.timeouts), 'timeout')}. It is slow, not hung: the job normally takes"
            f" {median}, and its slower runs {p95}.{self._in_file()}",
            fix=fix,
            yaml=f"timeout-minutes: {suggested}" if suggested else None,
        )

    def _in_file(self) -> str:
        seconds = self.limit.seconds_in_file
        if seconds is None or self.limit.in_force or self.limit.has_room_in_file:
            return ""
        return f" The file now allows {duration(seconds)}, which is still too little."


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    return find_diagnosed(inputs, Diagnosis.OUTGROWN, Kind.TIGHT_LIMIT, _facts)


def _facts(limit: TimeLimit) -> TightLimit:
    if limit.has_room_in_file:
        return TightLimit(limit, None, None)
    p95 = max(limit.p95_seconds or 0, limit.needs.p95_seconds)
    return TightLimit(
        limit, *sizing.raised(p95, limit.seconds_in_file or limit.stopped_after_seconds, limit.cap_minutes)
    )
