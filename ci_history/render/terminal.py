"""Writes an outline for a terminal, or as plain text for a pipe."""

from typing import TextIO

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ci_history.render.blocks import Card, Line, Outline, Source, Table
from ci_history.render.text import visible, visible_lines

_STYLES = {"plain": "", "headline": "bold", "heading": "bold", "notice": "yellow", "quiet": "dim"}
_GAP = "  "
_NARROWEST_COLUMN = 14
_WIDEST_PROSE = 110


def write_terminal(outline: Outline, out: TextIO) -> None:
    # Only Text objects are printed, so rich never reads a name as markup or an emoji code.
    console = Console(file=out, highlight=False)
    for number, section in enumerate(outline):
        lines = [Text()] if number else []
        for block in section:
            if isinstance(block, Table):
                lines += _table(block, console)
            elif isinstance(block, Card):
                lines += _card(block, console)
            else:
                lines += _line(block, console)
        console.print(Text("\n").join(lines), soft_wrap=True)


def _line(line: Line, console: Console) -> list[Text]:
    margin = " " * line.indent
    prose, marker, command = line.text.partition("cihist sync ")  # A command is never wrapped, so it can be copied.
    lines = _wrapped(prose, _STYLES[line.tone], margin, console)
    if marker and len(lines) == 1 and cell_len(margin + line.text) <= console.width:
        lines[0].append(visible(f" {marker}{command}"), _STYLES[line.tone])
    elif marker:
        lines.append(Text(visible(f"{margin}  {marker}{command}"), _STYLES[line.tone]))
    return [*lines, Text(visible(margin + line.url), "dim")] if line.url else lines


def _card(card: Card, console: Console) -> list[Text]:
    margin = " " * 3
    title = _wrapped(card.title, "bold", margin, console)
    title[0] = Text(f"{card.number:<2} ", "bold") + title[0][len(margin) :]
    return [
        *title,
        *_wrapped(card.label, "dim", margin, console),
        *(line for paragraph in card.paragraphs[:-1] for line in _wrapped(paragraph, "", margin, console)),
        *(_source(card.source, margin) if card.source else ()),
        *_wrapped(card.paragraphs[-1], "", margin, console),
        *(Text(f"{margin}  {line}", "cyan") for line in (visible_lines(card.yaml) if card.yaml else ())),
        *(_wrapped(card.caveat, "", margin, console) if card.caveat else ()),
        Text(visible(margin + card.url), "dim"),
        *([Text(visible(margin + card.source.url), "dim")] if card.source else ()),
    ]


def _source(source: Source, margin: str) -> list[Text]:
    if source.quote is None:
        return [Text(visible(f"{margin}See {source.label}"))]
    quoted = (Text(f"{margin}  {line}", "dim") for line in visible_lines(source.quote))
    return [Text(visible(f"{margin}{source.label} says:")), *quoted]


def _wrapped(text: str, style: str, margin: str, console: Console) -> list[Text]:
    width = max(20, min(console.width, _WIDEST_PROSE) - len(margin))
    return [Text(margin + line.plain.rstrip(), style) for line in Text(visible(text)).wrap(console, width)]


def _table(table: Table, console: Console) -> list[Text]:
    """Figures are never cut or folded: the widest column of words gives way."""
    rows = [[visible(cell) for cell in row] for row in (table.columns, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    excess = sum(widths) + len(_GAP) * (len(widths) - 1) - console.width
    words = [number for number in range(len(widths)) if number not in table.numeric]
    if excess > 0 and words:
        widest = max(words, key=widths.__getitem__)
        if widths[widest] - excess >= _NARROWEST_COLUMN:
            widths[widest] -= excess

    def padded(text: str, column: int) -> str:
        padding = " " * (widths[column] - cell_len(text))
        return padding + text if column in table.numeric else text + padding

    lines = []
    for row in rows:
        cells = [_folded(cell, width, console) for cell, width in zip(row, widths, strict=True)]
        if len(cells[0]) > 1:  # A long label reads better whole, above its figures.
            lines += [Text(line) for line in _folded(row[0], console.width, console)]
            cells[0] = [""]
        for depth in range(max(map(len, cells))):
            parts = (padded(cell[depth] if depth < len(cell) else "", column) for column, cell in enumerate(cells))
            lines.append(Text(_GAP.join(parts).rstrip(), "bold" if row is rows[0] else ""))
    return lines


def _folded(cell: str, width: int, console: Console) -> list[str]:
    if cell_len(cell) <= width:
        return [cell]
    first, *rest = (line.plain.rstrip() for line in Text(cell).wrap(console, width - 1))
    return [first, *(f" {line}" for line in rest)]
