"""The limits that `fix --kind unset` gives to the jobs that have none."""

from collections.abc import Iterator, Mapping, Sequence

from ci_history.analysis.finding import Change
from ci_history.analysis.history import History
from ci_history.analysis.timing import remedies, sizing
from ci_history.analysis.timing.durations import ENOUGH_GREENS
from ci_history.analysis.timing.judge import Judgement, LimitVerdict
from ci_history.times import MINUTE
from ci_history.words import count, duration
from ci_history.workflows.edits import JobLimitEdit
from ci_history.workflows.files import with_callees
from ci_history.workflows.model import DEFAULT_MINUTES, JobDefinition, WorkflowFile


def unset_changes(
    history: History, judgements: Sequence[Judgement], files: Mapping[str, WorkflowFile], default_minutes: int | None
) -> Iterator[tuple[str, JobDefinition, Change]]:
    by_job = {(one.series.trace.path, one.series.trace.job_key): one for one in judgements if one.series.trace}
    # A run whose jobs are not fetched, or a name that no job explains, may be any job's of its workflow.
    unknown = [
        (one.workflow_id, one.last_seen_at - one.started_at)
        for one in history.events.attempts
        if one.is_green_with_unfetched_jobs
    ]
    unknown += [
        (run.workflow_id, run.seconds)
        for one in judgements
        if not one.series.trace
        for run in one.series.legs[0].greens
    ]
    unexplained: dict[str, int] = {}
    for workflow_id, seconds in dict(sorted(unknown)).items():
        for path in with_callees(files, [history.paths[workflow_id]], history.repo.name):
            unexplained[path] = max(unexplained.get(path, 0), seconds)
    for path, file in files.items():
        for job in file.jobs.values():
            if job.limit is None and job.uses is None:
                judgement = by_job.get((path, job.key))
                yield path, job, _change(path, job, judgement, default_minutes, unexplained.get(path, 0))


def _change(
    path: str, job: JobDefinition, judgement: Judgement | None, default_minutes: int | None, unexplained_seconds: int
) -> Change:
    legs = judgement.legs if judgement else ()
    if judgement and judgement.active and judgement.active.verdict is not LimitVerdict.HANGS:
        return Change(declined="it needs all the time that it has")
    if judgement and any(leg.baseline.is_enough for leg in legs):
        greens = remedies.greens_to_serve(judgement.series, legs)
        if remedies.has_untried_step(judgement.series, legs):
            return Change(declined="it has gained a step, and no run shows how long that takes")
        minutes, judged = remedies.first_limit(judgement.series, legs), judgement.series.in_file
    elif default_minutes is None:
        few = f"sizing one takes {ENOUGH_GREENS} passing runs. To give it one anyway, add --default MINUTES"
        return Change(declined=few)
    else:
        greens, judged = [run for leg in legs for run in leg.leg.greens], None
        longest = max([unexplained_seconds, *(run.seconds for run in greens)])
        is_enough = sizing.OVER_LONGEST * longest <= default_minutes * MINUTE
        minutes = default_minutes if is_enough else sizing.first_limit(0, longest)
    if minutes is None or minutes >= DEFAULT_MINUTES:
        return Change(declined="a safe limit would be no lower than the one that GitHub gives it")
    effect = "It has no passing run to try that on."
    if greens:
        longest_green = duration(max(run.seconds for run in greens))
        effect = f"The longest of its {count(len(greens), 'passing run')} took {longest_green}."
    return Change((JobLimitEdit(path, job.key, minutes, step_count=len(judged.steps) if judged else None),), effect)
