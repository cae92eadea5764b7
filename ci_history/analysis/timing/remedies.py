"""Works out the limits to write for one job, so that they serve all its legs and callers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ci_history.analysis.grouping import grouped
from ci_history.analysis.timing import sizing
from ci_history.analysis.timing.durations import Durations
from ci_history.analysis.timing.legs import JudgedLeg
from ci_history.analysis.timing.overruns import Overrun
from ci_history.analysis.timing.series import JobSeries, sizing_since
from ci_history.causes.vocabulary import Cause
from ci_history.queries.executions import Execution
from ci_history.times import MINUTE
from ci_history.workflows.model import DEFAULT_MINUTES, LimitState


@dataclass(frozen=True)
class Remedy:
    """The new limits for one job. None, and no entry, leave a limit as it is."""

    job_minutes: int | None = None
    step_minutes: Mapping[str, int] = field(default_factory=dict)
    cap_minutes: int | None = None  # This is set where the job needs longer than its hosted runner allows.


def more_time(series: JobSeries, legs: Sequence[JudgedLeg], worst: JudgedLeg, stopped: Sequence[Overrun]) -> Remedy:
    """Raises the limits that ended the `stopped` runs, or the job's own if there are none."""
    by_step = grouped(stopped, lambda one: one.limited_step)
    p95 = max(leg.baseline.job.p95 for leg in legs if leg.file_minutes == worst.file_minutes)
    wanted, step_minutes = 0, {}
    if None in by_step or not stopped:
        wanted = sizing.raised_limit(p95, max((one.run.seconds for one in by_step.pop(None, [])), default=0))
    for name, of_step in by_step.items():
        normal = worst.baseline.step(name or "")
        minutes = sizing.raised_limit(normal.p95, max(one.step.seconds for one in of_step if one.step))
        step_minutes[name or ""] = minutes
        if worst.limit_minutes:  # The job has to outlast the step's new limit.
            wanted = max(wanted, sizing.rounded_up(minutes * MINUTE + max(MINUTE, p95 - normal.median)))
    cap = worst.cap_minutes if wanted > (worst.cap_minutes or wanted) else None
    minutes = cap or wanted
    return Remedy(minutes if minutes > (worst.limit_minutes or 0) else None, step_minutes, cap)


def earlier_stop(series: JobSeries, legs: Sequence[JudgedLeg], worst: JudgedLeg, hung: Sequence[Overrun]) -> Remedy:
    job_minutes = _lowered_limit(series, legs, worst, hung)
    allowed = job_minutes or worst.limit_minutes or DEFAULT_MINUTES
    by_step = defaultdict(list)
    for one in reversed(hung):
        if one.step:
            defined = series.step_in_file(one.step.name)
            by_step[defined.index if defined else one.step.name].append(one)
    step_minutes = {}
    for of_step in by_step.values():
        name = of_step[0].step.name if of_step[0].step else ""
        minutes = sizing.step_limit(_longest_pass(series, legs, name))
        if minutes < allowed and _may_limit(series, name, minutes, worst, of_step):
            step_minutes[name] = minutes
    return Remedy(job_minutes, step_minutes)


def first_limit(series: JobSeries, legs: Sequence[JudgedLeg]) -> int | None:
    """Gives None where that would be no lower than what the job has, or the runs are not of today's job."""
    p95 = max(leg.baseline.job.p95 for leg in legs)
    minutes = sizing.first_limit(p95, Durations.of(greens_to_serve(series, legs)).longest)
    allowed = max(leg.limit_minutes or DEFAULT_MINUTES for leg in legs)
    return minutes if minutes < allowed and not has_untried_step(series, legs) else None


def greens_to_serve(series: JobSeries, legs: Sequence[JudgedLeg]) -> list[Execution]:
    """Gives the green runs that a new limit must not stop, whatever the filters."""
    since = sizing_since(series.history)
    return [
        run
        for leg in legs
        for run in leg.leg.greens
        if run.created_at >= since or (leg.baseline.greens and run >= leg.baseline.greens[0])
    ]


def has_untried_step(series: JobSeries, legs: Sequence[JudgedLeg]) -> bool:
    """Whether the file has changed since the job last passed, and has a step that none of its runs had."""
    latest = [leg.leg.greens[-1] for leg in legs if leg.leg.greens]
    changed_at = series.files.parsed.changed_at.get(series.trace.path) if series.trace else None
    if not latest or not changed_at or changed_at < max(run.created_at for run in latest) or not series.in_file:
        return False
    tried = {step.name for leg in legs for steps in series.steps.of(leg.baseline.greens) for step in steps}
    indexes = {defined.index for name in tried if (defined := series.step_in_file(name))}
    return bool(indexes) and any(step.index not in indexes and step.is_traceable for step in series.in_file.steps)


def _lowered_limit(
    series: JobSeries, legs: Sequence[JudgedLeg], worst: JudgedLeg, hung: Sequence[Overrun]
) -> int | None:
    minutes, allowed = first_limit(series, legs), worst.limit_minutes
    if series.trace and series.trace.limit_state is LimitState.UNSET:
        return minutes if _was_hit(allowed, hung) is not False else None
    is_lax = minutes and allowed and allowed >= sizing.LAX_FACTOR * minutes
    return minutes if is_lax and _was_hit(allowed, hung) else None


def _was_hit(minutes: int | None, hung: Sequence[Overrun]) -> bool | None:
    """A limit that is not the one that was last hit has changed since, and its owner knows something that we do not."""
    hit = [one.run.limit_seconds for one in hung if one.run.cause == Cause.JOB_TIMEOUT]
    return hit[-1] == (minutes or 0) * MINUTE if hit else None


def _may_limit(series: JobSeries, name: str, minutes: int, worst: JudgedLeg, newest_first: Sequence[Overrun]) -> bool:
    defined, latest = series.step_in_file(name), newest_first[0]
    if defined is None:
        is_own_step = series.in_file is None and not name.startswith(("Post ", "Pre ", "Set up job", "Complete job"))
        return is_own_step and not latest.limited_step
    if defined.limit is None:
        return True
    has = defined.limit_minutes
    if has is None or has <= minutes or len(newest_first) < 2:
        return False
    if latest.limited_step:
        return latest.run.limit_seconds == has * MINUTE and has >= sizing.LAX_FACTOR * minutes
    return bool(_was_hit(worst.limit_minutes, newest_first[::-1])) and has >= (worst.limit_minutes or 0)


def _longest_pass(series: JobSeries, legs: Sequence[JudgedLeg], name: str) -> int:
    names = {name}
    if defined := series.step_in_file(name):  # A step's name can differ from one leg to the next.
        seen = {step.name for leg in legs for steps in series.steps.of(leg.baseline.greens[-1:]) for step in steps}
        names |= {other for other in seen if series.step_in_file(other) == defined}
    return max((step.seconds for _, step in series.steps.named(greens_to_serve(series, legs), names)), default=0)
