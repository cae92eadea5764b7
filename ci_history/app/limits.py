"""Holds every job to its limit, and says which limits should change."""

import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ci_history.analysis.advice import advise
from ci_history.analysis.finding import Finding
from ci_history.analysis.limit_changes import GROUP_KINDS, LIMIT_KINDS, UNSET, WantedChanges, add_changes
from ci_history.analysis.limit_rows import LimitRow, limit_rows
from ci_history.analysis.mutes import Mute, MutedFinding
from ci_history.analysis.rule_input import RuleInput
from ci_history.app.feedback import SILENT, Feedback
from ci_history.app.report import Report, ReportRequest, read_after_fetching, read_report
from ci_history.app.rule_inputs import read_rule_inputs
from ci_history.app.scope import Scope
from ci_history.app.settings import Settings
from ci_history.clock import Clock
from ci_history.queries import job_runs
from ci_history.queries.coverage import coverage_of
from ci_history.queries.selection import Selection
from ci_history.queries.workflow_files import MissingFiles

ALL_KINDS = (*LIMIT_KINDS, UNSET, *GROUP_KINDS)


@dataclass(frozen=True)
class JobLimits:
    rows: list[LimitRow]  # The worst come first.
    missing_files: dict[str, MissingFiles]  # Each repository that has runs is here.
    unfetched_greens: int  # These are green attempts whose jobs a sync has yet to bring.
    report: Report  # It says how much of the period is fetched.


def build_limits(settings: Settings, scope: Scope, clock: Clock, feedback: Feedback = SILENT) -> JobLimits:
    request = ReportRequest(scope)

    def read(db: sqlite3.Connection) -> JobLimits:
        report = read_report(db, settings, request, clock, with_advice=False)
        selection = report.figures.selection
        rows, missing, unfetched = [], {}, 0
        for inputs in read_rule_inputs(db, selection, report.figures.totals.coverage):
            rows += _rows(db, selection, inputs, advise([inputs]).findings)
            unfetched += sum(attempt.is_green_with_unfetched_jobs for attempt in inputs.history.attempts)
            if inputs.history.attempts:
                missing[inputs.history.repo.name] = inputs.files.missing
        return JobLimits(sorted(rows, key=lambda row: row.rank), missing, unfetched, report)

    return read_after_fetching(settings, request, clock, feedback, read)


def wanted_changes(
    db: sqlite3.Connection, selection: Selection, mutes: Sequence[Mute] = (), kinds: Collection[str] = ALL_KINDS
) -> WantedChanges:
    """A job that several of these kinds would change gets one change for them all."""
    wanted = WantedChanges()
    for inputs in read_rule_inputs(db, selection, coverage_of(db, selection)):
        # A muted finding still decides whether it is safe to give its job a limit.
        rows = _rows(db, selection, inputs, advise([inputs]).findings) if UNSET in kinds else []
        add_changes(wanted, inputs, advise([inputs], mutes).findings, rows, set(kinds) & set(ALL_KINDS))
    return wanted


def muted_findings(
    db: sqlite3.Connection, selection: Selection, mutes: Sequence[Mute], kinds: Collection[str]
) -> list[MutedFinding]:
    """Gives the active findings of these kinds that a mute keeps from being changed."""
    if not any(mute.kind in kinds for mute in mutes):
        return []
    advice = advise(read_rule_inputs(db, selection, coverage_of(db, selection)), mutes)
    return [muted for muted in advice.muted if muted.finding.active and muted.finding.key.kind in kinds]


def _rows(db: sqlite3.Connection, selection: Selection, inputs: RuleInput, findings: list[Finding]) -> list[LimitRow]:
    jobs, unfiltered = job_runs.filtered_and_not(db, selection.only(inputs.history.repo.name))
    return limit_rows(inputs, findings, jobs, unfiltered)
