"""Picks out those of the report's findings that bear on the runs being explained."""

import sqlite3
from collections.abc import Sequence

from ci_history.analysis.bearing import bears_on
from ci_history.analysis.finding import Finding
from ci_history.analysis.mutes import Mute
from ci_history.app.reading import current_time
from ci_history.app.report import ReportRequest, read_report
from ci_history.app.scope import Scope
from ci_history.app.settings import Settings
from ci_history.clock import Clock
from ci_history.queries import repos
from ci_history.queries.explanation import Explanation


def findings_about(
    db: sqlite3.Connection, settings: Settings, runs: Sequence[Explanation], mutes: tuple[Mute, ...], clock: Clock
) -> list[Finding]:
    """They are the active ones of a plain `cihist report`, so the two commands cannot disagree."""
    since = Scope().period(current_time(db, clock)).since
    waiting = [one for one in runs if one.run.final_conclusion is None]
    suspects = [*waiting, *(one for one in runs if one.was_cut_short and one.run.created_at >= since)]
    # The few runs that `explain` itself has fetched are no fair sample.
    if not suspects or repos.never_listed(db, [suspects[0].run.repo]):
        return []
    report = read_report(db, settings, ReportRequest(Scope((suspects[0].run.repo,)), mutes=mutes), clock)
    active = (finding for finding in report.advice.findings if finding.active)
    return [finding for finding in active if any(bears_on(finding, one) for one in suspects)]
