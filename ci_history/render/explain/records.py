"""The JSON of `cihist explain`."""

from typing import Any

from ci_history.analysis.timing.overruns import Reading
from ci_history.app.explain.context import RunContext
from ci_history.queries.explanation import AttemptDetail, Explanation, JobDetail
from ci_history.render.explain.answers import answer


def explanation_json(explanation: Explanation, context: RunContext) -> dict[str, Any]:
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
        "attempts": [_attempt_json(attempt, context) for attempt in explanation.attempts],
        "answer": answer(explanation, context).sentence,
        "findings": [{"id": one.id, "kind": one.kind} for one in context.findings.get(run.run_id, ())],
    }


def _attempt_json(attempt: AttemptDetail, context: RunContext) -> dict[str, Any]:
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
        "jobs": [_job_json(job, context) for job in attempt.jobs],
    }


def _job_json(job: JobDetail, context: RunContext) -> dict[str, Any]:
    read = context.readings.get(job.job_id)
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
        "reading": read.reading if read and read.reading is not Reading.NOT_FETCHED else None,
    }
