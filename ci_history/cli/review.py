import sys
from typing import Annotated

import typer

from ci_history.cli import options
from ci_history.cli.console import STDERR, complain, showing_log
from ci_history.cli.output import output_to
from ci_history.clock import Clock
from ci_history.errors import Exit
from ci_history.render.formats import DocumentFormat
from ci_history.render.writers.text import in_workflow

Base = Annotated[
    str | None,
    typer.Argument(
        metavar="[BASE]",
        help="The git ref to compare with, such as origin/main. By default, the default branch as last synced.",
    ),
]


def review(
    base: Base = None,
    repo: options.OneRepo = None,
    since: options.Since = None,
    until: options.Until = None,
    workflow: options.Workflow = None,
    branch: options.Branch = None,
    event: options.Event = None,
    output_format: Annotated[DocumentFormat, options.FORMAT] = DocumentFormat.TABLE,
    output: options.Output = None,
    no_graphql: options.NoGraphQL = False,
    verbose: options.Verbose = False,
    db: options.Db = None,
    api_url: options.ApiUrl = None,
) -> int:
    """Try your edit of the workflow files on the stored runs, before it merges."""
    from ci_history.analysis.review.change import ReviewVerdict
    from ci_history.app.review import run_review
    from ci_history.cli import filters
    from ci_history.render.review import annotation, review_notices, write_review
    from ci_history.render.words.notices import as_text

    settings = options.parse_settings(db, api_url, no_graphql=no_graphql)
    scope = filters.parse_scope(settings, repo, since, until, workflow, branch, event)
    with output_to(output, settings) as out, showing_log(verbose):
        result = run_review(settings, scope, base and base.strip(), Clock(), STDERR)
        for notice in review_notices(result) if output_format is DocumentFormat.JSON else ():
            complain(as_text(notice))
        write_review(result, output_format, out)
    for change in result.changes:
        if change.verdict is ReviewVerdict.HARM and in_workflow():
            print(annotation(change), file=sys.stderr)  # The runner reads this too, and stdout stays data.
    return Exit.ALARM if result.does_harm else Exit.DONE
