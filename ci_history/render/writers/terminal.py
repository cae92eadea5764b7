"""Writes an outline for a terminal, or as plain text for a pipe."""

from typing import TextIO

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ci_history.render.writers.blocks import Code, Line, Outline, Table
from ci_history.render.writers.tables import draw_table
from ci_history.render.writers.text import visible, visible_lines
from ci_history.render.writers.wrapping import wrap

_STYLES = {"headline": "bold", "heading": "bold", "title": "bold", "notice": "yellow", "quiet": "dim"}
_WIDEST_PROSE = 110


def write_terminal(outline: Outline, out: TextIO) -> None:
    # Only Text objects are printed, so rich never reads a name as markup or an emoji code.
    console = Console(file=out, highlight=False)
    for number, section in enumerate(filter(None, outline)):
        lines = [Text()] if number else []
        for block in section:
            if isinstance(block, Table):
                lines += draw_table(block, console)
            elif isinstance(block, Code):
                lines += [Text(" " * block.indent + line, "cyan") for line in visible_lines(block.text)]
            else:
                lines += _line(block, console.width)
        console.print(Text("\n").join(lines), soft_wrap=True)


def _line(line: Line, width: int) -> list[Text]:
    margin = " " * line.indent
    text = f"{line.text} Run:" if line.command else line.text
    first, *rest = wrap(visible(text), max(20, min(width, _WIDEST_PROSE) - len(margin)))
    # A title's number stands in the margin.
    lines = [first if line.tone == "title" else margin + first, *(margin + more for more in rest)]
    if line.command and cell_len(f"{lines[-1]} {line.command}") <= width:
        lines[-1] += f" {visible(line.command)}"
    elif line.command:
        lines.append(f"{margin}  {visible(line.command)}")
    styled = [Text(each, _STYLES.get(line.tone, "")) for each in lines]
    return [*styled, Text(visible(margin + line.url), "dim")] if line.url else styled
