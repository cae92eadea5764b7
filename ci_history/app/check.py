"""Holds each repository to the thresholds, from the database alone."""

import sqlite3
from dataclasses import dataclass, replace

from ci_history.analysis import alarms
from ci_history.analysis.advice import Mute, advise
from ci_history.analysis.alarms import Checked, Thresholds
from ci_history.app.reading import current_time, snapshot
from ci_history.app.rule_inputs import read_rule_inputs
from ci_history.app.scope import Scope
from ci_history.app.settings import Settings
from ci_history.app.slips import Slip, find_slips
from ci_history.clock import Clock
from ci_history.errors import Exit, UsageError
from ci_history.queries import repos
from ci_history.queries.selection import Selection
from ci_history.queries.totals import count_attempts


@dataclass(frozen=True)
class CheckRequest:
    scope: Scope  # With no repository named, those that are followed are checked.
    thresholds: Thresholds
    mutes: tuple[Mute, ...] = ()


@dataclass(frozen=True)
class CheckResult:
    by_name: dict[str, Checked]  # A name is a repository's, or an owner's whose repositories are not listed yet.
    slips: list[Slip]

    @property
    def exit_code(self) -> Exit:
        """An alarm among the values that do match outranks a slip in another value of the same filter."""
        has_alarm = any(checked.alarms for checked in self.by_name.values())
        if has_alarm and all(slip.others_match for slip in self.slips):
            return Exit.ALARM
        if self.slips:
            return Exit.USAGE
        return Exit.UNFINISHED if any(checked.doubts for checked in self.by_name.values()) else Exit.DONE


def run_check(settings: Settings, request: CheckRequest, clock: Clock) -> CheckResult:
    if request.thresholds == Thresholds():
        raise UsageError("give a threshold: --max-timeout-rate, --max-concurrency-rate, --fail-on or --max-age")
    with snapshot(settings) as db:
        now = current_time(db, clock)
        by_name = {
            owner: Checked(doubts=["no sync has listed its repositories"])
            for owner in request.scope.unlisted_owners(db)
        }
        names = request.scope.repos or repos.followed(db)
        if by_name and not names:
            return CheckResult(by_name, slips=[])
        selection = replace(request.scope, repos=names).select(db, now)
        by_name |= {name: _check_repo(db, selection.only(name), request, now) for name in selection.repos}
        return CheckResult(by_name, find_slips(db, selection, request.mutes))


def _check_repo(db: sqlite3.Connection, selection: Selection, request: CheckRequest, now: int) -> Checked:
    totals = count_attempts(db, selection)
    advice = None
    if request.thresholds.kinds:
        advice = advise(read_rule_inputs(db, selection, totals.coverage), request.mutes)
    return alarms.check(totals, advice, request.thresholds, now)
