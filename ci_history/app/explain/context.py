"""What the rest of the history says about the runs being explained."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ci_history.analysis.finding import Finding
from ci_history.analysis.groups.faults import Fault
from ci_history.analysis.groups.groups import Cancel
from ci_history.analysis.groups.names import name_of
from ci_history.analysis.kinds import Kind
from ci_history.analysis.mutes import Mute
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.timing import sentences
from ci_history.analysis.timing.overruns import Reading
from ci_history.app.shared.advising import advise_each
from ci_history.app.shared.reading import current_time
from ci_history.app.shared.scope import Scope
from ci_history.causes.model import Attempt, AttemptKey
from ci_history.clock import Clock
from ci_history.queries import repos
from ci_history.queries.coverage import coverage_of
from ci_history.queries.explanation import Explanation


@dataclass(frozen=True)
class JobReading:
    reading: Reading
    sentence: str


@dataclass(frozen=True)
class CancelReading:
    fault: Fault
    culprit: str | None
    newest: Attempt | None  # This is the latest of the later attempts of its workflow, branch and event.


@dataclass(frozen=True)
class RunContext:
    findings: Mapping[int, Sequence[Finding]] = field(default_factory=dict)  # These are active, and by run id.
    readings: Mapping[int, JobReading] = field(default_factory=dict)  # These are by job id.
    cancels: Mapping[AttemptKey, CancelReading] = field(default_factory=dict)

    @property
    def all_findings(self) -> list[Finding]:
        return list({finding.id: finding for of_run in self.findings.values() for finding in of_run}.values())


def read_context(
    db: sqlite3.Connection, runs: Sequence[Explanation], mutes: Sequence[Mute], clock: Clock
) -> RunContext:
    """Reads the history as a plain `cihist report` does, back to these runs, so the two commands cannot disagree."""
    troubled = [
        one for one in runs if any(attempt.conclusion not in ("success", "skipped") for attempt in one.attempts)
    ]
    if not troubled:
        return RunContext()
    repo, run_ids = troubled[0].run.repo, {one.run.run_id for one in troubled}
    selection = Scope((repo,)).select(db, current_time(db, clock))
    selection = replace(selection, since=min(selection.since, *(one.run.created_at for one in troubled)))
    [(inputs, advice)] = advise_each(db, selection, coverage_of(db, selection), mutes)
    # The few runs that `explain` itself has fetched are no fair sample.
    active = [] if repos.never_listed(db, [repo]) else advice.active
    # A job that passed close to its limit is not why its run stopped.
    active = [one for one in active if one.kind is not Kind.NEAR_LIMIT]
    findings = {
        run_id: [one for one in active if run_id in one.holders or any(seen.run_id == run_id for seen in one.sightings)]
        for run_id in run_ids
    }
    cancels = {one.victim.key: _cancel(inputs, one) for one in inputs.groups.cancels if one.victim.run_id in run_ids}
    return RunContext(findings, _readings(inputs, run_ids), cancels)


def _cancel(inputs: RuleInput, cancel: Cancel) -> CancelReading:
    victim = cancel.victim
    later = (
        other
        for other in inputs.history.events.attempts
        if (other.workflow_branch, other.event) == (victim.workflow_branch, victim.event)
        and other.run_id > victim.run_id
        and other.conclusion != "skipped"
    )
    newest = max(later, key=lambda other: other.key, default=None)
    return CancelReading(cancel.fault, cancel.culprit and name_of(inputs.groups, cancel.culprit, victim), newest)


def _readings(inputs: RuleInput, run_ids: set[int]) -> dict[int, JobReading]:
    return {
        one.run.job_id: JobReading(one.reading, sentences.reading(judgement.series, judgement.leg_of(one.run.key), one))
        for judgement in inputs.judgements
        for one in judgement.overruns
        if one.run.run_id in run_ids
    }
