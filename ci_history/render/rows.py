"""Writes the result of a user's query."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import TextIO

from ci_history.errors import UsageError
from ci_history.render import data
from ci_history.render.blocks import Table
from ci_history.render.formats import RowsFormat
from ci_history.render.markdown import write_markdown
from ci_history.render.terminal import write_terminal

MOST_TABLE_ROWS = 20_000  # A table is measured before it is written, while CSV and JSON stream.


def write_rows(columns: list[str], rows: Iterable[Sequence[object]], output_format: RowsFormat, out: TextIO) -> None:
    if output_format is RowsFormat.CSV:
        return data.write_csv(columns, rows, out)
    if output_format is RowsFormat.JSON:
        return data.write_json_rows(columns, rows, out)
    held = list(islice(rows, MOST_TABLE_ROWS + 1))
    if len(held) > MOST_TABLE_ROWS:
        raise UsageError(f"over {MOST_TABLE_ROWS:,} rows is too many for a table; add a LIMIT, or --format csv")
    numeric = [column for column in range(len(columns)) if all(_is_numeric(row[column]) for row in held)]
    cells = [["" if value is None else str(data.plain(value)) for value in row] for row in held]
    write = write_markdown if output_format is RowsFormat.MARKDOWN else write_terminal
    return write([[Table(columns, cells, numeric)]], out)


def _is_numeric(value: object) -> bool:
    return isinstance(value, int | float | None)
