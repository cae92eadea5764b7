"""The words of `cihist explain` about one run."""

from collections import Counter, defaultdict
from typing import TextIO

from ci_history.app.explain.context import RunContext
from ci_history.app.explain.one_run import ExplainedRun
from ci_history.causes.vocabulary import TIMEOUTS, Basis, Cause
from ci_history.queries.explanation import AttemptDetail, JobDetail, RunSummary
from ci_history.render.explain.answers import answer, timeout
from ci_history.render.explain.records import explanation_json
from ci_history.render.formats import DocumentFormat
from ci_history.render.report.outline import advice_lines
from ci_history.render.words.vocabulary import CAUSES, ending
from ci_history.render.writers.blocks import Block, Line, Outline
from ci_history.render.writers.data import write_json
from ci_history.render.writers.outlines import write_outline
from ci_history.words import count, counts, date, duration, short_sha

MOST_LISTED = 10  # At most this many jobs get a line of their own.
MOST_NAMED = 3  # More jobs than this, cancelled together, share one line.

_TOGETHER = (Cause.CONCURRENCY, Cause.MANUAL, Cause.FAIL_FAST, Cause.UNKNOWN, Cause.UNREAD)


def write_explanation(explained: ExplainedRun, output_format: DocumentFormat, out: TextIO) -> None:
    explanation, context, run = explained.explanation, explained.context, explained.explanation.run
    if output_format is DocumentFormat.JSON:
        return write_json(explanation_json(explanation, context), out)
    facts = [run.repo, run.workflow, run.title, f"{trigger(run)} at {short_sha(run.head_sha)}"]
    facts.append(f"{date(run.created_at, with_time=True)} UTC")
    head: list[Block] = [
        Line(answer(explanation, context).sentence, "headline"),
        Line(" · ".join(dict.fromkeys(filter(None, facts))), "quiet", url=run.url),
    ]
    told = [
        attempt
        for attempt in explanation.attempts
        if attempt.cause or run.attempts > 1 or (attempt.any_job_ran and attempt.jobs)
    ]
    attempts = [attempt_lines(run, attempt, f"Attempt {attempt.attempt}", context) for attempt in told]
    return write_outline([head, *attempts, *patterns(context)], output_format, out)


def patterns(context: RunContext) -> Outline:
    return [
        [Line(f"Part of a pattern: {finding.title} ({finding.id})", "heading"), *advice_lines(finding, indent=2)]
        for finding in context.all_findings
    ]


def attempt_lines(run: RunSummary, attempt: AttemptDetail, label: str, context: RunContext) -> list[Block]:
    words = ending(attempt.cause, attempt.conclusion, attempt.status)
    if attempt.basis == Basis.INFERRED:
        words += (
            " (inferred)" if attempt.any_job_ran or attempt.message else " (inferred, as no job started to say why)"
        )
    if attempt.cause and attempt.started_at and (attempt.stopped_at or 0) > attempt.started_at:
        words += f", after {duration((attempt.stopped_at or 0) - attempt.started_at)}"
    facts = [_item(f"GitHub says: {attempt.message}")] if attempt.message else []
    if successor := attempt.replaced_by:
        facts.append(_item(_replacement(run, successor), successor.url))
    elif attempt.awaits_successor:
        facts.append(_item("The runs that could have replaced it are not fetched yet."))
    for cause, jobs in _jobs_by_cause(attempt).items():
        outcome = CAUSES[cause].outcome if cause else "failed"
        if cause in _TOGETHER and len(jobs) > MOST_NAMED:
            facts.append(_in_one_line(outcome, jobs))
            jobs = [job for job in jobs if job.job_id in context.readings]
        facts += [_item(_about_job(job, outcome, context)) for job in jobs[:MOST_LISTED]]
        facts += [_item(f"{count(len(jobs[MOST_LISTED:]), 'more job')} {outcome}.")] if jobs[MOST_LISTED:] else []
    for job in [job for job in attempt.jobs if job.failed_steps][:MOST_LISTED]:
        steps = ", ".join(f'"{step}"' for step in job.failed_steps)
        facts.append(_item(f"Before it stopped, {job.job} had already failed in {steps}."))
    return [Line(f"{label}: {words}.", "heading"), *facts]


def trigger(run: RunSummary) -> str:
    fork = f" of {run.head_repo or 'a deleted fork'}" if run.head_repo != run.repo else ""
    return f"{run.event} on {run.branch or 'no branch'}{fork}"


def fate(run: RunSummary) -> str:
    return ending(run.final_cause, run.final_conclusion, run.final_status)


def _item(text: str, url: str | None = None) -> Line:
    return Line(text, "item", 2, url)


def _replacement(run: RunSummary, successor: RunSummary) -> str:
    """Names only what sets the successor apart from the run that it replaced."""
    commit = "the same commit" if successor.head_sha == run.head_sha else f"commit {short_sha(successor.head_sha)}"
    if successor.title and successor.title not in (run.title, successor.workflow):
        commit += f' ("{successor.title}")'
    differences = (
        f"of {successor.workflow}" if successor.workflow_id != run.workflow_id else None,
        f"for {commit}",
        f"({trigger(successor)})" if trigger(successor) != trigger(run) else None,
    )
    whose = f"{successor.actor}'s " if successor.actor else ""
    which = f"{whose}run {successor.run_id} {' '.join(filter(None, differences))}"
    return f"Replaced by {which}, going by the timing. That run: {fate(successor)}."


def _jobs_by_cause(attempt: AttemptDetail) -> dict[str | None, list[JobDetail]]:
    """Groups the jobs. An unread one goes with its cancelled sibling, and a gate that then failed is left out."""
    by_id = {job.job_id: job for job in attempt.jobs}
    cancelled_at = min(
        (job.ended_at for job in attempt.jobs if job.conclusion == "cancelled" and job.ended_at), default=None
    )
    groups = defaultdict(list)
    for job in attempt.jobs:
        cause = by_id[job.cancelled_with or job.job_id].cause
        if cause or cancelled_at is None or (job.ended_at or 0) - (job.run_seconds or 0) < cancelled_at:
            groups[cause].append(job)
    return groups


def _in_one_line(outcome: str, jobs: list[JobDetail]) -> Line:
    if unread := sum(job.cancelled_with is not None for job in jobs):
        outcome += f" ({unread} inferred, as they stopped together)"
    places = Counter(_place(job) or "in no known step" for job in jobs)
    commonest = dict(places.most_common(MOST_NAMED))
    where = counts(commonest | {"elsewhere": len(jobs) - sum(commonest.values())})
    return _item(f"{count(len(jobs), 'job')} {outcome}: {where}.")


def _about_job(job: JobDetail, outcome: str, context: RunContext) -> str:
    facts = [outcome, f"after {duration(job.run_seconds)}" if job.run_seconds else None, _place(job)]
    what = timeout(job) if job.cause in TIMEOUTS else ", ".join(filter(None, facts))
    inferred = " (inferred)" if job.basis == Basis.INFERRED or job.cancelled_with else ""
    reading = context.readings.get(job.job_id)
    return f"{job.job}: {what}{inferred}." + (f" {reading.sentence}" if reading else "")


def _place(job: JobDetail) -> str | None:
    if job.step:
        return f'in "{job.step}"'
    return None if job.started else "before it started"
