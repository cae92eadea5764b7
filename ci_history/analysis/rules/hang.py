"""A step, or a whole job, now and then runs far longer than it ever does when it passes."""

from collections import Counter
from collections.abc import Iterator

from ci_history.analysis.finding import Finding, Unjudged
from ci_history.analysis.kinds import Kind
from ci_history.analysis.life import State
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.timing import sentences
from ci_history.analysis.timing.findings import JobCase, JobWording, cases, doubts
from ci_history.analysis.timing.judge import LimitVerdict
from ci_history.analysis.timing.overruns import Overrun, Reading


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    for case in cases(inputs.judgements, LimitVerdict.HANGS):
        yield case.finding(Kind.HANG, _wording(case))
    yield from doubts(inputs.judgements, (Kind.HANG, Kind.TIGHT_LIMIT, Kind.ALWAYS_TIMES_OUT))


def _wording(case: JobCase) -> JobWording:
    trouble, typical = case.trouble, _typical(case)
    step, life = typical.step.name if typical.step else None, trouble.life
    where = f' in "{step}"' if step else ""
    if typical.runner_stalled:
        where = " after its last step: the runner stalls"
    still = f"It still hangs 1 run in {round(life.chances / life.sightings)}, and {life.change}."
    return JobWording(
        title=f"hangs{where}",
        title_once_fixed="no longer hangs",
        figures=[
            still if life.state is State.CONTAINED else None,
            case.tally(),
            sentences.normally(trouble.worst.baseline, step),
            sentences.unreachable_limit(case.series, trouble.worst, typical),
        ],
        fix=_fix(case, typical),
        step=step,
        fields={"step": step, "suggested_step_limit_minutes": case.remedy.step_minutes.get(step or "")},
    )


def _typical(case: JobCase) -> Overrun:
    """Picks the latest overrun of the step that hung most often."""
    read = [one for one in reversed(case.trouble.overruns) if one.reading is not Reading.NOT_FETCHED]
    in_period = [one for one in read if case.series.counted([one.run])] or read
    places = [(one.step.name if one.step else None, one.runner_stalled) for one in in_period]
    [(commonest, _)] = Counter(places).most_common(1)
    return in_period[places.index(commonest)]


def _fix(case: JobCase, typical: Overrun) -> str:
    remedy, name = case.remedy, typical.step.name if typical.step else None
    step = case.series.step_in_file(name)
    if typical.runner_stalled:
        advice = "Every step had ended, so look at the runner, and at what the job leaves running."
    elif name is None:
        advice = "Find the step that hangs in the log. Give it its own limit, and a retry if it is safe to repeat."
    elif name in remedy.step_minutes:
        limit = "Lower the step's limit, and retry it" if step and step.limit else "Give the step a limit, and a retry"
        advice = f"{limit} if it is safe to repeat."
    else:
        has_limit = "The step has a limit. " if typical.limited_step or (step and step.limit) else ""
        advice = f"{has_limit}Find out why it hangs, or retry it if that is safe."
    if case.trouble.also:
        return f"{advice} Raise the job's limit for the slow runs." if remedy.job_minutes else advice
    return f"{advice} Lower the job's limit too, so that a hang costs less." if remedy.job_minutes else advice
