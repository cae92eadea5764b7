"""The kinds of finding. Each has a module of its name under rules/, and a line in registry.py."""

from enum import StrEnum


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

    @classmethod
    def from_typed(cls, typed: str) -> "Kind | None":
        """Takes any letter case, and hyphens for underscores."""
        name = typed.strip().lower().replace("-", "_")
        return next((kind for kind in cls if kind == name), None)
