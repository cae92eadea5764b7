"""A job times out at twice the time that it takes when it passes, or more."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass

from ci_history.analysis import sizing
from ci_history.analysis.finding import Finding, Unjudged, Wording
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.time_limits import Diagnosis, TimeLimit
from ci_history.analysis.timeouts import find_diagnosed
from ci_history.times import MINUTE
from ci_history.words import count, duration

LAX_LIMIT = 10  # This is a multiple of the job's p95.
STEP_HEADROOM = 2  # A step's limit is this many times its longest green run.


@dataclass(frozen=True)
class Hang:
    limit: TimeLimit
    suggested_limit_minutes: int | None

    @property
    def step_minutes(self) -> int | None:
        """Gives the limit to put on the step, unless the file has one that stops it before the job's does."""
        step, in_file = self.limit.hung_step, self.limit.step_in_file
        if step is None:
            return None
        minutes = max(2, math.ceil(STEP_HEADROOM * step.longest_green_seconds / MINUTE))
        if in_file is None or in_file.limit is None:
            return minutes
        has, job_seconds = in_file.limit.value, self.limit.seconds_in_file or self.limit.stopped_after_seconds
        is_never_reached = isinstance(has, float) and has * MINUTE >= job_seconds and has > minutes
        return minutes if is_never_reached else None

    def wording(self) -> Wording:
        limit, step = self.limit, self.limit.hung_step
        median = duration(limit.median_seconds or 0)
        usual_step = f", and this step {duration(step.usual_seconds)}" if step else ""
        where = f' in "{step.name}"' if step else ""
        if limit.runner_stalled:
            where = " after its last step: the runner stalls"
        return Wording(
            title=f"{limit.workflow} / {limit.job} hangs{where}",
            title_once_fixed=f"{limit.workflow} / {limit.job} no longer hangs",
            figures=f"{count(len(limit.timeouts), 'timeout')} at {duration(limit.stopped_after_seconds)}."
            f" The job normally takes {median}{usual_step}.",
            fix=self._fix(),
            yaml=self._yaml(),
        )

    def _fix(self) -> str:
        give = "Give the step"
        if self.limit.hung_step is None:
            give = "Find the step that hangs in the log. Give it"
        job_limit = "A higher job limit will not help."
        if self.suggested_limit_minutes:
            job_limit = "Lower the job's limit too, so that a hang costs less."
        if self.limit.runner_stalled:
            return f"Every step had ended, so look at the runner, and at what the job leaves running. {job_limit}"
        if self.limit.step_in_file and self.limit.step_in_file.limit:
            if self.step_minutes:
                return f"Lower the step's limit: the job is stopped before it is reached. {job_limit}"
            return f"The step has a limit now. Find out why it hangs, or retry it if that is safe. {job_limit}"
        return f"{give} its own limit, and a retry if it is safe to repeat. {job_limit}"

    def _yaml(self) -> str | None:
        lines = [f"timeout-minutes: {self.suggested_limit_minutes}"] if self.suggested_limit_minutes else []
        if (step := self.limit.hung_step) and (minutes := self.step_minutes):
            name = json.dumps(step.name, ensure_ascii=False)
            lines += ["steps:", f"  - name: {name}", f"    timeout-minutes: {minutes}"]
        return "\n".join(lines) or None


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    return find_diagnosed(inputs, Diagnosis.HANGS, Kind.HANG, _facts)


def _facts(limit: TimeLimit) -> Hang:
    p95 = max(limit.p95_seconds or 0, limit.needs.p95_seconds)
    enough_minutes = sizing.enough_minutes(p95, max(limit.longest_seconds, limit.needs.longest_seconds))
    is_lax = (limit.seconds_in_file or limit.stopped_after_seconds) > max(LAX_LIMIT * p95, enough_minutes * MINUTE)
    return Hang(limit, enough_minutes if is_lax else None)
