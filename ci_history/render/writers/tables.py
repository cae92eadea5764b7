"""Draws a table for a terminal or a pipe. A figure or a link is never cut or folded."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ci_history.links import LINK
from ci_history.render.writers.blocks import Cell, Table
from ci_history.render.writers.text import visible
from ci_history.render.writers.wrapping import wrap

_GAP = "  "
_NARROWEST_COLUMN = 14


def draw_table(table: Table, console: Console) -> list[Text]:
    rows = [[visible(cell) for cell in row] for row in (table.columns, *_texts(table))]
    widths = {column: max(map(cell_len, cells)) for column, cells in enumerate(zip(*rows, strict=True))}
    links = [column for column in widths if _holds_only_links([row[column] for row in rows[1:]])]
    links_below: list[int] = []
    if not links:
        widths = _fitted(widths, table.numeric, console)
    elif console.is_terminal and _total(widths) > console.width and len(links) < len(widths):
        # A terminal would fold the long row inside its link. In a pipe, the row stays one line for grep.
        links_below = links
        others = {column: width for column, width in widths.items() if column not in links}
        widths = _fitted(others, table.numeric, console)

    lines = [Text(line, "bold") for line in _row(rows[0], widths, table.numeric, console.width)]
    for row in rows[1:]:
        lines += map(Text, _row(row, widths, table.numeric, console.width))
        for column in links_below:
            label = f"{rows[0][column]}: " if len(links_below) > 1 else ""
            lines += [Text(f"{_GAP}{label}{row[column]}", "dim")] if row[column] else []
    return lines


def _texts(table: Table) -> list[list[str]]:
    """The notes of a numeric column get one width, so that its figures stay in line."""
    widths = {column: max((len(row[column].note) for row in table.rows), default=0) for column in table.numeric}

    def text(column: int, cell: Cell) -> str:
        note = f" ({cell.note})" if cell.note else ""
        return ("  " if cell.is_part else "") + cell.text + note.rjust(widths[column] + 3 if widths.get(column) else 0)

    return [[text(column, cell) for column, cell in enumerate(row)] for row in table.rows]


def _holds_only_links(cells: list[str]) -> bool:
    return any(cells) and all(LINK.fullmatch(cell) for cell in cells if cell)


def _total(widths: dict[int, int]) -> int:
    return sum(widths.values()) + len(_GAP) * (len(widths) - 1)


def _fitted(widths: dict[int, int], numeric: Sequence[int], console: Console) -> dict[int, int]:
    """The widest columns of words give way. If that cannot make the table fit, it is left as it is."""
    fitted = dict(widths)
    words = sorted((column for column in widths if column not in numeric), key=widths.__getitem__, reverse=True)
    if not console.is_terminal:
        del words[1:]  # A pipe can carry a long line, so a table there folds one column at most.
    excess = _total(widths) - console.width
    if excess > sum(max(0, widths[column] - _NARROWEST_COLUMN) for column in words):
        return widths
    for _ in range(excess):
        fitted[max(words, key=fitted.__getitem__)] -= 1
    return fitted


def _row(row: list[str], widths: dict[int, int], numeric: Sequence[int], room: int) -> list[str]:
    """Draws the columns that have a width."""
    cells = {column: _folded(row[column], width) for column, width in widths.items()}
    lines = []
    first = min(cells)
    if len(cells[first]) > 1:  # A long label reads better whole, above its figures.
        lines += _folded(row[first], room)
        cells[first] = [""]
    for depth in range(max(map(len, cells.values()))):
        parts = []
        for column, cell in cells.items():
            text = cell[depth] if depth < len(cell) else ""
            padding = " " * (widths[column] - cell_len(text))
            parts.append(padding + text if column in numeric else text + padding)
        lines.append(_GAP.join(parts).rstrip())
    return lines


def _folded(cell: str, width: int) -> list[str]:
    if cell_len(cell) <= width:
        return [cell]
    first, *rest = wrap(cell, width - 1)
    return [first, *(f" {line}" for line in rest)]
