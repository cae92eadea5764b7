"""Writes an outline as GitHub's Markdown, for an issue or a job summary."""

import re
from typing import TextIO
from urllib.parse import quote

from ci_history.render.blocks import HOW_TO_MUTE, Block, Card, Line, Outline, Source, Table
from ci_history.render.text import visible, visible_lines

# A stranger's text never starts a line, so # and - are harmless.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]")
# No backslash stops GitHub from linking @people, #issues, :emoji: and bare addresses; a word joiner does.
_AUTOLINK = re.compile(r"(?<=[@#])(?=\w)|(?<=:)(?=//|[a-z_]+:)|(?<=\bwww)(?=\.)|(?<=\bGH)(?=-\d)", re.IGNORECASE)
_TONES = {"plain": "{}", "headline": "**{}**", "heading": "### {}", "notice": "> {}", "quiet": "{}"}


def write_markdown(outline: Outline, out: TextIO) -> None:
    out.write("\n\n".join(_block(block) for section in outline for block in section) + "\n")


def escape(text: str) -> str:
    return _AUTOLINK.sub("&#8288;", _MARKUP.sub(r"\\\g<0>", visible(text).strip()))


def _block(block: Block) -> str:
    if isinstance(block, Table):
        return _table(block)
    if isinstance(block, Card):
        return _card(block)
    return _line(block)


def _line(line: Line) -> str:
    return _TONES[line.tone].format(escape(line.text))


def _link(text: str, url: str) -> str:
    return f"[{escape(text)}]({quote(url, safe=':/%#')})"


def _cell(text: str, is_link: bool) -> str:
    return f"<{quote(text, safe=':/%#')}>" if is_link and text else escape(text)


def _table(table: Table) -> str:
    rule = ["--:" if column in table.numeric else "---" for column in range(len(table.columns))]
    rows = [[_cell(cell, column in table.own_links) for column, cell in enumerate(row)] for row in table.rows]
    for row, plain, url in zip(rows, table.rows, table.urls or (), strict=False):
        row[0] = _link(plain[0], url)
    return "\n".join(f"| {' | '.join(row)} |" for row in (map(escape, table.columns), rule, *rows))


def _code(text: str, language: str = "yaml") -> str:
    """The fence is longer than any in the text, which may be a stranger's."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return "\n".join([f"{fence}{language}", *visible_lines(text), fence])


def _source(source: Source) -> str:
    link = _link(source.label, source.url)
    return f"{link} says:\n\n{_code(source.quote)}" if source.quote else f"See {link}"


def _card(card: Card) -> str:
    parts = [
        f"#### {card.number}. {escape(card.title)}",
        f"{escape(card.label)} · {_link('example', card.url)}",
    ]
    parts += map(escape, card.paragraphs[:-1])
    parts += [_source(card.source)] if card.source else []
    parts.append(escape(card.paragraphs[-1]))
    parts += [_code(card.yaml)] if card.yaml else []
    parts += [escape(card.caveat)] if card.caveat else []
    parts += [escape(HOW_TO_MUTE), _code(card.mute, "toml")] if card.mute else []
    return "\n\n".join(parts)
