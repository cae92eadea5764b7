"""The thresholds of `cihist check`. Each is passed, kept, or in doubt."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from ci_history.analysis.advice import Advice
from ci_history.analysis.finding import About, Finding
from ci_history.analysis.kinds import Kind
from ci_history.analysis.mutes import Mute, MutedFinding, find_mute
from ci_history.causes.vocabulary import Cause
from ci_history.queries.blind_spots import BlindSpots, Stop
from ci_history.queries.coverage import Coverage
from ci_history.queries.totals import Totals
from ci_history.queries.workflows import Workflow
from ci_history.times import DAY

MAX_AGE, FAIL_ON = "--max-age", "--fail-on"
MAX_TIMEOUT_RATE, MAX_CONCURRENCY_RATE = "--max-timeout-rate", "--max-concurrency-rate"
_OF_TIMEOUTS = frozenset({Kind.HANG, Kind.TIGHT_LIMIT, Kind.ALWAYS_TIMES_OUT})


@dataclass(frozen=True)
class Thresholds:
    rates: Mapping[str, float] = field(default_factory=dict)  # These are by option.
    age_seconds: int | None = None
    named_kinds: frozenset[Kind] = frozenset()
    takes_any: bool = False

    @property
    def kinds(self) -> frozenset[Kind]:
        return frozenset(Kind) if self.takes_any else self.named_kinds

    @property
    def judges_runs(self) -> bool:
        return bool(self.rates or self.kinds)


@dataclass(frozen=True)
class Rate:
    option: str
    limit: float
    hits: int
    attempts: int
    unknown: int  # So many of the attempts may have gone either way.


@dataclass(frozen=True)
class Alarm:
    option: str  # This is the option that set the threshold.
    finding: Finding | None = None
    rate: Rate | None = None


class Gap(Enum):
    """Why silence would not mean that all is well."""

    NOT_REACHED = auto()
    NOT_FOUND = auto()
    CLOCK_AHEAD = auto()
    STALE = auto()
    NOT_LISTED = auto()
    MAYBE_DELETED = auto()
    RUNS_NOT_LISTED = auto()
    CAUSES_NOT_READ = auto()
    RATE = auto()
    NOT_JUDGED = auto()
    UNKNOWN_ERRORS = auto()
    EARLY_TIMEOUTS = auto()
    OPEN_TIMEOUTS = auto()
    UNSEEN_RUNS = auto()
    IGNORED = auto()
    # These are about the whole check.
    OWNER_NOT_LISTED = auto()
    SHORT_PERIOD = auto()
    NO_MATCH = auto()


@dataclass(frozen=True)
class Doubt:
    gap: Gap
    number: int = 0
    subject: str = ""
    url: str | None = None
    rate: Rate | None = None


@dataclass(frozen=True)
class RepoFacts:
    """What is known of one repository."""

    totals: Totals
    advice: Advice  # It is empty unless the thresholds name kinds of finding.
    blind_spots: BlindSpots
    workflows: Mapping[int, Workflow]
    is_named: bool  # Someone asked for it by name, so it is not simply gone with its owner's other old ones.


@dataclass(frozen=True)
class Checked:
    coverage: Coverage
    alarms: list[Alarm]
    doubts: list[Doubt]
    muted: list[MutedFinding]  # Each would have been an alarm.


def check(evidence: RepoFacts, thresholds: Thresholds, mutes: Sequence[Mute], now: int, clock_now: int) -> Checked:
    """`now` is never before the last sync, while `clock_now` is what this machine says."""
    totals, advice, kinds = evidence.totals, evidence.advice, thresholds.kinds
    [coverage] = totals.coverage
    alarms, doubts = [], list(_doubts_about_syncs(evidence, thresholds, now, clock_now))
    age_seconds = now - (coverage.repo.synced_at or 0)
    if thresholds.age_seconds is not None and age_seconds > thresholds.age_seconds and not coverage.is_finished:
        alarms.append(Alarm(MAX_AGE))
    for option, limit in () if coverage.missing else thresholds.rates.items():
        rate = _rate(option, limit, totals)
        if rate.attempts and rate.hits / rate.attempts > limit:
            alarms.append(Alarm(option, rate=rate))
        else:
            doubts += _doubts_about_rate(rate, evidence.blind_spots)
    muted = [one for one in advice.muted if one.finding.is_active and kinds.intersection(one.finding.kinds)]
    for finding in advice.active:
        # A finding that only stands in for the kind that was asked for is muted with that kind.
        of_kinds = [find_mute(mutes, kind, finding.about) for kind in finding.kinds if kind in kinds]
        if None in of_kinds:
            alarms.append(Alarm(FAIL_ON, finding))
        else:
            muted += [MutedFinding(finding, mute) for mute in of_kinds[:1] if mute]
    # Such a pair of options can never raise an alarm.
    doubts += [
        Doubt(Gap.IGNORED, subject=one.mute.kind)
        for one in muted
        if one.mute == Mute(one.mute.kind) and one.mute.kind in thresholds.named_kinds
    ]
    if kinds and coverage.repo.synced_at and not coverage.is_finished:
        doubts += _doubts_about_findings(evidence, thresholds)
        doubts += _doubts_about_timeouts(evidence, kinds, mutes, min(now, coverage.period.until))
    return Checked(coverage, alarms, list(dict.fromkeys(doubts)), muted)


def _doubts_about_syncs(evidence: RepoFacts, thresholds: Thresholds, now: int, clock_now: int) -> Iterator[Doubt]:
    [coverage] = evidence.totals.coverage
    synced_at = coverage.repo.synced_at
    if coverage.repo.not_found and evidence.is_named:
        yield Doubt(Gap.NOT_FOUND)
    if (synced_at or 0) > clock_now + DAY:
        yield Doubt(Gap.CLOCK_AHEAD)
    if not thresholds.judges_runs:
        return
    if synced_at is None:
        yield Doubt(Gap.NOT_REACHED)
    # With --max-age, the user has said how old a sync may be.
    elif coverage.is_mostly_after_sync(coverage.period) or (thresholds.age_seconds is None and coverage.is_stale(now)):
        yield Doubt(Gap.STALE)
    elif coverage.missing:
        yield Doubt(Gap.NOT_LISTED)
    elif not evidence.totals.attempts and (coverage.lost_before or 0) >= coverage.period.until:
        yield Doubt(Gap.MAYBE_DELETED)


def _rate(option: str, limit: float, totals: Totals) -> Rate:
    hits = totals.timeouts if option == MAX_TIMEOUT_RATE else totals.count(Cause.CONCURRENCY)
    uncounted = totals.unfetched.total() + totals.coverage[0].missing_runs
    return Rate(option, limit, hits, totals.attempts + uncounted, totals.unread.total() + uncounted)


def _doubts_about_rate(rate: Rate, spots: BlindSpots) -> list[Doubt]:
    """Speaks only if what is unknown could take the share over its limit."""
    if rate.option != MAX_TIMEOUT_RATE:
        spots = BlindSpots(spots.unknown_errors)
    uncounted = len(spots.early_timeouts) + len(spots.open_timeouts) + spots.unseen_runs
    most = rate.hits + rate.unknown + len(spots.unknown_errors) + uncounted
    if not most or most / (rate.attempts + uncounted) <= rate.limit:
        return []
    return ([Doubt(Gap.RATE, rate=rate)] if rate.unknown else []) + _told(spots)


def _doubts_about_findings(evidence: RepoFacts, thresholds: Thresholds) -> Iterator[Doubt]:
    totals = evidence.totals
    for unjudged in evidence.advice.unjudged:
        kinds = thresholds.named_kinds if unjudged.lacks_files else thresholds.kinds
        if unjudged.awaits_sync and kinds.intersection(unjudged.kinds):
            yield Doubt(Gap.NOT_JUDGED, subject=unjudged.reason)
    if missing_runs := totals.coverage[0].missing_runs:
        yield Doubt(Gap.RUNS_NOT_LISTED, missing_runs)
    elif totals.is_listed and totals.awaits_sync:
        yield Doubt(Gap.CAUSES_NOT_READ)


def _doubts_about_timeouts(evidence: RepoFacts, kinds: frozenset[Kind], mutes: Sequence[Mute], now: int) -> list[Doubt]:
    spots, advice = evidence.blind_spots, evidence.advice
    unknown_errors = [stop for stop in spots.unknown_errors if stop.is_recent(now)]
    if not kinds & _OF_TIMEOUTS:
        return _told(BlindSpots(unknown_errors))
    # A job that has an alarm, or a muted finding, needs no more said about it.
    known = [
        one.about for one in (*advice.active, *(muted.finding for muted in advice.muted)) if _OF_TIMEOUTS & {*one.kinds}
    ]
    known += [one.about for one in advice.unjudged if one.awaits_sync and one.about.job]

    def is_news(about: About) -> bool:
        is_known = any(about.workflows == other.workflows and about.job in other.jobs for other in known)
        return not is_known and not any(find_mute(mutes, kind, about) for kind in _OF_TIMEOUTS)

    def news(stops: list[Stop], since: float) -> list[Stop]:
        abouts = (
            About(repo=one.repo, workflows=(evidence.workflows[one.workflow_id],), jobs=(one.job,)) for one in stops
        )
        return [
            one
            for one, about in zip(stops, abouts, strict=True)
            if one.at >= since and one.is_recent(now) and is_news(about)
        ]

    doubts = [
        Doubt(Gap.NOT_JUDGED, subject=one.summary, url=one.url)
        for one in advice.unexplained
        if one.cause != Cause.CONCURRENCY and one.is_recent(now) and is_news(one.about)
    ]
    # A timeout at the very start of a long period has had days in which to be seen.
    early = news(spots.early_timeouts, min(now - DAY, (evidence.totals.coverage[0].period.since + now) / 2))
    return doubts + _told(BlindSpots(unknown_errors, early, news(spots.open_timeouts, 0), spots.unseen_runs))


def _told(spots: BlindSpots) -> list[Doubt]:
    stops = {
        Gap.UNKNOWN_ERRORS: spots.unknown_errors,
        Gap.EARLY_TIMEOUTS: spots.early_timeouts,
        Gap.OPEN_TIMEOUTS: spots.open_timeouts,
    }
    doubts = [Doubt(gap, len(found), url=found[-1].url) for gap, found in stops.items() if found]
    return [*doubts, Doubt(Gap.UNSEEN_RUNS, spots.unseen_runs)] if spots.unseen_runs else doubts
