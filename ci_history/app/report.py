"""Builds a report, fetching first if it must."""

import sqlite3
from dataclasses import dataclass

from ci_history.analysis.advice import Advice, Mute, advise
from ci_history.app.feedback import SILENT, Feedback
from ci_history.app.reading import current_time, snapshot
from ci_history.app.rule_inputs import read_rule_inputs
from ci_history.app.scope import Scope
from ci_history.app.settings import SIMULATED_API_URL, Settings
from ci_history.clock import Clock
from ci_history.errors import AlreadyReported, Exit, Paused, Unfinished, UsageError
from ci_history.github.budget import Limits
from ci_history.github.server import Server
from ci_history.queries import repos
from ci_history.queries.by import By
from ci_history.queries.figures import Figures, gather
from ci_history.store import servers
from ci_history.store.database import open_database
from ci_history.sync.window_plan import RETENTION_SECONDS
from ci_history.times import MINUTE, Moment

# A repository never seen gets a short first fetch, so that one command serves a newcomer.
FIRST_FETCH = Limits(max_requests=200, max_seconds=MINUTE)


@dataclass(frozen=True)
class ReportRequest:
    scope: Scope
    by: By | None = None
    mutes: tuple[Mute, ...] = ()
    with_days: bool = False  # A chart needs the figures of each day, whatever `by` is.
    sync_first: bool = False


@dataclass(frozen=True)
class Report:
    """Every format is written from this."""

    figures: Figures
    advice: Advice
    now: int
    flags: str  # A suggested command needs these options in order to reach the same database and server.
    simulated: bool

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
    """Opens the database only once, unless something has to be fetched."""
    since = request.scope.period(int(clock.now())).since
    to_fetch = request.scope.repos
    if settings.path.exists():
        with snapshot(settings) as db:
            to_fetch = _repos_to_fetch(db, request)
            if not to_fetch:
                return _read(db, settings, request, clock)
    elif not to_fetch:
        raise UsageError("no repository is stored yet; name one with --repo OWNER/NAME, or try `cihist demo`")
    _fetch(settings, to_fetch, since, Limits() if request.sync_first else FIRST_FETCH, clock, feedback)
    with snapshot(settings) as db:
        return _read(db, settings, request, clock)


def _repos_to_fetch(db: sqlite3.Connection, request: ReportRequest) -> tuple[str, ...]:
    if request.sync_first:
        return request.scope.repos or repos.reportable(db)
    return repos.never_listed(db, request.scope.repos)


def _read(db: sqlite3.Connection, settings: Settings, request: ReportRequest, clock: Clock) -> Report:
    now = current_time(db, clock)
    selection = request.scope.select(db, now)
    figures = gather(db, selection, request.by, days=request.with_days)
    advice = advise(read_rule_inputs(db, selection, figures.totals.coverage), request.mutes)
    return Report(figures, advice, now, settings.flags, simulated=servers.stored(db) == Server(SIMULATED_API_URL))


def _fetch(
    settings: Settings, names: tuple[str, ...], since: int, limits: Limits, clock: Clock, feedback: Feedback
) -> None:
    """Raises if the fetch leaves a repository with nothing to report on."""
    from ci_history.app import fetching

    request = fetching.SyncRequest(names, since=Moment(since), follow=False)
    try:
        outcome = fetching.run_sync(settings, request, limits, clock, feedback)
    except Paused as busy:
        feedback.complain(f"nothing was fetched: {busy}")
        exit_code, pause = Exit.UNFINISHED, None
    else:
        exit_code, pause = outcome.exit_code, outcome.pause
    with open_database(settings.path, create=True) as db:
        unknown, unlisted = repos.not_stored(db, names), repos.never_listed(db, names)
    if unknown and pause:
        raise Unfinished(f"{', '.join(unknown)} could not be fetched: {pause}")
    if unknown or (unlisted and exit_code == Exit.ERROR):
        raise AlreadyReported(exit_code)
