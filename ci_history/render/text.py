"""Strangers' text stays text."""

import re

from ci_history.render.workflow_log import without_commands

# This matches controls, line and paragraph separators, direction overrides and stray surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Gives one line, with whatever could act on a terminal or a workflow's runner spelt out as an escape."""
    return without_commands(_UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text))


def visible_lines(text: str) -> list[str]:
    return [visible(line) for line in text.split("\n")]
