"""The thresholds of `cihist check`. Each is passed, kept, or in doubt until more is fetched."""

from dataclasses import dataclass, field

from ci_history.analysis.advice import Advice
from ci_history.analysis.kinds import Kind
from ci_history.causes.vocabulary import Cause
from ci_history.queries.totals import Totals
from ci_history.words import ago


@dataclass(frozen=True)
class Thresholds:
    timeout_rate: float | None = None
    concurrency_rate: float | None = None
    age_seconds: int | None = None
    kinds: frozenset[Kind] = frozenset()

    @property
    def has_rate(self) -> bool:
        return self.timeout_rate is not None or self.concurrency_rate is not None


@dataclass(frozen=True)
class Checked:
    alarms: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def check(totals: Totals, advice: Advice | None, thresholds: Thresholds, now: int) -> Checked:
    """Judges one repository. `advice` is needed only where the thresholds name kinds of finding."""
    checked = Checked()
    synced_at = totals.coverage[0].repo.synced_at if totals.coverage else None
    if thresholds.age_seconds is not None and now - (synced_at or 0) > thresholds.age_seconds:
        checked.alarms.append(f"last synced {ago(synced_at, now)}" if synced_at else "never synced")
    if synced_at is not None and totals.is_listed:
        cancelled = totals.causes[Cause.CONCURRENCY].attempts
        _check_rate(checked, totals, thresholds.timeout_rate, totals.timeouts, "timed out")
        _check_rate(checked, totals, thresholds.concurrency_rate, cancelled, "were cancelled by concurrency")
    elif thresholds.kinds or thresholds.has_rate:
        checked.doubts.append("the period is not wholly listed")
    if advice and synced_at:
        _check_findings(checked, totals, advice, thresholds.kinds)
    return checked


def _check_rate(checked: Checked, totals: Totals, limit: float | None, hits: int, what: str) -> None:
    unknown = totals.unread.total() + totals.unfetched.total()
    attempts = totals.attempts + totals.unfetched.total()
    if limit is None or not attempts:
        return
    lowest_share, highest_share = hits / attempts, (hits + unknown) / attempts
    if lowest_share > limit:
        checked.alarms.append(
            f"{'at least ' if unknown else ''}{hits:,} of {attempts:,} attempts {what} ({lowest_share:.1%}),"
            f" over the limit of {limit * 100:g}%"
        )
    elif highest_share > limit:
        checked.doubts.append(f"{lowest_share:.1%} to {highest_share:.1%} of attempts {what}: {unknown:,} are unread")


def _check_findings(checked: Checked, totals: Totals, advice: Advice, kinds: frozenset[Kind]) -> None:
    for finding in advice.findings:
        if finding.active and finding.key.kind in kinds:
            checked.alarms.append(f"{finding.key.kind}: {finding.wording.title}. {finding.url}")
    for unjudged in advice.unjudged:
        if unjudged.awaits_sync and kinds.intersection(unjudged.kinds):
            checked.doubts.append(unjudged.reason)
    if totals.is_listed and totals.awaits_sync:
        checked.doubts.append("some attempts are unread, so a finding may be missing")
