"""The parts of an outline, which the terminal, Markdown and the page share. Escaping is each writer's job."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Line:
    text: str
    tone: Literal["plain", "headline", "heading", "title", "item", "notice", "quiet"] = "plain"
    indent: int = 0
    url: str | None = None
    command: str | None = None  # It is never wrapped. The page and Slack leave it out, as their readers cannot run it.


@dataclass(frozen=True)
class Code:
    text: str
    language: Literal["yaml", "diff"] = "yaml"
    indent: int = 0


@dataclass(frozen=True, slots=True)
class Cell:
    text: str = ""
    note: str = ""
    url: str | None = None  # One that starts with # leads to a part of the page, and other formats pass it over.
    swatch: str | None = None  # The page draws this colour beside it.
    is_part: bool = False  # Its row divides up the one above.


BLANK = Cell()


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[list[Cell]]
    numeric: Sequence[int] = ()  # These columns are aligned right.

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, Cell]], words: Iterable[str] = ()) -> "Table":
        """Leaves out a column that no row fills. All are numeric but the first, and those that `words` names."""
        named = dict.fromkeys(column for row in rows for column in row)
        columns = [column for column in named if any(row.get(column, BLANK).text for row in rows)]
        numeric = [number for number, column in enumerate(columns) if number and column not in words]
        return cls(columns, [[row.get(column, BLANK) for column in columns] for row in rows], numeric)


Block = Line | Code | Table
Outline = list[list[Block]]  # Each inner list is a section, and is set apart from the next.


def number_cell(number: int, url: str | None = None, note: str = "") -> Cell:
    """Gives a blank for zero, so that the eye goes to what happened."""
    return Cell(f"{number:,}", note, url) if number else BLANK
