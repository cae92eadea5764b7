"""The blocks of a Slack message. Its markup has no escape for * or _, so names go only in plain text."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from ci_history.render.writers.text import visible

Json = dict[str, Any]

# Slack refuses a whole message in which one text is longer than this.
_LONGEST_HEADER = 150
_LONGEST_TEXT = 3000
_LONGEST_LINE = 450  # One long name must not crowd out the lines after it.

# A word joiner keeps these from starting a mention, a link or an entity, wherever the text is passed on or pasted.
_MARKUP_START = re.compile(r"(?<=[<@])(?=\S)|(?<=&)(?=#?\w+;)|(?<=:)(?=//)|(?<=\bwww)(?=\.)", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def message(notification: str, title: str, blocks: Iterable[Json]) -> Json:
    """The notification is read as markup, so it may hold no names but those of repositories."""
    text = _inert(notification).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return {"text": text, "blocks": [{"type": "header", "text": _plain([title], _LONGEST_HEADER)}, *blocks]}


def section(*lines: str | None) -> list[Json]:
    """Gives no block for no lines, since Slack refuses an empty one."""
    said = [line for line in lines if line]
    return [{"type": "section", "text": _plain(said)}] if said else []


def small_print(text: str, links: Iterable[tuple[str, str | None]] = ()) -> Json:
    """Leaves out an address that is not a web page's, or that would have to be cut."""
    linked = [f"<{quote(url, safe=':/%#')}|{label}>" for label, url in links if url and re.match("https?://", url)]
    elements = [{"type": "mrkdwn", "text": link, "verbatim": True} for link in linked if len(link) <= _LONGEST_TEXT]
    return {"type": "context", "elements": [*elements, _plain([text])]}


def _plain(lines: Iterable[str], longest: int = _LONGEST_TEXT) -> Json:
    text = "\n".join(_clipped(_inert(line), _LONGEST_LINE) for line in lines)
    return {"type": "plain_text", "text": _clipped(text, longest), "emoji": False}


def _inert(text: str) -> str:
    return _MARKUP_START.sub(_WORD_JOINER, visible(text))


def _clipped(text: str, longest: int) -> str:
    """Counts in UTF-16, where an emoji is two, in case Slack does."""
    encoded = text.encode("utf-16-le")
    if len(encoded) <= 2 * longest:
        return text
    return encoded[: 2 * (longest - 1)].decode("utf-16-le", errors="ignore") + "…"
