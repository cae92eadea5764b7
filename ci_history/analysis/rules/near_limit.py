"""A job's latest green runs come close to the limit in its file."""

from collections.abc import Iterator
from dataclasses import dataclass

from ci_history.analysis import sizing
from ci_history.analysis.activity import DORMANT_SECONDS, Activity
from ci_history.analysis.files import NearJob
from ci_history.analysis.finding import Finding, FindingKey, Unjudged, Wording
from ci_history.analysis.headroom import LATEST_RUNS
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.timeouts import raise_or_split
from ci_history.queries.attempts import Attempt
from ci_history.queries.workflow_files import MissingFiles
from ci_history.times import MINUTE
from ci_history.words import duration, roughly
from ci_history.workflows.model import LimitState

_STEADY_SHARE = 0.05  # A smaller change than this may be chance.


@dataclass(frozen=True)
class NearLimit:
    workflow: str
    job: NearJob
    suggested_limit_minutes: int | None
    cap_minutes: int | None  # This is set where the job needs longer than its hosted runner allows.

    def wording(self) -> Wording:
        room, suggested = self.job.headroom, self.suggested_limit_minutes
        left = f"{duration(room.room_seconds)} to spare" if room.room_seconds > 0 else "nothing to spare"
        return Wording(
            title=f"{self.workflow} / {self.job.name} is close to {self._whose()} limit of {room.limit_minutes} min",
            title_once_fixed=f"{self.workflow} / {self.job.name} has enough time again",
            figures=f"Its last {len(room.greens)} passing runs took up to about {duration(room.p95_seconds)},"
            f" with {left}.{self._growth()}",
            fix=raise_or_split(room.greens[-1].runner, suggested, self.cap_minutes),
            yaml=f"timeout-minutes: {suggested}" if suggested else None,
        )

    def _whose(self) -> str:
        room, trace = self.job.headroom, self.job.trace
        if room.limit_minutes == trace.timeout_minutes:
            return "its"
        is_default = trace.limit_state is LimitState.UNSET and room.limit_minutes == sizing.DEFAULT_MINUTES
        return "GitHub's default" if is_default else "its runner's"

    def _growth(self) -> str:
        growth = self.job.growth
        if growth is None:
            return ""
        if growth.share < _STEADY_SHARE:
            return " It has not grown in this period."
        pace = f", or {duration(growth.seconds_a_week)} a week" if growth.seconds_a_week else ""
        return (
            f" It has grown from {duration(growth.from_seconds)} to {duration(growth.to_seconds)}"
            f" in {roughly(int(growth.over_seconds))}{pace}."
        )


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    history = inputs.history
    # One line of a file gets one finding: that of its timeouts, or else that of the leg with the least room.
    told = {
        (limit.trace.path, limit.trace.job_key) for limit in inputs.time_limits if limit.trace and limit.has_finding
    }

    def is_active(job: NearJob) -> bool:
        return history.as_of - job.headroom.greens[-1].ended_at <= DORMANT_SECONDS

    for job in sorted(inputs.near_jobs, key=lambda job: (not is_active(job), -job.headroom.share, job.name)):
        if (job.trace.path, job.trace.job_key) in told:
            continue
        told.add((job.trace.path, job.trace.job_key))
        room, workflow = job.headroom, history.workflow(job.workflow_id)
        p95 = max(room.p95_seconds, job.needs.p95_seconds)
        latest = room.near_runs[-1]
        yield Finding(
            key=FindingKey(Kind.NEAR_LIMIT, history.repo.name, job.workflow_id, job=job.name),
            workflow=workflow,
            facts=NearLimit(workflow, job, *sizing.raised(p95, room.limit_minutes * MINUTE, room.cap_minutes)),
            url=f"{history.repo.url}/actions/runs/{latest.run_id}/job/{latest.job_id}",
            sightings=len(room.near_runs),
            activity=Activity(
                latest.ended_at,
                clean_runs=sum(green.ended_at > latest.ended_at for green in room.greens),
                clean_runs_needed=LATEST_RUNS,
                dormant=not is_active(job),
            ),
        )
    for workflow_id, attempts in history.by_workflow.items():
        file = history.workflows[workflow_id]
        if file.has_file and (reason := _doubt(inputs.files.missing, file.path, attempts)):
            yield Unjudged((Kind.NEAR_LIMIT,), history.repo.name, file.label, reason, awaits_sync=True, is_quiet=True)


def _doubt(missing: MissingFiles, path: str, attempts: list[Attempt]) -> str | None:
    if missing.problem:
        return "near_limit needs the workflow files, and GitHub did not give them. See `cihist status`."
    if missing.awaits_sync:
        return "near_limit needs the workflow files, which are not fetched yet. Run `cihist sync`."
    greens = [attempt for attempt in attempts if attempt.conclusion == "success"]
    if greens and path in missing.unreadable:
        return f"near_limit needs {path}, but {missing.unreadable[path]}."
    if any(attempt.is_green_with_unfetched_jobs for attempt in greens[-LATEST_RUNS:]):
        return "near_limit needs the jobs of the latest passing runs, which are not fetched yet. Run `cihist sync`."
    return None
