"""Picks the writer of an outline."""

from typing import TextIO

from ci_history.render.writers.blocks import Outline
from ci_history.render.writers.markdown import write_markdown


def write_outline(outline: Outline, output_format: str, out: TextIO) -> None:
    if output_format == "markdown":
        write_markdown(outline, out)
    else:
        from ci_history.render.writers.terminal import write_terminal  # Loading rich takes a while.

        write_terminal(outline, out)
