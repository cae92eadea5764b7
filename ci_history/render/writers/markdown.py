"""Writes an outline as GitHub's Markdown, for an issue, a pull request or a job summary."""

import re
from typing import TextIO
from urllib.parse import quote

from ci_history.render.writers.blocks import Block, Cell, Code, Line, Outline, Table
from ci_history.render.writers.text import visible, visible_lines

# The last two parts would begin a heading or a list.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]|^[#+=-](?=[\s#=-]|$)|(?<=\d)[.)](?= )")
# No backslash stops GitHub from linking @people, #issues, :emoji: and bare addresses; a word joiner does.
_AUTOLINK = re.compile(r"(?<=[@#])(?=\w)|(?<=:)(?=//|[a-z_]+:)|(?<=\bwww)(?=\.)|(?<=\bGH)(?=-\d)", re.IGNORECASE)
_TONES = {"headline": "**{}**", "heading": "### {}", "title": "#### {}", "item": "- {}", "notice": "> {}"}


def write_markdown(outline: Outline, out: TextIO) -> None:
    out.write("\n\n".join(_block(block) for section in outline for block in section) + "\n")


def escape(text: str) -> str:
    return _AUTOLINK.sub("&#8288;", _MARKUP.sub(r"\\\g<0>", visible(text).strip()))


def _block(block: Block) -> str:
    if isinstance(block, Table):
        return _table(block)
    return _code(block) if isinstance(block, Code) else _line(block)


def _line(line: Line) -> str:
    text = _TONES.get(line.tone, "{}").format(escape(line.text))
    if line.command:
        ticks = _fence(line.command, 1)
        text += f" Run: {ticks} {visible(line.command)} {ticks}"
    return f"{text} ([link]({_address(line.url)}))" if line.url else text


def _table(table: Table) -> str:
    rule = ["--:" if column in table.numeric else "---" for column in range(len(table.columns))]
    rows = (map(_cell, row) for row in table.rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (map(escape, table.columns), rule, *rows))


def _cell(cell: Cell) -> str:
    text = escape(cell.text)
    if cell.url and not cell.url.startswith("#"):
        text = f"<{_address(cell.url)}>" if cell.url == cell.text else f"[{text}]({_address(cell.url)})"
    return ("&emsp;" if cell.is_part else "") + text + (f" ({escape(cell.note)})" if cell.note else "")


def _code(code: Code) -> str:
    """A diff keeps its tabs and line ends, or it would not apply."""
    fence = _fence(code.text, 3)
    lines = visible_lines(code.text.removesuffix("\n"), keep="\t\r" if code.language == "diff" else "")
    return "\n".join([f"{fence}{code.language}", *lines, fence])


def _fence(text: str, shortest: int) -> str:
    """Gives more backticks than the text has in a row, since it may be a stranger's."""
    return "`" * max([shortest, *(len(ticks) + 1 for ticks in re.findall("`+", text))])


def _address(url: str) -> str:
    return quote(url, safe=":/%#")
