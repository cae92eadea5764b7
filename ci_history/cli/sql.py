import sys
from typing import Annotated

from typer import Argument, Option

from ci_history.cli import options
from ci_history.render.formats import RowsFormat


def sql(
    query: Annotated[str, Argument(metavar="QUERY", help="One SELECT, or - to read it from standard input.")],
    output_format: Annotated[
        RowsFormat, Option("--format", case_sensitive=False, help="How to write the rows.")
    ] = RowsFormat.TABLE,
    db: options.Db = None,
) -> None:
    """Run read-only SQL on the views: attempt_outcomes, run_outcomes, job_outcomes and more."""
    from ci_history.app.sql import query_result
    from ci_history.render.rows import write_rows

    settings = options.parse_settings(db)
    text = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if query == "-" else query
    with query_result(settings, text) as result:
        write_rows(result.columns, result.rows, output_format, sys.stdout)
