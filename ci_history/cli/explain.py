import sys
from typing import Annotated

from typer import Argument, Option

from ci_history.app.references import RunRef
from ci_history.cli import names, options
from ci_history.cli.console import STDERR
from ci_history.cli.verbose import showing_log
from ci_history.clock import Clock
from ci_history.render.formats import ExplainFormat


def explain(
    run: Annotated[str, Argument(metavar="RUN", help="A run's or a job's URL, or a run's id.")],
    repo: Annotated[
        str | None, Option(metavar="OWNER/NAME", help="Where to look for an id that is not stored.")
    ] = None,
    output_format: Annotated[
        ExplainFormat, Option("--format", case_sensitive=False, help="How to write it.")
    ] = ExplainFormat.TABLE,
    no_graphql: options.NoGraphQL = False,
    verbose: options.Verbose = False,
    db: options.Db = None,
    api_url: options.ApiUrl = None,
) -> None:
    """Why one run stopped. It is fetched if need be."""
    from ci_history.app.explain import ExplainRequest, explain_run
    from ci_history.render.explanation import write_explanation

    settings = options.parse_settings(db, api_url, no_graphql=no_graphql)
    ref = names.parse_reference(run)
    assert isinstance(ref, RunRef)
    named_repo = None if repo is None else names.parse_repo(repo, any_host=settings.server_is_named)
    with showing_log(verbose):
        explanation = explain_run(settings, ExplainRequest(ref, run, named_repo), Clock(), STDERR)
    write_explanation(explanation, output_format, sys.stdout)
