"""Reads and advises each repository once. Every command that needs findings gets them here."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ci_history.analysis.advice import Advice, advise, with_mutes
from ci_history.analysis.finding import Finding
from ci_history.analysis.groups.groups import Groups
from ci_history.analysis.history import History
from ci_history.analysis.mutes import Mute
from ci_history.analysis.registry import RULES
from ci_history.analysis.rule_input import RuleInput
from ci_history.app.shared.rule_inputs import read_rule_input
from ci_history.queries import attempts
from ci_history.queries.coverage import Coverage, Span
from ci_history.queries.selection import Selection
from ci_history.queries.workflows import workflows_by_repo
from ci_history.times import WEEK


def read_each(
    db: sqlite3.Connection, selection: Selection, coverages: Sequence[Coverage], *, every_job: bool = False
) -> Iterator[RuleInput]:
    """Yields one repository at a time, so that a large report never holds all their attempts at once."""
    workflows = workflows_by_repo(db)
    for coverage in coverages:
        yield read_rule_input(db, selection, coverage, workflows.get(coverage.repo.name, {}), every_job=every_job)


def advise_each(
    db: sqlite3.Connection,
    selection: Selection,
    coverages: Sequence[Coverage],
    mutes: Sequence[Mute],
    *,
    every_job: bool = False,
) -> Iterator[tuple[RuleInput, Advice]]:
    for inputs in read_each(db, selection, coverages, every_job=every_job):
        yield inputs, with_mutes(advise(inputs), mutes)


def with_first_sightings(db: sqlite3.Connection, inputs: RuleInput, findings: Sequence[Finding]) -> list[Finding]:
    """Searches the weeks before the period, oldest first, until each finding has been seen in one."""
    history, dated = inputs.history, {finding.id: finding for finding in findings}
    undated = [finding for finding in findings if RULES[finding.kind].seen_in]
    first_at = attempts.first_started_at(db, history.repo.id) if undated else None
    for since in range(first_at or history.period.since, history.period.since, WEEK):
        week = Span(since, min(since + WEEK, history.period.since))
        in_reach = attempts.around_period(db, history.repo.id, week.since, week.until)
        groups = Groups(
            History(replace(history.coverage, period=week), history.workflows, in_reach),
            inputs.files.parsed,
            inputs.jobs_of,
        )
        for finding in list(undated):
            workflow_ids, seen_in = {workflow.id for workflow in finding.about.workflows}, RULES[finding.kind].seen_in
            if times := [
                one.last_seen_at for one in (seen_in(groups) if seen_in else ()) if one.workflow_id in workflow_ids
            ]:
                dated[finding.id] = replace(finding, life=finding.life.seen_earlier(min(times)))
                undated.remove(finding)
        if not undated:
            break
    return list(dated.values())
