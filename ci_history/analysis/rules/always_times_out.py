"""A job has timed out in every one of its latest runs that got that far."""

from collections import Counter
from collections.abc import Iterator

from ci_history.analysis.finding import Finding
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.timing import mending, sentences
from ci_history.analysis.timing.findings import JobCase, JobWording, cases, raise_or_split
from ci_history.analysis.timing.judge import LimitVerdict
from ci_history.analysis.timing.overruns import Overrun, Reading
from ci_history.analysis.timing.streaks import Streak
from ci_history.links import compare_url
from ci_history.words import duration, short_sha


def find(inputs: RuleInput) -> Iterator[Finding]:
    for case in cases(inputs.judgements, LimitVerdict.ALWAYS):
        if streak := case.trouble.streak:
            yield case.finding(Kind.ALWAYS_TIMES_OUT, _wording(case, streak), (Kind.HANG, Kind.TIGHT_LIMIT))


def _wording(case: JobCase, streak: Streak) -> JobWording:
    latest = streak.timeouts[-1]
    good, bad = streak.last_good.head_sha if streak.last_good else None, streak.timeouts[0].run.head_sha
    commits = (good, bad) if good and bad and good != bad else None
    changes = compare_url(case.series.history.repo.url, *commits) if commits else None
    since = f", from commit {short_sha(bad)} on" if bad else ""
    step = latest.step.name if latest.step else None
    look = "Hung, or just more work? The end of the log tells."
    return JobWording(
        title="times out every time",
        title_once_fixed="no longer times out",
        figures=[
            f"Its last {len(streak.timeouts):,} runs all timed out {_at_limits(streak)}{since}.",
            _last_good(good, bad),
            sentences.gain(latest) or (f'It stops in "{step}".' if step else None),
            sentences.unreachable_limit(case.series, case.trouble.worst, latest),
        ],
        fix=_fix(case, latest, look),
        fix_without_file=look,
        step=latest.limited_step,
        commits=commits,
        fields={"step": step, "last_good_sha": good, "first_bad_sha": bad, "compare_url": changes},
    )


def _at_limits(streak: Streak) -> str:
    limits = (one.run.limit_seconds for one in reversed(streak.timeouts))
    tally = Counter(f"at {duration(seconds) if seconds else 'an unknown limit'}" for seconds in limits)
    each = ", ".join(f"{times:,} {limit}" for limit, times in tally.items())
    return f"({each})" if len(tally) > 1 else next(iter(tally))


def _last_good(good: str | None, bad: str | None) -> str:
    if good is None:
        return "No passing run is known from just before that."
    return "That same commit passed before." if good == bad else f"It last passed on {short_sha(good)}."


def _fix(case: JobCase, latest: Overrun, look: str) -> str:
    if latest.reading is Reading.SLOW:
        return f"It is slow, not hung. {raise_or_split(case)}"
    allowed = mending.allowed_seconds(case.series, case.trouble.worst, latest)
    if allowed and allowed > (latest.run.limit_seconds or allowed):
        return f"The file now allows {duration(allowed)}, and no run has tried that yet."
    return f"{look} Raise the limit only if it was still making progress."
