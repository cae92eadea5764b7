"""Builds a report, fetching first if it must."""

import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeVar

from ci_history.analysis.advice import Advice, combined
from ci_history.analysis.finding import Finding
from ci_history.analysis.mutes import Mute
from ci_history.analysis.prices import Cost, Prices
from ci_history.app.report.comparison import Comparison, compare
from ci_history.app.report.costs import Ranked, priced, rank_repos
from ci_history.app.shared.advising import advise_each, with_first_sightings
from ci_history.app.shared.feedback import SILENT, Feedback
from ci_history.app.shared.reading import current_time, snapshot
from ci_history.app.shared.scope import Scope
from ci_history.app.shared.settings import SIMULATED_API_URL, Settings
from ci_history.app.shared.unmatched import Unmatched, find_unmatched, refuse_unknown_workflow
from ci_history.clock import Clock
from ci_history.errors import AlreadyReported, Exit, Paused, Unfinished, UsageError
from ci_history.github.budget import Limits
from ci_history.github.server import Server
from ci_history.queries import blind_spots, repos
from ci_history.queries.billing import Usage
from ci_history.queries.by import By
from ci_history.queries.figures import Figures, gather, period_before
from ci_history.store import servers
from ci_history.store.database import open_database
from ci_history.sync.depth import Depth
from ci_history.sync.window_plan import RETENTION_SECONDS
from ci_history.times import HOUR, MINUTE, Moment

if TYPE_CHECKING:
    from ci_history.app.report.page_details import PageDetails

# A repository never seen gets a short first fetch, so that one command serves a newcomer.
FIRST_FETCH = Limits(max_requests=300, max_seconds=2 * MINUTE)

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class ReportRequest:
    scope: Scope
    by: By | None = None
    mutes: tuple[Mute, ...] = ()
    with_details: bool = False  # The HTML page needs these, and they make a report two to three times as slow.
    sync_first: bool = False
    with_past: bool = False  # Telling when each finding was first seen may mean reading all the history.
    prices: Mapping[str, float] = field(default_factory=dict)  # USD a minute, by runs-on label in lower case.


@dataclass(frozen=True)
class Report:
    """The figures and findings of one period. Every format is written from it."""

    figures: Figures
    advice: Advice
    now: int
    flags: str  # A suggested command needs these options in order to reach the same database and server.
    simulated: bool
    unmatched: list[Unmatched]
    unlisted_owners: tuple[str, ...]
    prices: Prices
    comparison: Comparison | None
    ranking: list[Ranked]
    unknown_errors: int  # So many attempts of the last week were cancelled with an error that is not known.
    infers_without_annotations: bool
    details: "PageDetails | None"  # This is None unless the request asked for it.

    def is_new(self, finding: Finding) -> bool:
        """Whether the finding began in this period, which only a history that reaches back further can show."""
        [before] = self.figures.before.by_repo[finding.about.repo].coverage
        return bool(before.listed) and finding.life.first_seen_at >= self.figures.selection.since

    @property
    def avoidable_cost(self) -> Cost:
        return self.prices.cost(sum((repo.wasted for repo in self.ranking), Usage()))

    @property
    def synced_at(self) -> int | None:
        """The last sync of the repository that has waited longest."""
        repos = (coverage.repo for coverage in self.figures.totals.coverage if not coverage.is_finished)
        return min((repo.synced_at for repo in repos if repo.synced_at), default=None)

    @property
    def compares_like_with_like(self) -> bool:
        """Whether both periods cover the same repositories. One that is in only one would move the shares by itself."""
        now, before = self.figures.by_repo, self.figures.before.by_repo
        return self.comparison is not None and all(
            now[name].coverage[0].is_finished or not (now[name].attempts or before[name].attempts)
            for name in now.keys() - self.comparison.repos
        )

    @property
    def is_all_fetched(self) -> bool:
        """Whether every run of the period is listed, though its cause may not be read."""
        totals = self.figures.totals
        is_stale = any(coverage.is_stale(self.now) for coverage in totals.coverage)
        return totals.is_listed and not is_stale and not self.unlisted_owners

    @property
    def repos(self) -> tuple[str, ...]:
        return self.figures.selection.repos

    @property
    def has_several_repos(self) -> bool:
        return len(self.repos) > 1

    @property
    def starts_before_default_sync(self) -> bool:
        """Whether a sync has to be told `--since` in order to reach the start of the period."""
        return self.figures.selection.since < self.now - RETENTION_SECONDS


def build_report(settings: Settings, request: ReportRequest, clock: Clock, feedback: Feedback = SILENT) -> Report:
    return read_after_fetching(settings, request, clock, feedback, lambda db: read_report(db, settings, request, clock))


def read_after_fetching(
    settings: Settings,
    request: ReportRequest,
    clock: Clock,
    feedback: Feedback,
    read: Callable[[sqlite3.Connection], _Result],
) -> _Result:
    """Calls `read` on a snapshot, after any fetch that is needed. Without one, the database is opened only once."""
    since = request.scope.period(int(clock.now())).since
    to_fetch = request.scope.repos
    if settings.path.exists():
        with snapshot(settings) as db:
            to_fetch = _repos_to_fetch(db, request)
            if not to_fetch:
                return read(db)
    elif not to_fetch and request.scope.owners:
        raise UsageError(f"nothing is stored yet. Run `cihist sync --org {request.scope.owners[0]}{settings.flags}`")
    elif not to_fetch:
        raise UsageError("no repository is stored yet; name one with --repo OWNER/NAME, or try `cihist demo`")
    limits = Limits() if request.sync_first else FIRST_FETCH
    exit_code, pause = _fetch(settings, to_fetch, since, Depth.JOBS, limits, clock, feedback)
    _refuse_unfetched(settings, request.scope.repos, exit_code, pause)
    if request.sync_first and exit_code == Exit.DONE:
        _fetch_period_before(settings, request.scope, to_fetch, clock, feedback)
    with snapshot(settings) as db:
        return read(db)


def _repos_to_fetch(db: sqlite3.Connection, request: ReportRequest) -> tuple[str, ...]:
    if request.sync_first:
        return repos.unfinished(db, request.scope.repos or repos.reportable(db))
    return repos.unfinished(db, repos.never_listed(db, request.scope.repos))


def read_report(
    db: sqlite3.Connection, settings: Settings, request: ReportRequest, clock: Clock, *, with_advice: bool = True
) -> Report:
    now = current_time(db, clock)
    selection = request.scope.select(db, now)
    refuse_unknown_workflow(db, selection)
    figures = gather(db, selection, request.by)
    prices, parts, of_repos = Prices(request.prices), [], []
    coverages = figures.totals.coverage if with_advice else []
    for inputs, advice in advise_each(db, selection, coverages, request.mutes, every_job=request.with_details):
        findings = with_first_sightings(db, inputs, advice.findings) if request.with_past else advice.findings
        parts.append(replace(advice, findings=[priced(db, finding, prices) for finding in findings]))
        if request.with_details:
            from ci_history.app.report.page_details import repo_details  # Its patches would load YAML for every report.

            of_repos.append(repo_details(inputs, advice))
    advice = combined(parts)
    details = None
    if request.with_details:
        from ci_history.app.report.page_details import read_details

        details = read_details(db, figures, advice, of_repos)
    return Report(
        figures=figures,
        advice=advice,
        now=now,
        flags=settings.flags,
        simulated=servers.stored(db) == Server(SIMULATED_API_URL),
        unmatched=find_unmatched(db, selection, request.mutes),
        unlisted_owners=request.scope.unlisted_owners(db),
        prices=prices,
        comparison=compare(db, figures, advice, now),
        ranking=rank_repos(db, figures, advice),
        unknown_errors=sum(
            one.is_recent(selection.until) for one in blind_spots.unknown_errors(db, selection, figures.totals)
        ),
        infers_without_annotations=blind_spots.infers_without_annotations(db, selection),
        details=details,
    )


def _fetch_period_before(
    settings: Settings, scope: Scope, names: tuple[str, ...], clock: Clock, feedback: Feedback
) -> None:
    """Fetches only the causes, which are all that the comparison needs."""
    with snapshot(settings) as db:
        selection = scope.select(db, current_time(db, clock))
        if not period_before(db, selection).awaits_sync:
            return
    # A period with a fixed start grows while this fetch runs, and the one before it grows backwards.
    since = max(0, selection.period_before().since - HOUR)
    _fetch(settings, names, since, Depth.CAUSES, Limits(), clock, feedback)


def _fetch(
    settings: Settings,
    names: tuple[str, ...],
    since: int,
    depth: Depth,
    limits: Limits,
    clock: Clock,
    feedback: Feedback,
) -> tuple[Exit, str | None]:
    """Gives the sync's exit code, and the reason if it paused."""
    from ci_history.app.shared import fetching

    request = fetching.SyncRequest(names, since=Moment(since), depth=depth, follow=False)
    try:
        outcome = fetching.run_sync(settings, request, limits, clock, feedback)
    except Paused as busy:
        feedback.complain(f"nothing was fetched: {busy}")
        return Exit.UNFINISHED, None
    return outcome.exit_code, outcome.pause


def _refuse_unfetched(settings: Settings, names: tuple[str, ...], exit_code: Exit, pause: str | None) -> None:
    """Raises if the fetch left a repository that was asked for by name with nothing to report on."""
    with open_database(settings.path, create=True) as db:
        unknown, unlisted = repos.not_stored(db, names), repos.never_listed(db, names)
    if unknown and pause:
        raise Unfinished(f"{', '.join(unknown)} could not be fetched: {pause}")
    if unknown or (unlisted and exit_code == Exit.ERROR):
        raise AlreadyReported(exit_code)
