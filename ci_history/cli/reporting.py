"""Fetches for a report if it must, then builds and prints it."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import typer

from ci_history import demo
from ci_history.cli import scope
from ci_history.cli.console import complain
from ci_history.cli.options import Settings
from ci_history.clock import Clock
from ci_history.errors import Exit, Paused, Unfinished, UsageError
from ci_history.findings.advice import Mute, advise
from ci_history.github.server import Server
from ci_history.queries.by import By
from ci_history.queries.report import gather
from ci_history.queries.selection import Selection
from ci_history.render import data, notices, report_data, report_outline
from ci_history.render.formats import ReportFormat
from ci_history.render.markdown import write_markdown
from ci_history.render.report import Report
from ci_history.store import repositories, servers
from ci_history.store.connection import transaction
from ci_history.store.database import open_database
from ci_history.times import MINUTE, Moment

FIRST_REQUESTS, FIRST_SECONDS = 200, MINUTE


@dataclass(frozen=True)
class Layout:
    format: ReportFormat
    by: By | None
    show_all: bool
    mutes: tuple[Mute, ...] = ()


def fetch_what_is_asked(
    settings: Settings, repos: tuple[str, ...], selection_at: Callable[[int], Selection], *, sync_first: bool
) -> None:
    """A repository never seen gets a short first fetch, so that one command serves a newcomer."""
    since = selection_at(int(Clock().now())).since
    if not repos and not settings.path.exists():
        raise UsageError("no repository is stored yet; name one with --repo OWNER/NAME, or try `cihist demo`")
    wanted = repos if sync_first else _never_listed(settings, repos)
    if sync_first and not repos:
        with open_database(settings.path) as db:
            wanted = scope.everything(db)
    if not wanted:
        return

    from ci_history.cli.fetching import run_sync
    from ci_history.github.budget import Limits
    from ci_history.sync.targets import SyncRequest

    limits = Limits() if sync_first else Limits(FIRST_REQUESTS, FIRST_SECONDS)
    try:
        outcome = run_sync(settings, SyncRequest(wanted, since=Moment(since), follow=False), limits)
    except Paused as busy:
        complain(f"nothing was fetched: {busy}")
        failure, reason = Exit.UNFINISHED, None
    else:
        failure, reason = outcome.exit_code, outcome.pause
    with open_database(settings.path, create=True) as db:
        unknown = [name for name in wanted if not repositories.find(db, name)]
    if unknown and reason:
        raise Unfinished(f"{', '.join(unknown)} could not be fetched: {reason}")
    if unknown or (failure == Exit.ERROR and _never_listed(settings, wanted)):
        raise typer.Exit(failure)


def print_report(
    settings: Settings, repos: tuple[str, ...], selection_at: Callable[[int], Selection], layout: Layout
) -> Report:
    with open_database(settings.path) as db, transaction(db, write=False):
        now = scope.current_time(db)
        selection = scope.with_repos(db, selection_at(now), repos)
        figures = gather(db, selection, layout.by, days=layout.format is ReportFormat.HTML)
        simulated = servers.stored(db) == Server(demo.API_URL)
        report = Report(figures, advise(db, selection, layout.mutes), now, layout.show_all, settings.flags, simulated)
    _write(report, layout.format)
    return report


def _never_listed(settings: Settings, repos: tuple[str, ...]) -> tuple[str, ...]:
    if not settings.path.exists():
        return repos
    with open_database(settings.path) as db:
        return tuple(name for name in repos if not ((repo := repositories.find(db, name)) and repo.synced_at))


def _write(report: Report, output_format: ReportFormat) -> None:
    match output_format:
        case ReportFormat.JSON:
            data.write_json(report_data.report_json(report), sys.stdout)
        case ReportFormat.CSV:
            figures = report.figures
            partial = notices.notices(figures.selection, figures.totals, report.now, report.sync_options)
            for notice in filter(None, [*partial, notices.retention_notice(figures.totals)]):
                complain(notice)
            data.write_csv(report_data.CSV_COLUMNS, report_data.report_rows(report), sys.stdout)
        case ReportFormat.MARKDOWN:
            write_markdown(report_outline.outline(report), sys.stdout)
        case ReportFormat.HTML:
            from ci_history.render.html import write_html

            write_html(report, sys.stdout)
        case ReportFormat.TABLE:
            from ci_history.render.terminal import write_terminal

            write_terminal(report_outline.outline(report), sys.stdout)
