"""The thresholds of `cihist check`. Each is passed, kept, or in doubt until more is fetched."""

import sqlite3
from dataclasses import dataclass, field

from ci_history.causes.vocabulary import Cause
from ci_history.findings.advice import Mute, advise
from ci_history.findings.kinds import Kind
from ci_history.queries.selection import Selection
from ci_history.queries.totals import Totals, count_attempts
from ci_history.words import ago


@dataclass(frozen=True)
class Thresholds:
    timeout_rate: float | None = None
    concurrency_rate: float | None = None
    age_seconds: int | None = None
    kinds: frozenset[Kind] = frozenset()
    mutes: tuple[Mute, ...] = ()


@dataclass
class Checked:
    alarms: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def check(db: sqlite3.Connection, selection: Selection, thresholds: Thresholds, now: int) -> Checked:
    """For one repository."""
    checked, totals = Checked(), count_attempts(db, selection)
    synced_at = totals.coverage[0].repo.synced_at if totals.coverage else None
    if thresholds.age_seconds is not None and now - (synced_at or 0) > thresholds.age_seconds:
        checked.alarms.append(f"last synced {ago(synced_at, now)}" if synced_at else "never synced")
    rates = (
        (thresholds.timeout_rate, totals.timeouts, "timed out"),
        (
            thresholds.concurrency_rate,
            totals.causes[Cause.CONCURRENCY].attempts,
            "were cancelled by concurrency",
        ),
    )
    if synced_at is None or not totals.is_listed:
        if thresholds.kinds or any(limit is not None for limit, _, _ in rates):
            checked.doubts.append("the period is not wholly listed")
    else:
        for limit, hits, what in rates:
            if limit is not None:
                _check_rate(checked, totals, limit, hits, what)
    if thresholds.kinds and synced_at:
        advice = advise(db, selection, thresholds.mutes)
        found = [one for one in advice.findings if one.active and one.kind in thresholds.kinds]
        checked.alarms += [f"{one.kind}: {one.title}. {one.url}" for one in found]
        checked.doubts += [one.reason for one in advice.unjudged if one.awaits_sync and thresholds.kinds & {*one.kinds}]
        if totals.is_listed and totals.awaits_sync:
            checked.doubts.append("some attempts are unread, so a finding may be missing")
    return checked


def _check_rate(checked: Checked, totals: Totals, limit: float, hits: int, what: str) -> None:
    unknown = totals.unread.total() + totals.unfetched.total()
    attempts = totals.attempts + totals.unfetched.total()
    if attempts and hits / attempts > limit:
        checked.alarms.append(
            f"{'at least ' if unknown else ''}{hits:,} of {attempts:,} attempts {what} ({hits / attempts:.1%}),"
            f" over the limit of {limit * 100:g}%"
        )
    elif attempts and (hits + unknown) / attempts > limit:
        checked.doubts.append(
            f"{hits / attempts:.1%} to {(hits + unknown) / attempts:.1%} of attempts {what}: {unknown:,} are unread"
        )
