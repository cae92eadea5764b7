"""The kinds of finding. Each is the name of a module under rules/."""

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
