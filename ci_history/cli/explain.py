from typing import Annotated

from typer import Argument, Option

from ci_history.cli import options
from ci_history.render.formats import ExplainFormat


def explain(
    run: Annotated[str, Argument(metavar="RUN", help="A run's or a job's URL, or a run's id.")],
    repo: Annotated[
        str | None, Option(metavar="OWNER/NAME", help="Where to look for an id that is not stored.")
    ] = None,
    output_format: Annotated[
        ExplainFormat, Option("--format", case_sensitive=False, help="How to write it.")
    ] = ExplainFormat.TABLE,
    db: options.Db = None,
    api_url: options.ApiUrl = None,
) -> None:
    """Why one run stopped. It is fetched if need be."""
    from ci_history.cli.explaining import print_explanation

    print_explanation(options.Settings.of(db, api_url), run, repo, output_format)
