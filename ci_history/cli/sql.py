import sys
from typing import Annotated

from typer import Argument, Option

from ci_history.cli import options
from ci_history.cli.output import output_to
from ci_history.render.formats import RowsFormat

Query = Annotated[
    str | None,
    Argument(
        metavar="[QUERY]",
        help="One SELECT, or - to read it from standard input. Leave it out to list the views and their columns.",
    ),
]
Format = Annotated[RowsFormat, Option("--format", case_sensitive=False, help="How to write the rows.")]


def sql(
    query: Query = None,
    output_format: Format = RowsFormat.TABLE,
    output: options.Output = None,
    db: options.Db = None,
) -> None:
    """Run your own read-only SQL on the history."""
    from ci_history.app.sql import list_views, query_result
    from ci_history.render.sql import write_rows, write_views

    settings = options.parse_settings(db)
    with output_to(output, settings) as out:
        if query is None:
            write_views(list_views(settings), output_format, out)
            return
        text = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if query == "-" else query
        with query_result(settings, text) as result:
            write_rows(result.columns, result.rows, output_format, out, result.repo_urls)
