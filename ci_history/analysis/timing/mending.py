"""What the file, or later runs, show to have changed since an overrun."""

from collections.abc import Sequence

from ci_history.analysis.timing.durations import Durations
from ci_history.analysis.timing.legs import JudgedLeg
from ci_history.analysis.timing.overruns import Overrun
from ci_history.analysis.timing.series import JobSeries
from ci_history.analysis.timing.sizing import GRACE_SECONDS
from ci_history.causes.vocabulary import Cause
from ci_history.queries.executions import Execution
from ci_history.times import MINUTE
from ci_history.words import duration

_REAL_RAISE = 1.1  # A limit that rose by less has not given the job room.
_MUCH_CHEAPER = 0.8


def what_mended(series: JobSeries, leg: JudgedLeg, slow: Overrun) -> str | None:
    """Gives a clause if a job that was too slow for its limit now has the room."""
    hit, allowed = _hit_seconds(slow), allowed_seconds(series, leg, slow)
    has_own_file = series.side_branch(slow.run) is not None
    if (has_own_file or allowed is None) and any(_outlasted(series, slow.run, run) for run in leg.leg.runs):
        return f"its limit of {duration(hit)} was raised"
    if has_own_file and _branch_still_times_out(series, leg, slow.run):
        return None
    if has_room(series, leg, slow):
        return f"its limit went from {duration(hit)} to {duration(allowed or 0)}"
    today = leg.baseline
    is_quicker = slow.baseline.job.is_above(today.job) and today.current[0] > slow.run and today.job.is_enough
    if is_quicker and not today.crowds(min(hit, allowed or hit), slow.limited_step):
        return f"it now takes {duration(today.job.median)}, not {duration(slow.baseline.job.median)}"
    return None


def has_room(series: JobSeries, leg: JudgedLeg, slow: Overrun) -> bool:
    """Whether the default branch's file has raised the limit that ended this run, and by enough."""
    allowed = allowed_seconds(series, leg, slow)
    if allowed is None or allowed < _REAL_RAISE * _hit_seconds(slow):
        return False
    return not leg.baseline.crowds(allowed, slow.limited_step)


def is_still_tight(series: JobSeries, leg: JudgedLeg, one: Overrun) -> bool:
    allowed = allowed_seconds(series, leg, one)
    if allowed is None and any(_outlasted(series, one.run, run) for run in leg.leg.runs):
        return False
    return leg.baseline.crowds(allowed or _hit_seconds(one), one.limited_step)


def allowed_seconds(series: JobSeries, leg: JudgedLeg, one: Overrun) -> int | None:
    """Says what the default branch's file now has in place of the limit that ended this run."""
    minutes = leg.file_minutes
    if one.run.cause == Cause.STEP_TIMEOUT:
        step = series.step_in_file(one.limited_step)
        minutes = None if step is None else step.limit_minutes if step.limit else minutes
    return minutes * MINUTE if minutes else None


def what_contained(series: JobSeries, hung: Sequence[Overrun]) -> str | None:
    """Gives a clause if a hang now ends at its step's limit, and did not before."""
    latest = hung[-1]
    unlimited = [one.run.seconds for one in hung if one.run.cause != Cause.STEP_TIMEOUT]
    if not unlimited or latest.step is None:
        return None
    seconds = latest.run.seconds
    if not latest.limited_step:
        step = series.step_in_file(latest.step.name)
        if step is None or step.limit_minutes is None or series.side_branch(latest.run):
            return None
        seconds += step.limit_minutes * MINUTE - latest.step.seconds
    before = Durations(unlimited).median
    return f"now costs {duration(seconds)}, not {duration(before)}" if seconds < _MUCH_CHEAPER * before else None


def _hit_seconds(one: Overrun) -> int:
    return one.run.limit_seconds or one.run.seconds


def _outlasted(series: JobSeries, timeout: Execution, later: Execution) -> bool:
    """Whether a later run that must have had the same file was given longer."""
    if later <= timeout or later.is_fork or timeout.cause != Cause.JOB_TIMEOUT:
        return False
    if series.side_branch(later) != series.side_branch(timeout):
        return False
    if series.is_on_default_branch(timeout) and not series.is_on_default_branch(later):
        return False
    given = later.seconds if later.passed else later.limit_seconds if later.cause == Cause.JOB_TIMEOUT else 0
    return (given or 0) > (timeout.limit_seconds or timeout.seconds) + GRACE_SECONDS


def _branch_still_times_out(series: JobSeries, leg: JudgedLeg, timeout: Execution) -> bool:
    if series.trace and series.files.parsed.was_in_force(series.trace.path, timeout.created_at):
        return True
    return not any(run > timeout and series.side_branch(run) == timeout.branch for run in leg.leg.greens)
