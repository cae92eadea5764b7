"""The thresholds of `cihist check`. Each is passed, kept, or in doubt until more is fetched."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ci_history.analysis.advice import Advice, advise
from ci_history.analysis.finding import Finding
from ci_history.analysis.kinds import Kind
from ci_history.analysis.mutes import Mute, MutedFinding, find_mute
from ci_history.analysis.rule_input import RuleInput
from ci_history.causes.vocabulary import Cause
from ci_history.queries.coverage import Coverage
from ci_history.queries.totals import Totals
from ci_history.words import ago, count

_MOST_DECIMALS = 6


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
class Alarm:
    option: str  # This is the option that set the threshold.
    message: str
    finding: Finding | None = None


@dataclass(frozen=True)
class Checked:
    alarms: list[Alarm] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    muted: list[MutedFinding] = field(default_factory=list)  # Each would have been an alarm.


def check(totals: Totals, advice: Advice | None, thresholds: Thresholds, now: int) -> Checked:
    """Judges one repository. `advice` is needed only where the thresholds name kinds of finding."""
    checked = Checked()
    [coverage] = totals.coverage
    synced_at = coverage.repo.synced_at
    is_too_old = thresholds.age_seconds is not None and now - (synced_at or 0) > thresholds.age_seconds
    if is_too_old and not coverage.is_finished:
        checked.alarms.append(Alarm("--max-age", f"last synced {ago(synced_at, now)}" if synced_at else "never synced"))
    if (thresholds.kinds or thresholds.has_rate) and (gap := _gap(coverage, totals, now)):
        checked.doubts.append(gap)
    if not coverage.missing:
        cancelled = totals.causes[Cause.CONCURRENCY].attempts
        _check_rate(checked, totals, "--max-timeout-rate", thresholds.timeout_rate, totals.timeouts, "timed out")
        what = "were cancelled by concurrency"
        _check_rate(checked, totals, "--max-concurrency-rate", thresholds.concurrency_rate, cancelled, what)
    if advice and synced_at:
        _check_findings(checked, totals, advice, thresholds.kinds)
    return checked


def _gap(coverage: Coverage, totals: Totals, now: int) -> str | None:
    """Says why too little of the period is fetched for silence to mean that all is well."""
    synced_at = coverage.repo.synced_at
    if synced_at is None:
        return "no sync has reached it"
    if coverage.is_mostly_after_sync(coverage.period):
        return f"the last sync was {ago(synced_at, now)}, so most of the period is not fetched"
    if coverage.missing:
        return "part of the period is not fetched yet"
    if not totals.attempts and (coverage.lost_before or 0) >= coverage.period.until:
        return "GitHub may have deleted the runs of this period before they were fetched"
    return None


def _check_rate(checked: Checked, totals: Totals, option: str, limit: float | None, hits: int, what: str) -> None:
    """An attempt that is unread, or a run that could not be listed, may have gone either way."""
    uncounted = totals.unfetched.total() + totals.coverage[0].missing_runs
    unknown, attempts = totals.unread.total() + uncounted, totals.attempts + uncounted
    if limit is None or not attempts:
        return
    lowest_share, highest_share = hits / attempts, (hits + unknown) / attempts
    if lowest_share > limit:
        message = (
            f"{'at least ' if unknown else ''}{hits:,} of {attempts:,} attempts {what}"
            f" ({_percent_over(lowest_share, limit)}), over the limit of {limit * 100:g}%"
        )
        checked.alarms.append(Alarm(option, message))
    elif highest_share > limit:
        checked.doubts.append(
            f"{lowest_share:.1%} to {highest_share:.1%} of attempts {what}: the cause of {unknown:,} is not known"
        )


def _percent_over(share: float, limit: float) -> str:
    """Adds decimals until the share no longer rounds to the limit, or below it."""
    decimals = 1
    while decimals < _MOST_DECIMALS and round(share * 100, decimals) <= round(limit * 100, _MOST_DECIMALS):
        decimals += 1
    return f"{share:.{decimals}%}"


def _check_findings(checked: Checked, totals: Totals, advice: Advice, kinds: frozenset[Kind]) -> None:
    for finding in _failing(advice, kinds):
        message = f"{finding.key.kind}: {finding.wording.title}. {finding.url}"
        checked.alarms.append(Alarm("--fail-on", message, finding))
    [coverage] = totals.coverage
    if coverage.is_finished:  # No sync will bring what it lacks.
        return
    for unjudged in (*advice.unjudged, *advice.quietly_unjudged):
        if unjudged.awaits_sync and kinds.intersection(unjudged.kinds) and unjudged.reason not in checked.doubts:
            checked.doubts.append(unjudged.reason)
    if coverage.missing_runs:
        checked.doubts.append(f"{count(coverage.missing_runs, 'run')} could not be listed, so a finding may be missing")
    elif totals.is_listed and totals.awaits_sync:
        checked.doubts.append("some causes are not fetched yet, so a finding may be missing")


def _failing(advice: Advice, kinds: frozenset[Kind]) -> list[Finding]:
    return [finding for finding in advice.findings if finding.active and kinds.intersection(_kinds_of(finding))]


def _kinds_of(finding: Finding) -> tuple[Kind, ...]:
    return finding.key.kind, *finding.stands_in_for


def muted_alarms(
    inputs: RuleInput, checked: Checked, kinds: frozenset[Kind], mutes: Sequence[Mute]
) -> list[MutedFinding]:
    """Gives the findings that would have been alarms, were it not for the mutes."""
    raised = [alarm.finding.key for alarm in checked.alarms if alarm.finding]
    muted = []
    for finding in _failing(advise([inputs]), kinds):
        fitting = (find_mute(inputs.history, kind, finding, mutes) for kind in _kinds_of(finding))
        if finding.key not in raised and (mute := next(filter(None, fitting), None)):
            muted.append(MutedFinding(finding, mute))
    return muted
