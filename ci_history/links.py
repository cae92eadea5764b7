"""Links in text. One that is cut can be neither clicked nor copied."""

import re

LINK = re.compile(r"https?://\S+", re.IGNORECASE)


def shortened(text: str, most: int) -> str:
    """Keeps the first `most` characters, and the rest of a link that begins among them."""
    link_ends = [link.end() for link in LINK.finditer(text) if link.start() < most]
    return text[: max([most, *link_ends])]
