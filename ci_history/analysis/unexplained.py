"""The timeouts and lost results that belong to no finding. With the findings, they account for every one."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ci_history.analysis.finding import About, Finding, Sighting
from ci_history.analysis.grouping import grouped
from ci_history.analysis.groups.faults import Fault
from ci_history.analysis.groups.names import who_cancelled_whom
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.timing import sentences
from ci_history.analysis.timing.findings import about
from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.times import WEEK
from ci_history.words import count


class Unexplained(NamedTuple):
    """One job's timeouts, or one workflow's timeouts or lost results, that no finding counts."""

    about: About
    cause: str
    sightings: list[Sighting]
    url: str
    note: str  # This says what is known of the latest.

    @property
    def attempts(self) -> int:
        return len({sighting.key for sighting in self.sightings})

    @property
    def last_seen_at(self) -> int:
        return self.sightings[-1].at

    @property
    def summary(self) -> str:
        name = " / ".join(filter(None, [self.about.workflow, self.about.job]))
        if self.cause == Cause.CONCURRENCY:
            return f"{count(self.attempts, 'run')} of {name} never finished. {self.note}"
        return f"{name} timed out {'once' if self.attempts == 1 else f'{self.attempts:,} times'}. {self.note}".strip()

    def is_recent(self, now: int) -> bool:
        return now - self.last_seen_at <= WEEK


def unexplained(inputs: RuleInput, findings: Iterable[Finding]) -> list[Unexplained]:
    told = [sighting for finding in findings for sighting in finding.sightings]
    found = [*_timeouts(inputs, told), *_lost_results(inputs, told)]
    return sorted(found, key=lambda one: -one.last_seen_at)


def _timeouts(inputs: RuleInput, told: list[Sighting]) -> Iterator[Unexplained]:
    history, told_jobs = inputs.history, {sighting.job_id for sighting in told}
    for judgement in inputs.judgements:
        untold = [one for one in judgement.timeouts if one.run.job_id not in told_jobs]
        for (key, cause), timeouts in grouped(untold, lambda one: (one.run.key, one.run.cause or "")).items():
            sightings = sorted(Sighting.of_job(one.run) for one in timeouts)
            note = sentences.reading(judgement.series, judgement.leg_of(key), timeouts[-1])
            yield Unexplained(about(judgement.series, key), cause, sightings, history.url(sightings[-1]), note)
    # GitHub can call an attempt timed out, and show no job of it that ran.
    with_a_job = {(one.run.run_id, one.run.attempt) for judgement in inputs.judgements for one in judgement.timeouts}
    jobless = [attempt for attempt in history.attempts if attempt.cause in TIMEOUTS and attempt.key not in with_a_job]
    for (workflow_id, cause), attempts in grouped(jobless, lambda one: (one.workflow_id, one.cause or "")).items():
        sightings = list(map(Sighting.of, attempts))
        yield Unexplained(history.about(workflow_id), cause, sightings, history.url(sightings[-1]), "")


def _lost_results(inputs: RuleInput, told: list[Sighting]) -> Iterator[Unexplained]:
    history, told_attempts = inputs.history, {sighting.key for sighting in told if sighting.job_id is None}
    lost = [one for one in inputs.groups.cancels if one.fault is not Fault.NONE and history.counted([one.victim])]
    untold = [cancel for cancel in lost if cancel.victim.key not in told_attempts]
    for workflow_id, cancels in grouped(untold, lambda cancel: cancel.victim.workflow_id).items():
        sightings = sorted(Sighting.of(cancel.victim) for cancel in cancels)
        note = "Concurrency cancelled the latest, and nothing shows for which run."
        if cancels[-1].culprit:
            note = f"Most recently, {who_cancelled_whom(inputs.groups, cancels[-1])}."
        yield Unexplained(history.about(workflow_id), Cause.CONCURRENCY, sightings, history.url(sightings[-1]), note)
