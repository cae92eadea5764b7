"""Writes an outline for a terminal, or as plain text for a pipe."""

from typing import TextIO

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ci_history.render.blocks import HOW_TO_MUTE, Card, Line, Outline, Source, Table
from ci_history.render.tables import draw_table
from ci_history.render.text import visible, visible_lines
from ci_history.render.wrapping import wrap

_STYLES = {"plain": "", "headline": "bold", "heading": "bold", "notice": "yellow", "quiet": "dim"}
_WIDEST_PROSE = 110


def write_terminal(outline: Outline, out: TextIO) -> None:
    # Only Text objects are printed, so rich never reads a name as markup or an emoji code.
    console = Console(file=out, highlight=False)
    for number, section in enumerate(outline):
        lines = [Text()] if number else []
        for block in section:
            if isinstance(block, Table):
                lines += draw_table(block, console)
            elif isinstance(block, Card):
                lines += _card(block, console)
            else:
                lines += _line(block, console)
        console.print(Text("\n").join(lines), soft_wrap=True)


def _line(line: Line, console: Console) -> list[Text]:
    margin = " " * line.indent
    start = next((one for one in ("cihist explain ", "cihist report ") if f": {one}" in line.text), "cihist sync ")
    prose, marker, command = line.text.partition(start)  # A command is never wrapped, so it can be copied.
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
    fix, source = card.paragraphs[-1], card.source
    if source and card.is_brief:
        fix, source = f"{fix} See {source.label}", None
    return [
        *title,
        *_wrapped(card.label, "dim", margin, console),
        *(line for paragraph in card.paragraphs[:-1] for line in _wrapped(paragraph, "", margin, console)),
        *(_source(source, margin) if source else ()),
        *_wrapped(fix, "", margin, console),
        *(Text(f"{margin}  {line}", "cyan") for line in (visible_lines(card.yaml) if card.yaml else ())),
        *(_wrapped(card.caveat, "", margin, console) if card.caveat else ()),
        Text(visible(margin + card.url), "dim"),
        *([Text(visible(margin + source.url), "dim")] if source else ()),
        *(_wrapped(HOW_TO_MUTE, "dim", margin, console) if card.mute else ()),
        *(Text(f"{margin}  {line}", "dim") for line in (visible_lines(card.mute) if card.mute else ())),
    ]


def _source(source: Source, margin: str) -> list[Text]:
    if source.quote is None:
        return [Text(visible(f"{margin}See {source.label}"))]
    quoted = (Text(f"{margin}  {line}", "dim") for line in visible_lines(source.quote))
    return [Text(visible(f"{margin}{source.label} says:")), *quoted]


def _wrapped(text: str, style: str, margin: str, console: Console) -> list[Text]:
    width = max(20, min(console.width, _WIDEST_PROSE) - len(margin))
    return [Text(margin + line, style) for line in wrap(visible(text), width)]
