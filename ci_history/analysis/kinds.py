"""The kinds of finding. They are apart from registry.py so that `--help` can list them without loading a rule."""

import re
from enum import StrEnum

ID_DIGITS = 6  # A finding's id is its kind, a hyphen and so many hexadecimal digits.


class Kind(StrEnum):
    TIGHT_LIMIT = "tight_limit"
    HANG = "hang"
    STARVED_BRANCH = "starved_branch"
    LOST_RUN = "lost_run"
    STUCK_GROUP = "stuck_group"
    SHARED_GROUP = "shared_group"
    SAME_COMMIT = "same_commit"
    NO_CANCEL = "no_cancel"
    RUNNER_TROUBLE = "runner_trouble"
    ALWAYS_TIMES_OUT = "always_times_out"
    BLOCKED = "blocked"
    NEAR_LIMIT = "near_limit"
    DROPPED_WAITERS = "dropped_waiters"

    @classmethod
    def from_typed(cls, typed: str) -> "Kind | None":
        """Takes any letter case, and hyphens for underscores."""
        name = typed.strip().lower().replace("-", "_")
        return next((kind for kind in cls if kind == name), None)


def parse_id(typed: str) -> tuple[Kind, str] | None:
    """Gives the kind of a finding's id, and the id as reports print it."""
    parts = re.fullmatch(rf"(.+)[-_]([0-9a-f]{{{ID_DIGITS}}})", typed.strip().lower())
    kind = Kind.from_typed(parts[1]) if parts else None
    return (kind, f"{kind}-{parts[2]}") if parts and kind else None
