"""The rows of `limits`, and of the report's `time_limits`."""

from collections.abc import Sequence
from typing import NamedTuple

from ci_history.analysis.grouping import grouped
from ci_history.analysis.life import QUIET_SECONDS
from ci_history.analysis.timing import remedies
from ci_history.analysis.timing.durations import Durations
from ci_history.analysis.timing.findings import leading_key
from ci_history.analysis.timing.growth import change_of_median
from ci_history.analysis.timing.judge import Judgement, LimitVerdict
from ci_history.analysis.timing.legs import JudgedLeg
from ci_history.analysis.timing.overruns import Overrun, Reading
from ci_history.causes.vocabulary import Cause
from ci_history.links import run_url
from ci_history.queries.executions import Execution
from ci_history.times import MINUTE
from ci_history.workflows.model import LimitState, Trace


class LimitRow(NamedTuple):
    """One job. Its names and times are those of the leg in trouble, or else of the slowest."""

    repo: str
    workflow_id: int
    workflow: str
    job: str
    legs: int
    trace: Trace | None
    url: str | None  # This leads to its line.
    is_gone: bool  # The default branch's file no longer has it.
    limit_minutes: int | None
    effective_minutes: int | None  # The default and the runner's cap count too.
    greens: Sequence[Execution]  # These are the period's.
    durations: Durations
    timeouts: Sequence[Execution]  # These are of every leg, at the job's limit or a step's.
    suggested_minutes: int | None
    has_patch: bool  # `fix` has a new limit for its trouble.
    verdict: LimitVerdict
    growth: float | None
    room_seconds: int | None

    @property
    def rank(self) -> tuple[bool, int, int, float, int, str, str, str]:
        room = 1.0
        if self.room_seconds is not None and self.effective_minutes:
            room = self.room_seconds / (self.effective_minutes * MINUTE)
        worse = list(LimitVerdict).index(self.verdict)
        return (
            self.is_gone,
            worse,
            -len(self.timeouts),
            room,
            -self.durations.longest,
            self.repo,
            self.workflow,
            self.job,
        )


class HitLimit(NamedTuple):
    """One job name's timeouts at one limit. For a step's own limit, the durations are those of that step."""

    repo: str
    workflow: str
    job: str
    cause: str | None
    step: str | None
    limit_seconds: int | None
    timeouts: int
    normal: Durations
    has_enough_greens: bool
    verdict: LimitVerdict
    is_active: bool
    url: str


def limit_row(judgement: Judgement) -> LimitRow | None:
    """Gives None for a job that the period and the filters leave out."""
    series, trouble = judgement.series, judgement.active
    history = series.history
    legs = [leg for leg in judgement.legs if series.counted(leg.leg.runs)]
    if not legs:
        return None
    if trouble:
        shown = trouble.worst
    else:
        shown = judgement.leg_of(judgement.unexplained[-1].run.key) if judgement.unexplained else _slowest(legs)
    workflow_id, name = leading_key(shown, trouble.runs if trouble else shown.leg.runs)
    trace, greens = shown.leg.trace, series.counted(shown.leg.greens)
    verdict, suggested = _verdict(judgement, shown)
    is_unknown = shown.file_minutes is None and not (trouble or judgement.unexplained)
    effective = None if is_unknown else shown.limit_minutes
    workflow = history.workflows[workflow_id]
    # A called job's name has a slash, and may be in a file of another repository.
    could_be_traced = workflow.has_file and series.files.missing.is_whole_for(workflow.path) and " / " not in name
    return LimitRow(
        repo=history.repo.name,
        workflow_id=workflow_id,
        workflow=workflow.label,
        job=name,
        legs=sum(len(leg.leg.keys) for leg in legs),
        trace=trace,
        url=history.place(trace.path, None, trace.limit_line or trace.line).url if trace else None,
        is_gone=trace is None and could_be_traced,
        limit_minutes=trace.timeout_minutes if trace and shown.file_minutes else effective,
        effective_minutes=effective,
        greens=greens,
        durations=Durations.of(greens),
        timeouts=[one.run for one in judgement.timeouts],
        suggested_minutes=suggested if workflow.has_file else None,
        has_patch=bool(trace and trouble and (trouble.remedy.job_minutes or trouble.remedy.step_minutes)),
        verdict=verdict,
        growth=change_of_median(greens),
        room_seconds=shown.room_seconds,
    )


def hit_limits(judgement: Judgement) -> list[HitLimit]:
    by_limit = grouped(judgement.timeouts, lambda one: (one.run.key, one.run.cause, one.run.limit_seconds))
    return [_hit_limit(judgement, timeouts) for timeouts in by_limit.values()]


def _verdict(judgement: Judgement, shown: JudgedLeg) -> tuple[LimitVerdict, int | None]:
    if trouble := judgement.active:
        return trouble.verdict, trouble.remedy.job_minutes
    trace, lately = shown.leg.trace, judgement.series.history.as_of - QUIET_SECONDS
    if trace and trace.limit_state is LimitState.UNSET and shown.baseline.is_enough:
        return LimitVerdict.UNSET, remedies.first_limit(judgement.series, judgement.legs)
    still_applies = any(
        one.run.ended_at > lately and (one.limited_step or one.run.limit_seconds == (shown.file_minutes or 0) * MINUTE)
        for one in judgement.unexplained
    )
    is_unknown = shown.room_seconds is None or shown.is_near or still_applies
    return LimitVerdict.UNKNOWN if is_unknown else LimitVerdict.OK, None


def _slowest(legs: Sequence[JudgedLeg]) -> JudgedLeg:
    """Where an expression gives each leg its own limit, this is the slowest for its limit."""
    all_have_limits = all(leg.file_minutes for leg in legs)
    return max(legs, key=lambda leg: leg.baseline.job.p95 / ((leg.file_minutes or 1) if all_have_limits else 1))


def _hit_limit(judgement: Judgement, timeouts: Sequence[Overrun]) -> HitLimit:
    history = judgement.series.history
    latest = next((one for one in reversed(timeouts) if one.reading is not Reading.NOT_FETCHED), timeouts[-1])
    run, step = latest.run, latest.limited_step
    told_in = [
        (part.verdict, trouble.life.is_active)
        for trouble in judgement.troubles
        for part in (trouble, *trouble.also)
        if run in part.runs
    ]
    verdict, is_active = (
        told_in[0] if told_in else (LimitVerdict.UNKNOWN, history.as_of - run.ended_at <= QUIET_SECONDS)
    )
    is_latest = run.cause != Cause.JOB_TIMEOUT or run.limit_seconds == next(
        one.run.limit_seconds
        for one in reversed(judgement.overruns)
        if (one.run.key, one.run.cause) == (run.key, run.cause)
    )
    return HitLimit(
        repo=history.repo.name,
        workflow=history.workflow(run.workflow_id),
        job=run.job,
        cause=run.cause,
        step=step,
        limit_seconds=run.limit_seconds,
        timeouts=len(timeouts),
        normal=latest.baseline.step(step) if step else latest.baseline.job,
        has_enough_greens=latest.baseline.is_enough,
        verdict=verdict,
        is_active=is_active and is_latest,
        url=run_url(history.repo.url, timeouts[-1].run.run_id, job_id=timeouts[-1].run.job_id),
    )
