"""A job's latest green runs come close to the limit in its file. This is a warning, and no forecast."""

from collections.abc import Iterator
from functools import partial

from ci_history.analysis.finding import Finding, Unjudged
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.timing import sentences
from ci_history.analysis.timing.baseline import RECENT_GREENS
from ci_history.analysis.timing.findings import JobCase, JobWording, cases, raise_or_split
from ci_history.analysis.timing.growth import growth
from ci_history.analysis.timing.judge import LimitVerdict
from ci_history.queries.workflow_files import MissingFiles
from ci_history.times import MINUTE
from ci_history.words import duration
from ci_history.workflows.model import DEFAULT_MINUTES, LimitState


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    for case in cases(inputs.judgements, LimitVerdict.NEAR):
        yield case.finding(Kind.NEAR_LIMIT, _wording(case))
    history = inputs.history
    for workflow_id, attempts in history.by_workflow.items():
        workflow, greens = history.workflows[workflow_id], [one for one in attempts if one.conclusion == "success"]
        unjudged = partial(Unjudged, (Kind.NEAR_LIMIT,), history.about(workflow_id), awaits_sync=True, is_quiet=True)
        if workflow.has_file and (reason := _lack(inputs.files.missing, workflow.path if greens else "")):
            yield unjudged(reason, lacks_files=True)
        elif workflow.has_file and any(attempt.is_green_with_unfetched_jobs for attempt in greens[-RECENT_GREENS:]):
            yield unjudged("near_limit needs the jobs of the latest passing runs, which are not fetched yet.")


def _wording(case: JobCase) -> JobWording:
    leg = case.trouble.worst
    minutes, room = leg.file_minutes or 0, leg.room_seconds or 0
    left = duration(room) if room > 0 else "nothing"
    grown = growth(case.series, leg.leg)
    return JobWording(
        title=f"is close to {_whose(case)} limit of {minutes} min",
        title_once_fixed="has enough time again",
        figures=[
            f"Its last {len(leg.recent)} passing runs took up to about {duration(minutes * MINUTE - room)},"
            f" with {left} to spare.",
            sentences.what_grew(grown) if grown else None,
        ],
        fix=raise_or_split(case),
        commits=grown.commits if grown else None,
    )


def _whose(case: JobCase) -> str:
    leg = case.trouble.worst
    if leg.leg.trace is None or leg.file_minutes == leg.leg.trace.timeout_minutes:
        return "its"
    is_default = leg.leg.trace.limit_state is LimitState.UNSET and leg.file_minutes == DEFAULT_MINUTES
    return "GitHub's default" if is_default else "its runner's"


def _lack(missing: MissingFiles, path: str) -> str | None:
    if missing.problem:
        return "near_limit needs the workflow files, and GitHub did not give them. See `cihist status`."
    if missing.awaits_sync:
        return "near_limit needs the workflow files, which are not fetched yet."
    return f"near_limit needs {path}, but {missing.unreadable[path]}." if path in missing.unreadable else None
