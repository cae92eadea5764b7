"""Every job that ran, against its limit. One limit serves all the matrix legs and callers of a job, and so one row."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from statistics import median

from ci_history.analysis import sizing
from ci_history.analysis.files import needs_of, usual_high
from ci_history.analysis.finding import Finding
from ci_history.analysis.headroom import cap_of, growth, headroom
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.rules.hang import Hang
from ci_history.analysis.rules.near_limit import NearLimit
from ci_history.analysis.rules.tight_limit import TightLimit
from ci_history.causes.vocabulary import Cause
from ci_history.queries.job_runs import JobRuns
from ci_history.queries.workflow_files import JobKey
from ci_history.times import MINUTE
from ci_history.workflows.model import LimitState, Trace


class Verdict(StrEnum):
    """The worst comes first."""

    ALWAYS = "always"
    HANGS = "hangs"
    TIGHT = "tight"
    NEAR = "near"
    UNSET = "unset"
    UNKNOWN = "unknown"
    OK = "ok"


_VERDICTS = {
    Kind.ALWAYS_TIMES_OUT: Verdict.ALWAYS,
    Kind.HANG: Verdict.HANGS,
    Kind.TIGHT_LIMIT: Verdict.TIGHT,
    Kind.NEAR_LIMIT: Verdict.NEAR,
}


@dataclass(frozen=True)
class LimitRow:
    repo: str
    workflow: str  # The names and times are those of the slowest leg.
    job: str
    keys: tuple[JobKey, ...]  # Each leg or caller has one, and the slowest comes first.
    trace: Trace | None
    url: str
    limit_minutes: int | None
    effective_minutes: int | None  # The default and the runner's cap count too.
    green_runs: int
    median_seconds: float | None
    p95_seconds: int | None
    max_seconds: int | None
    timeouts: int
    suggested_minutes: int | None
    unset_minutes: int | None  # This is the limit to give a job that has none, where one is safe.
    verdict: Verdict
    growth: float | None
    room_seconds: int | None

    @property
    def legs(self) -> int:
        return len(self.keys)

    @property
    def rank(self) -> tuple[int, int, float, int, str, str, str]:
        room = 1.0
        if self.room_seconds is not None and self.effective_minutes:
            room = self.room_seconds / (self.effective_minutes * MINUTE)
        worse = list(Verdict).index(self.verdict)
        return worse, -self.timeouts, room, -(self.max_seconds or 0), self.repo, self.workflow, self.job


def limit_rows(
    inputs: RuleInput, findings: list[Finding], jobs: Mapping[JobKey, JobRuns], unfiltered: Mapping[JobKey, JobRuns]
) -> list[LimitRow]:
    """`unfiltered` also has the runs that the filters leave out, since a new limit has to serve those too."""
    by_job: dict[tuple[int | None, str | None], list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.active and finding.key.kind in _VERDICTS:
            by_job[finding.key.workflow_id, finding.key.job].append(finding)
    rows = []
    for all_legs in _by_definition(inputs, unfiltered):
        if legs := {key: jobs[key] for key in all_legs if key in jobs}:
            of_legs = [finding for key in legs for finding in by_job[key]]
            rows.append(_row(inputs, legs, of_legs, [unfiltered[key] for key in all_legs]))
    return rows


def suggested_minutes(findings: Iterable[Finding]) -> int | None:
    """Where one leg is too slow and another hangs, the higher limit is the safe one."""
    facts = (finding.facts for finding in findings if finding.has_file)
    wanted = [each.suggested_limit_minutes or 0 for each in facts if isinstance(each, TightLimit | NearLimit | Hang)]
    return max(wanted, default=0) or None


def _by_definition(inputs: RuleInput, jobs: Iterable[JobKey]) -> list[list[JobKey]]:
    grouped: dict[tuple[str | int, str], list[JobKey]] = defaultdict(list)
    for key in sorted(jobs):
        trace = inputs.files.traces.get(key)
        grouped[(trace.path, trace.job_key) if trace else key].append(key)
    return list(grouped.values())


def _row(inputs: RuleInput, legs: dict[JobKey, JobRuns], findings: list[Finding], all_legs: list[JobRuns]) -> LimitRow:
    history = inputs.history
    workflow_id, name = slowest = _slowest(inputs, legs)
    trace, greens = inputs.files.traces.get(slowest), legs[slowest].greens
    seconds = [green.seconds for green in greens]
    p95, room, grown = sizing.p95(seconds), headroom(trace, greens, history.repo.default_branch), growth(greens)
    hit = [
        limit
        for limit in inputs.time_limits
        if (limit.workflow_id, limit.job) in legs and limit.cause is Cause.JOB_TIMEOUT and limit.active
    ]
    limit_minutes = trace.timeout_minutes if trace else None
    effective = sizing.effective_minutes(trace, cap_of(greens))
    if effective is None:  # The file does not tell, but a recent timeout may.
        hit_at = [limit.limit_seconds for limit in hit if limit.is_latest and limit.job == name and limit.limit_seconds]
        limit_minutes = effective = hit_at[0] // MINUTE if hit_at else None

    suggested = None
    is_unset = trace is not None and trace.limit_state is LimitState.UNSET and p95 is not None
    if findings:
        verdict = min((_VERDICTS[finding.key.kind] for finding in findings), key=list(Verdict).index)
        suggested = None if verdict is Verdict.ALWAYS else suggested_minutes(findings)
    elif is_unset:
        verdict, suggested = Verdict.UNSET, first_limit(all_legs)
    elif room is None or room.is_near or any(limit.in_force for limit in hit):
        verdict = Verdict.UNKNOWN
    else:
        verdict = Verdict.OK
    return LimitRow(
        repo=history.repo.name,
        workflow=history.workflow(workflow_id),
        job=name,
        keys=(slowest, *(key for key in legs if key != slowest)),
        trace=trace,
        url=history.file_url(trace.path, trace.limit_line or trace.line) if trace else f"{history.repo.url}/actions",
        limit_minutes=limit_minutes,
        effective_minutes=effective,
        green_runs=len(greens),
        median_seconds=None if p95 is None else median(seconds),
        p95_seconds=p95,
        max_seconds=max(seconds, default=None),
        timeouts=sum(runs.timeouts for runs in legs.values()),
        suggested_minutes=suggested,
        unset_minutes=first_limit(all_legs) if is_unset and verdict in (Verdict.UNSET, Verdict.HANGS) else None,
        verdict=verdict,
        growth=grown.share if grown else None,
        room_seconds=room.room_seconds if room else None,
    )


def _slowest(inputs: RuleInput, legs: dict[JobKey, JobRuns]) -> JobKey:
    """Where an expression gives each leg its own limit, this is the slowest for its limit."""
    traces = inputs.files.traces
    limits = {key: minutes for key in legs if key in traces and (minutes := traces[key].timeout_minutes)}

    def slowness(key: JobKey) -> tuple[float, int]:
        seconds = usual_high([green.seconds for green in legs[key].greens])
        return seconds / limits[key] if len(limits) == len(legs) else seconds, legs[key].timeouts

    return max(legs, key=slowness)


def first_limit(legs: list[JobRuns]) -> int | None:
    """Sizes a limit for a job that has none. It never allows more than the job has now, nor less than it has taken."""
    needs = needs_of(runs.greens for runs in legs)
    allowed = max(cap_of(runs.greens) or sizing.DEFAULT_MINUTES for runs in legs if runs.greens)
    minutes = min(sizing.enough_minutes(needs.p95_seconds, needs.longest_seconds), allowed)
    return minutes if minutes * MINUTE >= needs.longest_seconds else None
