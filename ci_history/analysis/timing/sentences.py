"""The one set of words for a job's time, which findings, `limits` and `explain` share."""

from ci_history.analysis.timing.baseline import MINUTES_MORE, Baseline
from ci_history.analysis.timing.durations import ENOUGH_GREENS
from ci_history.analysis.timing.growth import Growth
from ci_history.analysis.timing.legs import JudgedLeg
from ci_history.analysis.timing.overruns import Overrun, Reading
from ci_history.analysis.timing.series import JobSeries
from ci_history.causes.vocabulary import Cause
from ci_history.words import duration, short_sha


def normally(baseline: Baseline, step: str | None = None) -> str:
    of_job = duration(baseline.job.median)
    of_step = duration(baseline.step(step).median) if step and baseline.step(step) else of_job
    both = of_job if of_step == of_job else f"{of_job}, and this step {of_step}"
    return f"The job normally takes {both}."


def reading(series: JobSeries, leg: JudgedLeg, one: Overrun) -> str:
    """Says how one overrun reads."""
    return " ".join(filter(None, [_reading(one), unreachable_limit(series, leg, one)]))


def _reading(one: Overrun) -> str:
    baseline, step = one.baseline, one.step
    if one.reading is Reading.NOT_FETCHED:
        return "Hung or just slow? Its steps are not fetched yet."
    if one.runner_stalled:
        return f"It hung after its last step: the runner stalled. {normally(baseline)}"
    if one.reading is Reading.STUCK:
        where = f" in that step for {duration(step.seconds)}" if step else ""
        return f"It hung{where}. {normally(baseline, step.name if step else None)}"
    if one.reading is Reading.SLOW:
        return " ".join(filter(None, ["It was slow, not hung.", normally(baseline), gain(one)]))
    if not baseline.is_enough:
        greens = len(baseline.greens)
        known = "is 1" if greens == 1 else f"are {greens or 'none'}"
        return f"Hung or just slow? That takes {ENOUGH_GREENS} passing runs, and there {known}."
    either = "It may have hung, or only needed a higher limit: the end of its log tells."
    return f"{gain(one) or normally(baseline)} {either if one.run.timed_out else 'It may have hung.'}"


def gain(one: Overrun) -> str | None:
    """Names the step that gained the most time, if it gained enough to speak of."""
    step = one.gainer
    if step is None or one.baseline.gain(step) < MINUTES_MORE:
        return None
    normal = one.baseline.step(step.name)
    usual = f"not the usual {duration(normal.median)}" if normal else "and no passing run had it"
    was_cut_short = step.conclusion != "success" and one.run.cause is not None
    return f'"{step.name}" took {"over " if was_cut_short else ""}{duration(step.seconds)}, {usual}.'


def unreachable_limit(series: JobSeries, leg: JudgedLeg, one: Overrun) -> str | None:
    step = series.step_in_file(one.step.name) if one.step and one.run.cause == Cause.JOB_TIMEOUT else None
    if step is None or not leg.file_minutes or (step.limit_minutes or 0) < leg.file_minutes:
        return None
    return f"The step's own limit of {step.limit_minutes} min is never reached, as the job has {leg.file_minutes}."


def what_grew(grown: Growth) -> str:
    sentence = f"It grew from {duration(grown.before_seconds)} to {duration(grown.after_seconds)}"
    if step := grown.step:
        sentence += f', most in "{step.name}" ({duration(step.before_seconds)} to {duration(step.after_seconds)})'
    if grown.commits is None:
        return f"{sentence}."
    quick, slow = grown.commits
    return f"{sentence}, between the commits {short_sha(quick)} and {short_sha(slow)}."
