"""Writes the result of a user's query, and the views that it can read."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from typing import TextIO

from ci_history.errors import UsageError
from ci_history.render.formats import RowsFormat
from ci_history.render.writers import data
from ci_history.render.writers.blocks import Cell, Line, Outline, Table
from ci_history.render.writers.outlines import write_outline

MOST_TABLE_ROWS = 20_000  # A table is measured before it is written, while CSV and JSON stream.
_RUN_PAGE = re.compile(r"(.+)/actions/runs/\d+(?:/(?:attempts|job)/\d+)?", re.ASCII)


def write_rows(
    columns: list[str],
    rows: Iterable[Sequence[object]],
    output_format: RowsFormat,
    out: TextIO,
    repo_urls: Collection[str] = (),
) -> None:
    if output_format is RowsFormat.CSV:
        return data.write_csv(columns, rows, out)
    if output_format is RowsFormat.JSON:
        return data.write_json_rows(columns, rows, out)
    held = list(islice(rows, MOST_TABLE_ROWS + 1))
    if len(held) > MOST_TABLE_ROWS:
        raise UsageError(f"over {MOST_TABLE_ROWS:,} rows is too many for a table; add a LIMIT, or --format csv")
    numeric = [column for column in range(len(columns)) if all(_is_numeric(row[column]) for row in held)]
    cells = [[_cell(value, repo_urls) for value in row] for row in held]
    return write_outline([[Table(columns, cells, numeric)]], output_format, out)


def write_views(views: Mapping[str, list[str]], output_format: RowsFormat, out: TextIO) -> None:
    if output_format in (RowsFormat.CSV, RowsFormat.JSON):
        rows = [(view, column) for view, columns in views.items() for column in columns]
        return write_rows(["view", "column"], rows, output_format, out)
    outline: Outline = [[Line(view, "heading"), Line(", ".join(columns), indent=2)] for view, columns in views.items()]
    outline.append([Line("Give a query on these, or - to read one from standard input.", "quiet")])
    return write_outline(outline, output_format, out)


def _is_numeric(value: object) -> bool:
    return isinstance(value, int | float | None)


def _cell(value: object, repo_urls: Collection[str]) -> Cell:
    """Only a link that cihist made is safe to follow."""
    text = "" if value is None else str(data.plain(value))
    page = _RUN_PAGE.fullmatch(text)
    return Cell(text, url=text if page and page[1] in repo_urls else None)
