"""Holds each repository to the thresholds, from the database alone."""

import sqlite3
from dataclasses import dataclass, replace

from ci_history.analysis import alarms
from ci_history.analysis.advice import advise
from ci_history.analysis.alarms import Checked, Thresholds
from ci_history.analysis.mutes import Mute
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
    by_repo: dict[str, Checked]
    slips: list[Slip]
    unlisted_owners: tuple[str, ...]  # No sync has listed all their repositories, so some may be unchecked.

    @property
    def exit_code(self) -> Exit:
        """An alarm among the values that do match outranks a slip in another value of the same filter."""
        typed_slips = [slip for slip in self.slips if not slip.is_in_file]
        has_alarm = any(checked.alarms for checked in self.by_repo.values())
        if has_alarm and all(slip.others_match for slip in typed_slips):
            return Exit.ALARM
        if typed_slips:
            return Exit.USAGE
        has_doubt = self.unlisted_owners or any(checked.doubts for checked in self.by_repo.values())
        return Exit.UNFINISHED if has_doubt else Exit.DONE


def run_check(settings: Settings, request: CheckRequest, clock: Clock) -> CheckResult:
    if request.thresholds == Thresholds():
        raise UsageError("say what to check: --max-timeout-rate, --max-concurrency-rate, --fail-on or --max-age")
    with snapshot(settings) as db:
        now = current_time(db, clock)
        scope = request.scope if request.scope.names_any else replace(request.scope, repos=repos.followed(db))
        owners = request.scope.unlisted_owners(db)
        if owners and not (scope.names_any and scope.repo_names(db)):
            return CheckResult({}, [], owners)
        selection = scope.select(db, now)
        by_repo = {name: _check_repo(db, selection.only(name), request, now) for name in selection.repos}
        return CheckResult(by_repo, find_slips(db, selection, request.mutes), owners)


def _check_repo(db: sqlite3.Connection, selection: Selection, request: CheckRequest, now: int) -> Checked:
    totals, thresholds = count_attempts(db, selection), request.thresholds
    if not thresholds.kinds:
        return alarms.check(totals, None, thresholds, now)
    [inputs] = read_rule_inputs(db, selection, totals.coverage)
    checked = alarms.check(totals, advise([inputs], request.mutes), thresholds, now)
    if not request.mutes:
        return checked
    return replace(checked, muted=alarms.muted_alarms(inputs, checked, thresholds.kinds, request.mutes))
