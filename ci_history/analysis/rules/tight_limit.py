"""A job, or a step with a limit of its own, times out because its work takes longer than it is given."""

from collections.abc import Iterator

from ci_history.analysis.finding import Finding
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.timing import mending, sentences
from ci_history.analysis.timing.findings import JobCase, JobWording, cases, raise_or_split
from ci_history.analysis.timing.growth import growth
from ci_history.analysis.timing.judge import LimitVerdict
from ci_history.analysis.timing.overruns import Overrun, Reading
from ci_history.words import duration


def find(inputs: RuleInput) -> Iterator[Finding]:
    for case in cases(inputs.judgements, LimitVerdict.TIGHT):
        yield case.finding(Kind.TIGHT_LIMIT, _wording(case))


def _wording(case: JobCase) -> JobWording:
    worst = case.trouble.worst
    latest = next(
        one for one in reversed(case.trouble.overruns) if one.reading is Reading.SLOW and one.run.key in worst.leg.keys
    )
    step, limit = latest.limited_step, duration(latest.run.limit_seconds or latest.run.seconds)
    grown = growth(case.series, worst.leg)
    return JobWording(
        title=f'has outgrown the limit of {limit} on "{step}"' if step else f"has outgrown its limit of {limit}",
        title_once_fixed="no longer runs out of time",
        figures=[
            case.tally(),
            "It is slow, not hung.",
            sentences.normally(latest.baseline, step),
            _in_file(case, latest),
            sentences.unreachable_limit(case.series, worst, latest),
            sentences.what_grew(grown) if grown else sentences.gain(latest),
        ],
        fix=raise_or_split(case),
        step=step,
        commits=grown.commits if grown else None,
        fields={"step": step, "suggested_step_limit_minutes": case.remedy.step_minutes.get(step or "")},
    )


def _in_file(case: JobCase, latest: Overrun) -> str | None:
    allowed = mending.allowed_seconds(case.series, case.trouble.worst, latest)
    if allowed in (None, latest.run.limit_seconds) or mending.has_room(case.series, case.trouble.worst, latest):
        return None
    return f"The file now allows {duration(allowed or 0)}, which is still too little."
