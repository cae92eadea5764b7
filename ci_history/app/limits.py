"""Holds every job to its limit."""

import sqlite3
from dataclasses import dataclass

from ci_history.analysis.timing.rows import LimitRow, limit_row
from ci_history.app.report.build import Report, ReportRequest, read_after_fetching, read_report
from ci_history.app.shared.advising import read_each
from ci_history.app.shared.default_repo import locate
from ci_history.app.shared.feedback import SILENT, Feedback
from ci_history.app.shared.scope import Scope
from ci_history.app.shared.settings import Settings
from ci_history.clock import Clock
from ci_history.queries.workflow_files import MissingFiles


@dataclass(frozen=True)
class JobLimits:
    rows: list[LimitRow]  # The worst come first.
    missing_files: dict[str, MissingFiles]  # Each repository that has runs is here.
    unfetched_greens: int  # These are green attempts whose jobs a sync has yet to bring.
    edited_files: list[str]  # The clone's copy of these differs from the default branch's.
    report: Report  # It says how much of the period is fetched.


def build_limits(settings: Settings, scope: Scope, clock: Clock, feedback: Feedback = SILENT) -> JobLimits:
    request = ReportRequest(scope)
    checkout = locate(settings, scope.repos) if len(scope.repos) == 1 and not scope.owners else None

    def read(db: sqlite3.Connection) -> JobLimits:
        report = read_report(db, settings, request, clock, with_advice=False)
        rows: list[LimitRow] = []
        missing, unfetched, edited = {}, 0, []
        for inputs in read_each(db, report.figures.selection, report.figures.totals.coverage, every_job=True):
            rows += filter(None, map(limit_row, inputs.judgements))
            unfetched += sum(attempt.is_green_with_unfetched_jobs for attempt in inputs.history.attempts)
            if inputs.history.attempts:
                missing[inputs.history.repo.name] = inputs.files.missing
            if checkout and checkout.clone:
                stored = inputs.files.parsed
                edited = [path for path in stored.differing(checkout.clone.files()) if path in stored.changed_at]
        return JobLimits(sorted(rows, key=lambda row: row.rank), missing, unfetched, edited, report)

    return read_after_fetching(settings, request, clock, feedback, read)
