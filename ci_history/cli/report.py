from typing import Annotated

from typer import Option

from ci_history.cli import options
from ci_history.queries.by import By
from ci_history.render.formats import ReportFormat

ByOption = Annotated[By | None, Option("--by", case_sensitive=False, help="Add a breakdown.")]
Format = Annotated[ReportFormat, Option("--format", case_sensitive=False, help="How to write it.")]


def report(
    repo: options.Repos = None,
    since: options.Since = None,
    until: options.Until = None,
    workflow: options.Workflow = None,
    branch: options.Branch = None,
    event: options.Event = None,
    by: ByOption = None,
    output_format: Format = ReportFormat.TABLE,
    show_all: options.ShowAll = False,
    ignore: options.Ignore = None,
    sync_first: Annotated[bool, Option("--sync", help="Bring the period up to date first.")] = False,
    db: options.Db = None,
    api_url: options.ApiUrl = None,
) -> None:
    """How many runs were cancelled by concurrency, how many timed out, and what to change."""
    from ci_history.cli import reporting, scope
    from ci_history.queries.selection import Selection

    settings = options.Settings.of(db, api_url)
    repos, mutes = settings.repos(repo), scope.parse_mutes(ignore)

    def selection_at(now: int) -> Selection:
        return scope.parse_selection(now, since, until, workflow, branch, event)

    reporting.fetch_what_is_asked(settings, repos, selection_at, sync_first=sync_first)
    reporting.print_report(settings, repos, selection_at, reporting.Layout(output_format, by, show_all, mutes))
