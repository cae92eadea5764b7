"""The words of `cihist explain`, and its JSON."""

from collections import Counter, defaultdict
from typing import Any, TextIO

from ci_history.causes.vocabulary import TIMEOUTS, Basis, Cause
from ci_history.queries.explanation import AttemptDetail, Explanation, JobDetail, RunSummary
from ci_history.render.blocks import Block, Line, Outline
from ci_history.render.data import write_json
from ci_history.render.formats import ExplainFormat
from ci_history.render.terminal import write_terminal
from ci_history.words import count, counts, date, duration

MOST_LISTED = 10  # At most this many jobs get a line of their own.
MOST_NAMED = 3  # More jobs than this, cancelled together, share one line.

_TOGETHER = (Cause.CONCURRENCY, Cause.MANUAL, Cause.FAIL_FAST, Cause.UNKNOWN, Cause.UNREAD)
_SENTENCES: dict[str | None, str] = {
    Cause.CONCURRENCY: "cancelled by its concurrency group",
    Cause.JOB_TIMEOUT: "timed out: a job reached its timeout-minutes",
    Cause.STEP_TIMEOUT: "timed out: a step reached its own limit",
    Cause.FAIL_FAST: "cancelled because another leg of its matrix failed",
    Cause.MANUAL: "cancelled by a person or a bot",
    Cause.NO_RUNNER: "stopped because no runner took a job",
    Cause.RUNNER_LOST: "stopped because a runner went away",
    Cause.BLOCKED: "GitHub refused to start a job",
    Cause.PLATFORM: "stopped by an error of GitHub's own",
    Cause.UNKNOWN: "cancelled, and none of GitHub's evidence says why",
}
_UNREAD = {
    "pending": "its evidence is not fetched yet",
    "forbidden": "the token may not read its annotations",
    "gone": "GitHub has deleted its evidence",
}
_ONLY_ON_THE_PAGE = (
    "The reason is only on the run's page: often an approval or review that never came, or a workflow that calls"
    " another in its own concurrency group"
)
_OUTCOMES = {
    "success": "passed",
    "failure": "failed, and nothing was cut short",
    "skipped": "skipped: the conditions of all its jobs were false",
    "action_required": "no job ran, as it needs a maintainer's approval. That is given on the run's page",
    "startup_failure": "no job ran, as GitHub could not start the workflow. Often its file has an error, or it uses an"
    " action that is not allowed; the reason is on the run's page",
    "not_fetched": "not fetched yet",
    "gone": "GitHub deleted it before its outcome was fetched",
}


def write_explanation(explanation: Explanation, output_format: ExplainFormat, out: TextIO) -> None:
    if output_format is ExplainFormat.JSON:
        write_json(explanation_json(explanation), out)
    else:
        write_terminal(outline(explanation), out)


def outline(explanation: Explanation) -> Outline:
    run = explanation.run
    head = [
        Line(f"{run.repo} · {run.workflow} · {run.title or f'run {run.run_id}'}", "headline"),
        Line(f"{_origin(run)} · {date(run.created_at, with_time=True)} UTC", "quiet", url=run.url),
    ]
    return [list(head), *(_attempt(attempt) for attempt in explanation.attempts)]


def explanation_json(explanation: Explanation) -> dict[str, Any]:
    """These names are public, and docs/output.md describes each."""
    run = explanation.run
    return {
        "repo": run.repo,
        "run_id": run.run_id,
        "workflow": run.workflow,
        "event": run.event,
        "branch": run.branch,
        "head_sha": run.head_sha,
        "url": run.url,
        "attempts": [_attempt_json(attempt) for attempt in explanation.attempts],
    }


def _attempt_json(attempt: AttemptDetail) -> dict[str, Any]:
    return {
        "attempt": attempt.attempt,
        "conclusion": attempt.conclusion,
        "cause": attempt.cause,
        "basis": attempt.basis,
        "unread_reason": attempt.unread_reason,
        "message": attempt.message,
        "concurrency_group": attempt.concurrency_group,
        "url": attempt.url,
        "replaced_by": attempt.replaced_by.run_id if attempt.replaced_by else None,
        "jobs": [_job_json(job) for job in attempt.jobs],
    }


def _job_json(job: JobDetail) -> dict[str, Any]:
    return {
        "job_id": job.job_id,
        "job": job.job,
        "conclusion": job.conclusion,
        "cause": job.cause,
        "basis": job.basis,
        "limit_seconds": job.limit_seconds,
        "run_seconds": job.run_seconds,
        "message": job.message,
        "step": job.step,
        "failed_steps": job.failed_steps,
        "url": job.url,
    }


def _attempt(attempt: AttemptDetail) -> list[Block]:
    sentence = _sentence(attempt)
    url = attempt.url if "the run's page" in sentence else None
    lines: list[Block] = [Line(f"Attempt {attempt.attempt}: {sentence}.", "heading", url=url)]
    if attempt.message:
        lines.append(Line(f"GitHub says: {attempt.message}", indent=2))
    if successor := attempt.replaced_by:
        who = f"run {successor.run_id} ({successor.workflow}, {_origin(successor)})"
        lines.append(Line(f"Replaced by {who}, going by timing.", indent=2, url=successor.url))
    elif attempt.cause == Cause.CONCURRENCY:
        lines.append(Line("No single run can be named as the one that replaced it.", indent=2))
    for what, jobs in _jobs_by_cause(attempt.jobs).items():
        heading = f"{count(len(jobs), 'job')}, {what.replace('_', ' ')}"
        together = what in _TOGETHER and len(jobs) > MOST_NAMED
        lines += [_in_one_line(heading, jobs)] if together else _one_by_one(heading, jobs)
    for job in [job for job in attempt.jobs if job.failed_steps][:MOST_LISTED]:
        steps = ", ".join(f'"{step}"' for step in job.failed_steps)
        lines.append(Line(f"Before it stopped, {job.job} had already failed in {steps}.", indent=2))
    return lines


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
        return f"{attempt.conclusion}; the cause is unread, as {_UNREAD[attempt.unread_reason or 'pending']}"
    if attempt.cause is None and attempt.conclusion == "failure" and not any(job.started for job in attempt.jobs):
        what = "failed before one of its jobs could start" if attempt.any_job_ran else "failed, and no job ran"
        return f"{what}. {_ONLY_ON_THE_PAGE}"
    if attempt.cause is None:
        state = attempt.conclusion or attempt.status
        return _OUTCOMES.get(state, state if attempt.conclusion else f"has not ended ({state})")
    sentence = _SENTENCES[attempt.cause]
    if attempt.basis == Basis.INFERRED and attempt.cause == Cause.BLOCKED:
        return f"probably {sentence}: inferred, as it failed with an error and never got a runner"
    if attempt.basis == Basis.INFERRED:
        return f"probably {sentence} while pending: inferred from timing, as no job started to carry a message"
    return f'{sentence}. GitHub shows it as "{attempt.conclusion}"' if attempt.cause in TIMEOUTS else sentence


def _in_one_line(heading: str, jobs: list[JobDetail]) -> Line:
    if unread := sum(job.cancelled_with is not None for job in jobs):
        heading += f" ({unread} unread, but cancelled with it)"
    places = Counter(_place(job) or "in no known step" for job in jobs)
    commonest = dict(places.most_common(MOST_NAMED))
    return Line(f"{heading}: {counts(commonest | {'elsewhere': len(jobs) - sum(commonest.values())})}", indent=2)


def _one_by_one(heading: str, jobs: list[JobDetail]) -> list[Line]:
    lines = [Line(f"{heading}:", indent=2)]
    for job in jobs[:MOST_LISTED]:
        facts = (
            f"after {duration(job.run_seconds)}" if job.run_seconds else None,
            f"limit {duration(job.limit_seconds)}" if job.limit_seconds else None,
            _place(job),
            "inferred" if job.basis == Basis.INFERRED else None,
            "unread, but cancelled with it" if job.cancelled_with else None,
        )
        lines.append(Line(f"{job.job}: {', '.join(filter(None, facts))}" if any(facts) else job.job, indent=4))
    if len(jobs) > MOST_LISTED:
        lines.append(Line(f"and {len(jobs) - MOST_LISTED} more", indent=4))
    return lines


def _place(job: JobDetail) -> str | None:
    if job.step:
        return f'in "{job.step}"'
    return None if job.started else "never started"


def _origin(run: RunSummary) -> str:
    fork = f" of {run.head_repo or 'a deleted fork'}" if run.head_repo != run.repo else ""
    return f"{run.event} on {run.branch or 'no branch'}{fork} at {(run.head_sha or '?')[:7]}"
