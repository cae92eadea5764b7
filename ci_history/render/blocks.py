"""The parts of an outline. All their text is plain: escaping is each writer's job."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

HOW_TO_MUTE = "To mute it, add this to .github/cihist.toml:"


@dataclass(frozen=True)
class Line:
    text: str
    tone: Literal["plain", "headline", "heading", "notice", "quiet"] = "plain"
    indent: int = 0
    url: str | None = None


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[list[str]]
    numeric: Sequence[int]  # These columns are aligned right.
    urls: list[str] | None = None  # Each row has one.
    own_links: Sequence[int] = ()  # These columns hold only links that cihist made, so they are safe to follow.


@dataclass(frozen=True)
class Source:
    """The line of a workflow file that a finding is about."""

    label: str
    url: str
    quote: str | None


@dataclass(frozen=True)
class Card:
    """A finding."""

    number: int
    title: str
    label: str
    paragraphs: list[str]
    yaml: str | None
    caveat: str | None
    url: str
    source: Source | None = None  # It is shown before the last paragraph, which is the fix.
    mute: str | None = None  # These lines of the settings file would leave it out.
    is_brief: bool = False  # A terminal then names the source's line, but neither quotes nor links it.


Block = Line | Table | Card
Outline = list[list[Block]]  # Each inner list is a section, and is set apart from the next.
