"""An attempt's cause, from its jobs; and which job to read next to learn it."""

from dataclasses import dataclass

from ci_history.causes.jobs import Siblings, StoppedJob
from ci_history.causes.vocabulary import (
    NO_CAUSE,
    STOPPED,
    TIMEOUTS,
    UNKNOWN,
    Basis,
    Cause,
    Evidence,
    Verdict,
    unread,
)

SHORTEST_LIMIT_SECONDS = 60


@dataclass(frozen=True, slots=True)
class AttemptJudgement:
    verdict: Verdict
    read_next: int | None = None  # This job's annotations could still change the verdict.


def judge_attempt(conclusion: str | None, siblings: Siblings) -> AttemptJudgement:
    if conclusion not in STOPPED:
        return AttemptJudgement(NO_CAUSE)
    missing = missing_evidence(siblings)
    read_next = next((job.id for job in missing if job.annotations is Evidence.PENDING), None)
    verdicts = [siblings.verdict(job) for job in siblings.in_order]
    if timeout := next((verdict for verdict in verdicts if verdict.cause in TIMEOUTS), None):
        return AttemptJudgement(timeout, read_next)
    if missing:
        if inferred := next((job.inferred for job in missing if siblings.verdict(job) is job.inferred), None):
            return AttemptJudgement(inferred, read_next)
        return AttemptJudgement(unread(Evidence.GONE if read_next is None else Evidence.PENDING), read_next)
    if conclusion == "timed_out":
        return AttemptJudgement(Verdict(Cause.JOB_TIMEOUT, Basis.CONCLUSION))
    if annotated := [verdict for verdict in verdicts if verdict.basis is Basis.ANNOTATION]:
        return AttemptJudgement(min(annotated, key=lambda verdict: verdict.cause is Cause.FAIL_FAST))
    if refused := next((verdict for verdict in verdicts if verdict.cause is Cause.BLOCKED), None):
        return AttemptJudgement(refused)
    return AttemptJudgement(UNKNOWN if conclusion == "cancelled" or UNKNOWN in verdicts else NO_CAUSE)


def missing_evidence(siblings: Siblings) -> list[StoppedJob]:
    """The unread jobs that could change the attempt's cause, in order of ending."""
    missing = []
    only_a_timeout_matters = False
    for job in siblings.in_order:
        cause = job.said.cause
        if cause in TIMEOUTS:
            break
        if job.annotations is Evidence.READ:
            only_a_timeout_matters |= cause not in (None, Cause.FAIL_FAST)
        elif not siblings.cancelled_with(job) and (
            job.run_seconds >= SHORTEST_LIMIT_SECONDS or not only_a_timeout_matters
        ):
            missing.append(job)
    return missing
