"""The line that says how far a sync has got."""

from ci_history.app.shared.feedback import Stage, SyncProgress
from ci_history.words import about, count

_STAGES = {
    Stage.NEW_RUNS: "new runs",
    Stage.CAUSES: "runs and causes",
    Stage.WORKFLOW_FILES: "the workflow files",
    Stage.FINDINGS: "the jobs that the findings need",
    Stage.STOPPED_JOBS: "why the other jobs stopped",
    Stage.PREVIEWED_JOBS: "the runners and steps of stopped jobs",
    Stage.GREEN_JOBS: "the jobs of runs that passed",
    Stage.GREEN_ANNOTATIONS: "the annotations of jobs that passed",
}


def progress_text(progress: SyncProgress) -> str:
    parts, most = [], progress.limits.max_requests
    if progress.days:
        known, days = progress.days
        parts.append(f"causes known for {known} of {count(days, 'day')}")
    if not (progress.days and progress.stage is Stage.CAUSES):
        parts.append(_STAGES[progress.stage])
    parts.append(count(progress.requests, "request") if most is None else f"{progress.requests:,} of {most:,} requests")
    if left := progress.time_left:
        how = ", with waits for the quota" if progress.limits.wait else ", but the quota will stop this sync first"
        parts.append(f"{about(left.seconds)} left{how if left.waits_for_quota else ''}")
    return f"{progress.repo}: {'; '.join(parts)}"
