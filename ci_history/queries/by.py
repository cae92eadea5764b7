"""The ways in which a report can be broken down."""

from enum import StrEnum


class By(StrEnum):
    REPO = "repo"
    WORKFLOW = "workflow"
    JOB = "job"
    BRANCH = "branch"
    EVENT = "event"
    GROUP = "group"
    RUNNER = "runner"
    DAY = "day"
    WEEK = "week"

    @property
    def counts_jobs(self) -> bool:
        """An attempt has many jobs and runners, so these count jobs and the rest attempts."""
        return self in (By.JOB, By.RUNNER)
