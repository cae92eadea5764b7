"""Guesses which stored name a mistyped one was meant to be."""

from collections.abc import Sequence
from difflib import get_close_matches

# People often type the first for the second, though the spellings are far apart.
_OFTEN_MEANT = {
    "master": "main",
    "main": "master",
    "pr": "pull_request",
    "prs": "pull_request",
    "cron": "schedule",
    "nightly": "schedule",
    "manual": "workflow_dispatch",
    "merge_queue": "merge_group",
}


def nearest(typed: str, names: Sequence[str]) -> str | None:
    """Of names that differ only in letter case, the earlier wins."""
    by_lower_case = {name.lower(): name for name in reversed(names)}
    parts = typed.lower().split("/")
    # Dropping the first parts turns origin/main into main.
    endings = ["/".join(parts[first:]) for first in range(len(parts))]
    guesses = [*endings, _OFTEN_MEANT.get(parts[-1], "")]
    guesses += [name for name in by_lower_case if name.endswith(f":{endings[0]}")]  # It is a fork's branch.
    guesses += get_close_matches(endings[0], by_lower_case, n=1)
    return next((by_lower_case[guess] for guess in guesses if guess in by_lower_case), None)
