"""A job times out at twice the time that it takes when it passes, or more."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass

from ci_history.analysis.finding import Finding, Unjudged, Wording
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.time_limits import Diagnosis, TimeLimit
from ci_history.analysis.timeouts import find_diagnosed, limit_minutes
from ci_history.times import MINUTE
from ci_history.words import count, duration

LAX_LIMIT, ENOUGH_LIMIT = 10, 3  # These are multiples of the job's p95.
STEP_HEADROOM = 2  # A step's limit is this many times its longest green run.


@dataclass(frozen=True)
class Hang:
    limit: TimeLimit
    suggested_limit_minutes: int | None

    def wording(self) -> Wording:
        limit, step = self.limit, self.limit.hung_step
        median, p95 = duration(limit.median_seconds or 0), duration(limit.p95_seconds or 0)
        usual_step = f", and that step {duration(step.usual_seconds)}" if step else ""
        where = f' in "{step.name}"' if step else ""
        if limit.runner_stalled:
            where = " after its last step: the runner stalls"
        return Wording(
            title=f"{limit.workflow} / {limit.job} hangs{where}",
            figures=f"{count(len(limit.timeouts), 'timeout')} at {duration(limit.stopped_after_seconds)}."
            f" When it passes, the job takes {median} (p95 {p95}){usual_step}.",
            fix=self._fix(),
            yaml=self._yaml(),
        )

    def _fix(self) -> str:
        give = "Give the step"
        if self.limit.hung_step is None:
            give = "GitHub's step times do not show where: find the step in the log, give it"
        job_limit = "A higher job limit will not help."
        if self.suggested_limit_minutes:
            job_limit = "Lower the job's limit too, so that a hang costs less."
        if self.limit.runner_stalled:
            return f"Every step had ended, so look at the runner, and at what the job leaves running. {job_limit}"
        return f"{give} its own limit, and a retry if it is safe to repeat. {job_limit}"

    def _yaml(self) -> str | None:
        lines = [f"timeout-minutes: {self.suggested_limit_minutes}"] if self.suggested_limit_minutes else []
        if step := self.limit.hung_step:
            minutes = max(2, math.ceil(STEP_HEADROOM * step.longest_green_seconds / MINUTE))
            name = json.dumps(step.name, ensure_ascii=False)
            lines += ["steps:", f"  - name: {name}", f"    timeout-minutes: {minutes}"]
        return "\n".join(lines) or None


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    return find_diagnosed(inputs, Diagnosis.HANGS, Kind.HANG, _facts)


def _facts(limit: TimeLimit) -> Hang:
    p95 = limit.p95_seconds or 0
    enough_minutes = limit_minutes(ENOUGH_LIMIT * p95)
    is_lax = limit.stopped_after_seconds > max(LAX_LIMIT * p95, enough_minutes * MINUTE)
    return Hang(limit, enough_minutes if is_lax else None)
