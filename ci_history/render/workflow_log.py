"""Keeps strangers' text from becoming a command to the runner, which reads all that a workflow's step prints."""

import os
import re

# The runner obeys ##[ anywhere in a line, and :: at the start of one. Wrapping can bring any word to the start,
# and the middle of a long word too, so there the names of the commands are looked for.
_COMMAND_NAMES = r"(?:add|set|save|stop|remove|internal)-|(?:debug|notice|warning|error|group|endgroup|echo)\b"
_COMMAND_START = re.compile(rf"#(?=#\[)|(?<!\S):(?=:)|:(?=:(?:{_COMMAND_NAMES}))", re.IGNORECASE)


def in_workflow() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def without_commands(text: str) -> str:
    """In a workflow, spells a command's first character as an escape. JSON reads that as the same character."""
    if ("::" not in text and "##[" not in text) or not in_workflow():
        return text
    return _COMMAND_START.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
