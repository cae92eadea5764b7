from typing import Annotated

from ci_history.cli import options
from ci_history.cli.console import STDERR, complain, showing_log
from ci_history.cli.output import output_to
from ci_history.clock import Clock
from ci_history.render.formats import RowsFormat


def limits(
    repo: options.ReposHereFirst = None,
    org: options.Orgs = None,
    since: options.Since = None,
    until: options.Until = None,
    workflow: options.Workflow = None,
    branch: options.Branch = None,
    event: options.Event = None,
    output_format: Annotated[RowsFormat, options.FORMAT] = RowsFormat.TABLE,
    output: options.Output = None,
    no_graphql: options.NoGraphQL = False,
    verbose: options.Verbose = False,
    db: options.Db = None,
    api_url: options.ApiUrl = None,
) -> None:
    """Show how long each job takes, and what its time limit should be."""
    from ci_history.app.limits import build_limits
    from ci_history.app.shared.default_repo import default_repo_first
    from ci_history.cli import filters
    from ci_history.render.limits import limits_notices, write_limits
    from ci_history.render.words.notices import as_text

    settings = options.parse_settings(db, api_url, no_graphql=no_graphql)
    scope = filters.parse_scope(settings, repo, since, until, workflow, branch, event, org)
    with output_to(output, settings) as out, showing_log(verbose):
        built = build_limits(settings, default_repo_first(settings, scope), Clock(), STDERR)
        if output_format in (RowsFormat.CSV, RowsFormat.JSON):  # Rows have no place for what is missing.
            for notice in limits_notices(built):
                complain(as_text(notice))
        write_limits(built, output_format, out)
