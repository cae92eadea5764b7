from typing import TYPE_CHECKING, Annotated, TextIO

from typer import Option

from ci_history.cli import options
from ci_history.cli.console import STDERR, complain, showing_log
from ci_history.cli.output import output_to
from ci_history.clock import Clock
from ci_history.errors import UsageError
from ci_history.queries.by import By
from ci_history.render.formats import ReportFormat

if TYPE_CHECKING:
    from ci_history.app.report.build import Report

ByOption = Annotated[
    list[By] | None,
    Option("--by", metavar="KEY", case_sensitive=False, help=f"Break the counts down by one of: {', '.join(By)}."),
]
Format = Annotated[ReportFormat, options.FORMAT]


def report(
    repo: options.Repos = None,
    org: options.Orgs = None,
    since: options.Since = None,
    until: options.Until = None,
    workflow: options.Workflow = None,
    skip_workflow: options.SkipWorkflow = None,
    branch: options.Branch = None,
    event: options.Event = None,
    by: ByOption = None,
    output_format: Format = ReportFormat.TABLE,
    output: options.Output = None,
    show_all: options.ShowAll = False,
    ignore: options.Ignore = None,
    config: options.Config = None,
    sync_first: Annotated[bool, Option("--sync", help="Fetch the newest runs first.")] = False,
    no_graphql: options.NoGraphQL = False,
    verbose: options.Verbose = False,
    db: options.Db = None,
    api_url: options.ApiUrl = None,
) -> None:
    """Count the runs that were cancelled or timed out, and say what to change."""
    from ci_history.app.report.build import ReportRequest, build_report
    from ci_history.app.shared import default_repo
    from ci_history.app.shared.settings_file import load_settings_file
    from ci_history.cli import filters

    settings = options.parse_settings(db, api_url, no_graphql=no_graphql)
    clock, file = Clock(), load_settings_file(config)
    mutes = filters.parse_mutes(ignore) + file.mutes_at(clock.now())
    scope = filters.parse_scope(settings, repo, since, until, workflow, branch, event, org, skip_workflow)
    names_any = scope.names_any
    scope = default_repo.default_repo_if_nothing_stored(settings, scope)
    request = ReportRequest(
        scope=default_repo.with_repos_of_owners(settings, scope) if sync_first else scope,
        by=one_breakdown(by, output_format),
        mutes=mutes,
        with_details=output_format.shows_details,
        with_past=output_format.tells_first_sightings,
        sync_first=sync_first,
        prices=file.prices,
    )
    with output_to(output, settings) as out:
        with showing_log(verbose):
            built = build_report(settings, request, clock, STDERR)
        print_report(built, output_format, out, show_all=show_all)
    if not names_any and (left_out := default_repo.left_out_repo(settings, built.repos)):
        complain(f"this report leaves out {left_out}, the repository here. For that one, add --repo .")


def one_breakdown(typed: list[By] | None, output_format: ReportFormat) -> By | None:
    if output_format is ReportFormat.PROMETHEUS:
        if other := next((by for by in typed or () if by is not By.WORKFLOW), None):
            raise UsageError(f"--format prometheus is always by workflow. Leave out --by {other}")
        return By.WORKFLOW
    if not typed:
        return None
    if output_format is ReportFormat.SLACK:
        raise UsageError(f"--format slack has no room for a breakdown. Leave out --by {typed[-1]}")
    used = typed[-1]
    if left_out := [f"--by {by}" for by in dict.fromkeys(typed) if by is not used]:
        complain(f"a report has one breakdown, so this one is --by {used}. Run it again for {' and '.join(left_out)}.")
    return used


def print_report(built: "Report", output_format: ReportFormat, out: TextIO, *, show_all: bool) -> None:
    from ci_history.render.report.write import write_report
    from ci_history.render.words import notices

    if output_format is ReportFormat.CSV:  # CSV has no place for what a report must say first.
        for notice in notices.notices(built):
            complain(notices.as_text(notice))
    elif output_format is ReportFormat.JSON or not out.isatty():
        # Whoever typed the command may never read the file that the report goes to.
        for unmatched in built.unmatched:
            complain(notices.unmatched_sentence(unmatched))
    write_report(built, output_format, out, show_all=show_all)
