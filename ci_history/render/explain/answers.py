"""The one sentence with which `cihist explain` opens."""

from enum import IntEnum, auto
from typing import NamedTuple

from ci_history.analysis.groups.faults import Fault
from ci_history.analysis.timing.overruns import Reading
from ci_history.app.explain.context import RunContext
from ci_history.causes.vocabulary import TIMEOUTS, Basis, Cause
from ci_history.queries.explanation import AttemptDetail, Explanation, JobDetail
from ci_history.render.words.vocabulary import CAUSES, UNREAD_REASONS, ending, state
from ci_history.words import duration, listed

_ON_THE_PAGE = "The reason is on the run's page"
_NO_JOB_RAN = {
    "skipped": "Nothing is wrong: it was skipped, as the conditions of all its jobs were false.",
    "action_required": "No job ran: it needs a maintainer's approval, on the run's page.",
    "startup_failure": f"No job ran, as GitHub could not start it. {_ON_THE_PAGE}: often an error in its file.",
}
_NEXT_STEPS: dict[str | None, str] = {
    Cause.NO_RUNNER: "Check the label in runs-on, and re-run it.",
    Cause.RUNNER_LOST: "Re-run it.",
    Cause.PLATFORM: "Re-run it.",
    Cause.BLOCKED: "Do what GitHub's message asks, and re-run it.",
}


class Urgency(IntEnum):
    FINE = auto()
    WAITING = auto()
    FAILED = auto()
    CUT_SHORT = auto()


class Answer(NamedTuple):
    urgency: Urgency
    sentence: str


def answer(explanation: Explanation, context: RunContext) -> Answer:
    *earlier, last = explanation.attempts
    if last.conclusion == "success":
        if timeouts := [job for attempt in earlier for job in attempt.jobs if job.cause in TIMEOUTS]:
            return Answer(Urgency.WAITING, f"It passed on a re-run, after {timeouts[-1].job} {timeout(timeouts[-1])}.")
        return Answer(Urgency.FINE, f"Nothing is wrong: it passed{' on a re-run' if earlier else ''}.")
    if last.conclusion is None:
        return _unfinished(last)
    if last.conclusion in _NO_JOB_RAN:
        return Answer(Urgency.FINE if last.conclusion == "skipped" else Urgency.FAILED, _NO_JOB_RAN[last.conclusion])
    hung = [job for job in last.jobs if (read := context.readings.get(job.job_id)) and read.reading is Reading.STUCK]
    if hung and last.cause not in TIMEOUTS:
        where = f' in "{hung[0].step}"' if hung[0].step else ""
        how = ending(last.cause, last.conclusion)
        return Answer(Urgency.CUT_SHORT, f"{hung[0].job} hung{where}, before the run ended ({how}).")
    if last.cause == Cause.CONCURRENCY:
        return _replaced(explanation, last, context)
    return Answer(Urgency.CUT_SHORT, _cut_short(last)) if last.cause else Answer(Urgency.FAILED, _failed(last))


def timeout(job: JobDetail) -> str:
    """Gives what follows the job's name."""
    limit = f"{duration(job.limit_seconds)} limit" if job.limit_seconds else "time limit"
    if job.cause == Cause.STEP_TIMEOUT:
        return f'hit the {limit} of the step "{job.step}"' if job.step else f"hit the {limit} of a step"
    return f'hit its {limit} in "{job.step}"' if job.step else f"hit its {limit}"


def _unfinished(attempt: AttemptDetail) -> Answer:
    if attempt.status in ("not_fetched", "gone"):
        return Answer(Urgency.WAITING, f"Its outcome is not known: {state(attempt.status)}.")
    by_state: dict[str, list[str]] = {}
    for job in attempt.open_jobs:
        if job.conclusion is None:
            label = f" labelled {job.runner}" if job.status == "queued" and job.runner else ""
            by_state.setdefault(state(job.status) + label, []).append(job.name)
    waits = [f"{listed(names, 3)} {'is' if len(names) == 1 else 'are'} {what}" for what, names in by_state.items()]
    sentence = f"It has not ended: {'; '.join(waits) or f'it is {state(attempt.status)}'}."
    if timed_out := [job.name for job in attempt.open_jobs if job.cause in TIMEOUTS]:
        return Answer(Urgency.CUT_SHORT, f"{sentence} {listed(timed_out, 3)} has already timed out.")
    return Answer(Urgency.WAITING, sentence)


def _replaced(explanation: Explanation, attempt: AttemptDetail, context: RunContext) -> Answer:
    cancel = context.cancels.get((explanation.run.run_id, attempt.attempt))
    if cancel is None or attempt.awaits_successor or (cancel.fault is Fault.UNCLEAR and not cancel.culprit):
        return Answer(Urgency.CUT_SHORT, "A run in its concurrency group cancelled it, and it is not known which.")
    newest = cancel.newest
    fate = ending(newest.cause, newest.conclusion, newest.status) if newest else "not known"
    has_passed = newest is not None and newest.conclusion == "success"
    if cancel.fault is Fault.NONE:
        if newest is None or newest.head_sha == explanation.run.head_sha:
            return Answer(Urgency.FINE, "Nothing is wrong: a newer run made this one unnecessary.")
        if has_passed:
            return Answer(Urgency.FINE, "Nothing is wrong: a newer commit was pushed, and the newest commit passed.")
        return Answer(Urgency.FINE, f"A newer commit replaced this run, which is routine. The newest one: {fate}.")
    if cancel.fault is Fault.OWN_JOBS:
        return Answer(Urgency.CUT_SHORT, "It cancelled its own jobs, which share a concurrency group.")
    culprit = cancel.culprit or "another run"
    if cancel.fault is Fault.OLDER_COMMIT:
        culprit += ", an older commit,"
    cancelled = f"{culprit[0].upper()}{culprit[1:]} cancelled this run"
    if cancel.fault is Fault.NEWER_PUSH:  # A re-run would cancel the newest in its turn.
        return Answer(Urgency.CUT_SHORT, f"{cancelled}, so this commit has no result. The newest one: {fate}.")
    if has_passed and newest and newest.head_sha == explanation.run.head_sha:
        return Answer(Urgency.WAITING, f"{cancelled}, but a later run of this commit passed.")
    return Answer(Urgency.CUT_SHORT, f"{cancelled}: re-run it.")


def _cut_short(attempt: AttemptDetail) -> str:
    job = next((job for job in attempt.jobs if job.cause == attempt.cause), None)
    probably = " (inferred)" if attempt.basis == Basis.INFERRED else ""
    if attempt.cause in TIMEOUTS:
        label = "" if attempt.conclusion == "timed_out" else f' GitHub labels the run "{attempt.conclusion}".'
        return f"It timed out{probably}{f': {job.job} {timeout(job)}' if job else ''}.{label}"
    if attempt.cause == Cause.UNREAD:
        why = UNREAD_REASONS[attempt.unread_reason or "pending"]
        return f"{state(attempt.conclusion).capitalize()}. The reason is {why}."
    outcome = CAUSES[attempt.cause or Cause.UNKNOWN].outcome
    what = f"{job.job}: {outcome}" if job and attempt.cause in _NEXT_STEPS else outcome[0].upper() + outcome[1:]
    return f"{what}{probably}. {_NEXT_STEPS.get(attempt.cause, '')}".strip()


def _failed(attempt: AttemptDetail) -> str:
    if failed := [job for job in attempt.jobs if job.started]:
        where = f' in "{failed[0].step}"' if failed[0].step else ""
        return f"Nothing was cut short: {failed[0].job} failed{where}."
    if attempt.conclusion != "failure":
        return f'It ended as "{attempt.conclusion}".'
    what = "before one of its jobs could start" if attempt.any_job_ran else "and no job ran"
    return (
        f"It failed, {what}. {_ON_THE_PAGE}: often an approval that never came, or a workflow that calls another in"
        " its own concurrency group."
    )
