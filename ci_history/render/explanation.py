"""The words of `cihist explain` about one run."""

from collections import Counter, defaultdict
from typing import TextIO

from ci_history.analysis.finding import Finding
from ci_history.analysis.sizing import ENOUGH_GREEN_RUNS
from ci_history.app.explain import ExplainedRun
from ci_history.causes.vocabulary import TIMEOUTS, Basis, Cause
from ci_history.queries.explanation import AttemptDetail, Explanation, JobDetail, RunSummary
from ci_history.render.blocks import Block, Line, Outline
from ci_history.render.data import write_json
from ci_history.render.explanation_data import explanation_json
from ci_history.render.formats import ExplainFormat
from ci_history.render.terminal import write_terminal
from ci_history.words import count, counts, date, duration

MOST_LISTED = 10  # At most this many jobs get a line of their own.
MOST_NAMED = 3  # More jobs than this, cancelled together, share one line.

_TOGETHER = (Cause.CONCURRENCY, Cause.MANUAL, Cause.FAIL_FAST, Cause.UNKNOWN, Cause.UNREAD)
_SENTENCES: dict[str | None, str] = {
    Cause.CONCURRENCY: "cancelled by its concurrency group",
    Cause.JOB_TIMEOUT: "timed out",
    Cause.STEP_TIMEOUT: "a step timed out",
    Cause.FAIL_FAST: "cancelled because another job of its matrix failed",
    Cause.MANUAL: "cancelled by a person or a bot",
    Cause.NO_RUNNER: "no runner took a job",
    Cause.RUNNER_LOST: "a runner died",
    Cause.BLOCKED: "GitHub refused to start a job",
    Cause.PLATFORM: "stopped by an error at GitHub",
    Cause.UNKNOWN: "cancelled, and GitHub gave no reason",
}
WHAT_HAPPENED: dict[str, str] = {
    Cause.CONCURRENCY: "cancelled by concurrency",
    Cause.JOB_TIMEOUT: "timed out",
    Cause.STEP_TIMEOUT: "had a step time out",
    Cause.FAIL_FAST: "cancelled by fail-fast",
    Cause.MANUAL: "cancelled by a person or a bot",
    Cause.NO_RUNNER: "got no runner",
    Cause.RUNNER_LOST: "lost the runner",
    Cause.BLOCKED: "refused by GitHub",
    Cause.PLATFORM: "hit an error at GitHub",
    Cause.UNKNOWN: "cancelled with no reason given",
    Cause.UNREAD: "stopped for a reason that is not read",
}
_UNREAD = {
    "pending": "The reason is not fetched yet",
    "forbidden": "The token may not read the reason",
    "gone": "GitHub has deleted the reason",
}
_ONLY_ON_THE_PAGE = (
    "The reason is only on the run's page: often an approval or review that never came, or a workflow that calls"
    " another in its own concurrency group"
)
_OUTCOMES = {
    "success": "passed",
    "failure": "failed, and nothing was cut short",
    "skipped": "skipped: the conditions of all its jobs were false",
    "action_required": "no job ran. It needs a maintainer's approval, on the run's page",
    "startup_failure": "no job ran, as GitHub could not start the workflow. Often its file has an error, or it uses an"
    " action that is not allowed; the reason is on the run's page",
    "not_fetched": "not fetched yet",
    "gone": "GitHub deleted it before its outcome was fetched",
}


def write_explanation(explained: ExplainedRun, output_format: ExplainFormat, out: TextIO) -> None:
    if output_format is ExplainFormat.JSON:
        write_json(explanation_json(explained.explanation), out)
    else:
        findings = [finding_lines(finding, explained.flags) for finding in explained.findings]
        write_terminal([*outline(explained.explanation), *findings], out)


def outline(explanation: Explanation) -> Outline:
    run = explanation.run
    head: list[Block] = [
        Line(f"{run.repo} · {run.workflow} · {run.title or f'run {run.run_id}'}", "headline"),
        Line(f"{trigger(run)} at {short_sha(run)} · {date(run.created_at, with_time=True)} UTC", "quiet", url=run.url),
    ]
    sections = [head]
    for attempt in explanation.attempts:
        sections.append([*attempt_lines(run, attempt, f"Attempt {attempt.attempt}")])
    return sections


def finding_lines(finding: Finding, flags: str) -> list[Block]:
    wording = finding.wording
    lines: list[Block] = [Line(f"Part of a pattern: {wording.title}", "heading")]
    if wording.yaml or wording.caveat:  # Such a fix is not safe to give in part.
        return [*lines, Line(f"For what to change: cihist report --repo {finding.key.repo} --all{flags}", indent=2)]
    return [*lines, Line(wording.fix, indent=2)]


def attempt_lines(run: RunSummary, attempt: AttemptDetail, label: str) -> list[Line]:
    words = _sentence(attempt)
    url = attempt.url if "the run's page" in words else None
    lines = [Line(f"{label}: {words}.", "heading", url=url)]
    if attempt.cause and attempt.stopped_at:
        lines.append(Line(_when(attempt.started_at, attempt.stopped_at), indent=2))
    if attempt.message:
        lines.append(Line(f"GitHub says: {attempt.message}", indent=2))
    if successor := attempt.replaced_by:
        lines.append(Line(_replacement(run, successor), indent=2))
        lines.append(Line(f"That run {_fate(successor)}.", indent=2, url=successor.url))
    elif attempt.awaits_successor:
        lines.append(Line("The runs that could have replaced it are not fetched yet.", indent=2))
    elif attempt.cause == Cause.CONCURRENCY:
        lines.append(Line("The timing does not show which run replaced it.", indent=2))
    for what, jobs in _jobs_by_cause(attempt.jobs).items():
        heading = f"{count(len(jobs), 'job')} {WHAT_HAPPENED.get(what, what)}"
        together = what in _TOGETHER and len(jobs) > MOST_NAMED
        lines += [_in_one_line(heading, jobs)] if together else _one_by_one(heading, jobs)
    for job in [job for job in attempt.jobs if job.failed_steps][:MOST_LISTED]:
        steps = ", ".join(f'"{step}"' for step in job.failed_steps)
        lines.append(Line(f"Before it stopped, {job.job} had already failed in {steps}.", indent=2))
    return lines


def _when(started_at: int | None, stopped_at: int) -> str:
    moment = f"Stopped {date(stopped_at, with_time=True)} UTC"
    if started_at is None or stopped_at <= started_at:
        return f"{moment}."
    return f"{moment}, {duration(stopped_at - started_at)} after it began."


def _replacement(run: RunSummary, successor: RunSummary) -> str:
    """Names only what sets the successor apart from the run that it replaced."""
    commit = "the same commit" if successor.head_sha == run.head_sha else f"commit {short_sha(successor)}"
    if successor.title and successor.title not in (run.title, successor.workflow):
        commit += f' ("{successor.title}")'
    differences = (
        f"of {successor.workflow}" if successor.workflow_id != run.workflow_id else None,
        f"for {commit}",
        f"({trigger(successor)})" if trigger(successor) != trigger(run) else None,
    )
    whose = f"{successor.actor}'s " if successor.actor else ""
    which = f"{whose}run {successor.run_id} {' '.join(filter(None, differences))}"
    return f"Replaced by {which}, going by the timing."


def _fate(successor: RunSummary) -> str:
    if successor.final_cause in TIMEOUTS:
        return "timed out"
    if successor.final_cause == Cause.CONCURRENCY:
        return "was replaced too"
    match successor.final_conclusion:
        case "success":
            return "passed" if successor.attempts == 1 else "passed on a re-run"
        case "failure":
            return "failed"
        case "cancelled":
            return "was cancelled too"
        case None:
            return "has been deleted" if successor.final_status == "gone" else "has not ended"
        case other:
            return f'ended as "{other}"'


def _jobs_by_cause(jobs_in_order: list[JobDetail]) -> dict[str, list[JobDetail]]:
    """An unread job goes under the cause of the sibling that it was cancelled with."""
    by_id = {job.job_id: job for job in jobs_in_order}
    groups: dict[str, list[JobDetail]] = defaultdict(list)
    cancel_is_to_come = any(job.conclusion == "cancelled" for job in jobs_in_order)
    for job in jobs_in_order:
        if job.conclusion == "cancelled":
            cancel_is_to_come = False
        cause = by_id[job.cancelled_with or job.job_id].cause
        groups[cause or ("failed before the cancel" if cancel_is_to_come else "failed")].append(job)
    return groups


def _sentence(attempt: AttemptDetail) -> str:
    if attempt.cause == Cause.UNREAD:
        ending = {"failure": "failed", "timed_out": "timed out"}.get(attempt.conclusion or "", "cancelled")
        return f"{ending}. {_UNREAD[attempt.unread_reason or 'pending']}"
    if attempt.cause is None and attempt.conclusion == "failure" and not any(job.started for job in attempt.jobs):
        what = "failed before one of its jobs could start" if attempt.any_job_ran else "failed, and no job ran"
        return f"{what}. {_ONLY_ON_THE_PAGE}"
    if attempt.cause is None:
        state = attempt.conclusion or attempt.status
        return _OUTCOMES.get(state, state if attempt.conclusion else f"has not ended ({state})")
    words = _SENTENCES[attempt.cause]
    if attempt.basis == Basis.INFERRED and attempt.cause == Cause.BLOCKED:
        return f"probably {words}. That is inferred: it failed with an error, and never got a runner"
    if attempt.basis == Basis.INFERRED:
        return "probably replaced while queued (inferred from timing). No job started, so GitHub gave no reason"
    is_mislabelled = attempt.cause in TIMEOUTS and attempt.conclusion != "timed_out"
    return f'{words}. GitHub labels it "{attempt.conclusion}"' if is_mislabelled else words


def _in_one_line(heading: str, jobs: list[JobDetail]) -> Line:
    if unread := sum(job.cancelled_with is not None for job in jobs):
        heading += f" ({unread} inferred, as they stopped together)"
    places = Counter(_place(job) or "in no known step" for job in jobs)
    commonest = dict(places.most_common(MOST_NAMED))
    return Line(f"{heading}: {counts(commonest | {'elsewhere': len(jobs) - sum(commonest.values())})}", indent=2)


def _one_by_one(heading: str, jobs: list[JobDetail]) -> list[Line]:
    lines = [Line(f"{heading}:", indent=2)]
    for job in jobs[:MOST_LISTED]:
        facts = _timeout(job) if job.cause in TIMEOUTS and job.limit_seconds else _facts(job)
        lines.append(Line(f"{job.job}: {facts}{_usual(job)}" if facts else job.job, indent=4))
    if len(jobs) > MOST_LISTED:
        lines.append(Line(f"and {len(jobs) - MOST_LISTED} more", indent=4))
    return lines


def _facts(job: JobDetail) -> str:
    facts = (
        f"after {duration(job.run_seconds)}" if job.run_seconds else None,
        _place(job),
        "inferred" if job.basis == Basis.INFERRED or job.cancelled_with else None,
    )
    return ", ".join(filter(None, facts))


def _timeout(job: JobDetail) -> str:
    hit = f"hit its {duration(job.limit_seconds or 0)} limit"
    if job.cause == Cause.STEP_TIMEOUT:
        return f'the step "{job.step}" {hit}' if job.step else f"a step {hit}"
    return f'{hit} in "{job.step}"' if job.step else hit


def _usual(job: JobDetail) -> str:
    if job.usual is None or job.usual.green_runs < ENOUGH_GREEN_RUNS:
        return ""
    return f". The job normally takes {duration(job.usual.median_seconds)}."


def _place(job: JobDetail) -> str | None:
    if job.step:
        return f'in "{job.step}"'
    return None if job.started else "never started"


def short_sha(run: RunSummary) -> str:
    return (run.head_sha or "?")[:7]


def trigger(run: RunSummary) -> str:
    fork = f" of {run.head_repo or 'a deleted fork'}" if run.head_repo != run.repo else ""
    return f"{run.event} on {run.branch or 'no branch'}{fork}"
