"""Holds each repository to the thresholds, from the database alone, and remembers what it has told."""

import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ci_history.analysis import alarms
from ci_history.analysis.advice import Advice
from ci_history.analysis.alarms import MAX_AGE, Alarm, Checked, Doubt, Gap, RepoFacts, Thresholds
from ci_history.analysis.kinds import parse_id
from ci_history.analysis.life import QUIET_SECONDS
from ci_history.analysis.mutes import Mute
from ci_history.app.shared.advising import advise_each
from ci_history.app.shared.reading import current_time, snapshot
from ci_history.app.shared.scope import Scope
from ci_history.app.shared.settings import Settings
from ci_history.app.shared.unmatched import Unmatched, find_unmatched
from ci_history.clock import Clock
from ci_history.errors import Exit, UsageError
from ci_history.queries import blind_spots, repos, stored_names
from ci_history.queries.selection import SKIP_WORKFLOW, Selection
from ci_history.queries.totals import combined, count_by_repo
from ci_history.queries.workflows import workflows_by_repo
from ci_history.store import told_alarms
from ci_history.store.connection import transaction
from ci_history.store.database import open_database
from ci_history.store.repositories import Following
from ci_history.store.told_alarms import Told
from ci_history.times import DAY, MINUTE

SHORTEST_PERIOD_SECONDS = 5 * MINUTE  # Whoever types --since 1m most likely means a month.


@dataclass(frozen=True)
class CheckRequest:
    scope: Scope  # With no repository named, those that are followed are checked.
    thresholds: Thresholds
    mutes: tuple[Mute, ...] = ()
    only_new: bool = False


@dataclass(frozen=True)
class Memory:
    """What `--new` has to remember of one repository."""

    new: Sequence[tuple[Alarm, Told]]
    still_on: Sequence[Told]
    ended: Sequence[str]


@dataclass(frozen=True)
class CheckResult:
    now: int
    by_repo: dict[str, Checked] = field(default_factory=dict)
    doubts: Sequence[Doubt] = ()  # These are about the whole check.
    unmatched: Sequence[Unmatched] = ()
    memories: Mapping[int, Memory] = field(default_factory=dict)  # These are by the id of their repository.

    @property
    def exit_code(self) -> Exit:
        """An alarm among the values that do match outranks another value of the same filter that does not."""
        typed = [one for one in self.unmatched if not one.is_in_file]
        has_alarm = any(checked.alarms for checked in self.by_repo.values())
        if has_alarm and all(one.others_match for one in typed):
            return Exit.ALARM
        if typed:
            return Exit.USAGE
        return Exit.UNFINISHED if self.doubts or any(one.doubts for one in self.by_repo.values()) else Exit.DONE


def run_check(settings: Settings, request: CheckRequest, clock: Clock) -> CheckResult:
    if request.thresholds == Thresholds():
        raise UsageError("say what to check: --max-timeout-rate, --max-concurrency-rate, --fail-on or --max-age")
    with snapshot(settings) as db:
        now = current_time(db, clock)
        scope = request.scope if request.scope.names_any else replace(request.scope, repos=repos.followed(db))
        doubts = [Doubt(Gap.OWNER_NOT_LISTED, subject=owner) for owner in request.scope.unlisted_owners(db)]
        if doubts and not (scope.names_any and scope.repo_names(db)):
            return CheckResult(now, doubts=doubts)
        selection = scope.select(db, now)
        told, by_repo, memories = told_alarms.load(db), {}, {}
        for name, evidence in _evidence(db, selection, request):
            checked = alarms.check(evidence, request.thresholds, request.mutes, now, int(clock.now()))
            if request.only_new:
                repo_id = checked.coverage.repo.id
                memories[repo_id] = _memory(checked, evidence.advice, request, told[repo_id], now)
                checked = replace(checked, alarms=[alarm for alarm, _ in memories[repo_id].new])
            by_repo[name] = checked
        unmatched = find_unmatched(db, selection, request.mutes)
        if request.thresholds.judges_runs and not any(one.filters for one in unmatched):
            doubts += _doubts_about_selection(db, selection)
        return CheckResult(now, by_repo, doubts, unmatched, memories)


def remember(settings: Settings, result: CheckResult, written: Collection[Alarm]) -> None:
    """Stores what `--new` has told. Call it only once the alarms are written out."""
    if any(memory.new or memory.still_on or memory.ended for memory in result.memories.values()):
        written_ids = set(map(id, written))
        with open_database(settings.path) as db, transaction(db):
            for repo_id, memory in result.memories.items():
                new = [told for alarm, told in memory.new if id(alarm) in written_ids]
                told_alarms.update(db, repo_id, [*new, *memory.still_on], memory.ended)


def _evidence(db: sqlite3.Connection, selection: Selection, request: CheckRequest) -> Iterator[tuple[str, RepoFacts]]:
    by_repo, workflows = count_by_repo(db, selection), workflows_by_repo(db)
    whole, named = combined(by_repo.values()), repos.current_names(db, request.scope.repos)
    spots = blind_spots.by_repo(db, selection, whole)
    advised = advise_each(db, selection, whole.coverage, request.mutes)
    for name, totals in by_repo.items():
        advice = next(advised)[1] if request.thresholds.kinds else Advice()
        is_named = name in named or totals.coverage[0].repo.following == Following.BY_NAME
        yield name, RepoFacts(totals, advice, spots[name], workflows.get(name, {}), is_named)


def _doubts_about_selection(db: sqlite3.Connection, selection: Selection) -> Iterator[Doubt]:
    if selection.until - selection.since < SHORTEST_PERIOD_SECONDS:
        yield Doubt(Gap.SHORT_PERIOD, selection.until - selection.since - 1)
    unfiltered = replace(selection, filters={})
    selection = selection.without(SKIP_WORKFLOW)  # A week in which nothing else ran is a quiet week.
    if not stored_names.has_run_in_period(db, selection) and stored_names.has_run_in_period(db, unfiltered):
        options = " ".join(f"--{name} {','.join(values)}" for name, values in selection.filters.items())
        yield Doubt(Gap.NO_MATCH, subject=options)


def _memory(checked: Checked, advice: Advice, request: CheckRequest, stored: Sequence[Told], now: int) -> Memory:
    asked, thresholds = request.scope, request.thresholds
    ends = [moment and moment.seconds for moment in (asked.since, asked.until)]
    scope = repr([asked.workflows, asked.branches, asked.events, *ends, *asked.skipped_workflows])
    keys = {option: f"{option} {limit} {scope}" for option, limit in thresholds.rates.items()}
    keys |= {MAX_AGE: f"{MAX_AGE} {thresholds.age_seconds}"} if thresholds.age_seconds else {}
    told, new, still_on = {one.key: one for one in stored}, [], []
    for alarm in checked.alarms:
        finding = alarm.finding
        key, seen_at = (finding.id, finding.life.last_seen_at) if finding else (keys[alarm.option], now)
        before = told.pop(key, None)
        if before is None or _came_back(alarm, before):
            new.append((alarm, Told(key, scope, seen_at)))
        elif finding and seen_at > before.seen_at:
            still_on.append(before._replace(seen_at=seen_at))

    findings = {one.id: one for one in (*advice.findings, *(muted.finding for muted in advice.muted))}
    is_sure = not checked.doubts and not any(one.awaits_sync and not one.is_quiet for one in advice.unjudged)

    def has_ended(one: Told) -> bool:
        if one.key in findings:
            return one.scope == scope and not findings[one.key].is_active
        if not parse_id(one.key):
            return is_sure and one.key in keys.values()
        # A finding whose sightings have merely left a short period has not ended.
        is_in_period = one.seen_at >= checked.coverage.period.since + DAY
        return is_sure and is_in_period and one.scope == scope and bool(thresholds.kinds)

    return Memory(new, still_on, [one.key for one in told.values() if has_ended(one)])


def _came_back(alarm: Alarm, told: Told) -> bool:
    life = alarm.finding.life if alarm.finding else None
    return life is not None and (
        (life.back_at or 0) > told.seen_at or life.first_seen_at - told.seen_at > QUIET_SECONDS
    )
