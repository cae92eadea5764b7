"""Keeps strangers' text from acting on a terminal, or on the runner, which reads all that a workflow's step prints."""

import os
import re

# This matches controls, line and paragraph separators, direction overrides and stray surrogates.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# The runner obeys ##[ anywhere in a line, and :: at the start of one. Wrapping can bring any word to the start,
# and the middle of a long word too, so there the names of the commands are looked for.
_COMMAND_NAMES = r"(?:add|set|save|stop|remove|internal)-|(?:debug|notice|warning|error|group|endgroup|echo)\b"
_COMMAND_START = re.compile(rf"#(?=#\[)|(?<!\S):(?=:)|:(?=:(?:{_COMMAND_NAMES}))", re.IGNORECASE)


def visible(text: str, keep: str = "") -> str:
    """Gives one line, with whatever could act spelt out as an escape, apart from the characters to keep."""
    escaped = _UNSAFE.sub(
        lambda match: match[0] if match[0] in keep else match[0].encode("unicode_escape").decode(), text
    )
    return without_commands(escaped)


def visible_lines(text: str, keep: str = "") -> list[str]:
    """A carriage return is kept only at the end of a line, where it can overwrite nothing."""
    lines = []
    for line in text.split("\n"):
        ending = "\r" if "\r" in keep and line.endswith("\r") else ""
        lines.append(visible(line.removesuffix(ending), keep.replace("\r", "")) + ending)
    return lines


def in_workflow() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def without_commands(text: str) -> str:
    """In a workflow, spells a command's first character as an escape. JSON reads that as the same character."""
    if ("::" not in text and "##[" not in text) or not in_workflow():
        return text
    return _COMMAND_START.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
