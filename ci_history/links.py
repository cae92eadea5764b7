"""Links in text. One that is cut can be neither clicked nor copied."""

import re

LINK = re.compile(r"https?://\S+", re.IGNORECASE)
_LONGEST_LINK = 2_000  # Text that only begins like a link must not escape the limit.


def shortened(text: str, most: int) -> str:
    """Keeps the first `most` characters, and the rest of a link that begins among them."""
    link_ends = [link.end() for link in LINK.finditer(text, endpos=most + _LONGEST_LINK) if link.start() < most]
    return text[: max([most, *link_ends])]


def run_url(repo_url: str, run_id: int, *, attempt: int | None = None, job_id: int | None = None) -> str:
    page = f"/job/{job_id}" if job_id else f"/attempts/{attempt}" if attempt else ""
    return f"{repo_url}/actions/runs/{run_id}{page}"


def compare_url(repo_url: str, first_sha: str, last_sha: str) -> str:
    return f"{repo_url}/compare/{first_sha}...{last_sha}"
