"""Links in text. One that is cut can be neither clicked nor copied."""

import re

LINK = re.compile(r"https?://\S+", re.IGNORECASE)
_LONGEST_LINK = 2_000  # Text that only begins like a link must not escape the limit.


def shortened(text: str, most: int) -> str:
    """Keeps the first `most` characters, and the rest of a link that begins among them."""
    link_ends = [link.end() for link in LINK.finditer(text, endpos=most + _LONGEST_LINK) if link.start() < most]
    return text[: max([most, *link_ends])]
