"""Breaks text into lines. rich would cut a link that is wider than the line."""

import re
from collections.abc import Iterator

from rich.cells import cell_len, chop_cells

from ci_history.links import LINK

_WORD = re.compile(r" *[^ ]+")


def wrap(text: str, width: int) -> list[str]:
    """Gives at least one line. Only a line that holds a link can be wider than `width`."""
    lines = [""]
    for word in _words(text, width):
        if lines[-1] and cell_len(lines[-1] + word) > width:
            lines.append(word.lstrip(" "))
        else:
            lines[-1] += word
    return lines


def _words(text: str, width: int) -> Iterator[str]:
    """Each comes with the spaces before it. One that is too wide comes in pieces, unless it holds a link."""
    for word in _WORD.findall(text.rstrip(" ")):
        letters = word.lstrip(" ")
        if cell_len(letters) <= width or LINK.search(letters):
            yield word
        else:
            first, *rest = chop_cells(letters, width)
            yield word.removesuffix(letters) + first
            yield from rest
