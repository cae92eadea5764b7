"""The errors that reach a user, and the exit codes."""

from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    ERROR = 1
    USAGE = 2
    UNFINISHED = 3
    ALARM = 4


class CihistError(Exception):
    """The message says what went wrong and, where there is one, the remedy."""

    exit_code = Exit.ERROR


class UsageError(CihistError):
    exit_code = Exit.USAGE


class AlreadyReported(CihistError):
    """The work cannot go on, and the reason has already been given as a complaint."""

    def __init__(self, exit_code: Exit) -> None:
        super().__init__("nothing could be fetched")
        self.exit_code = exit_code


class Unfinished(CihistError):
    """A later sync goes on from here."""

    exit_code = Exit.UNFINISHED


class Paused(Unfinished):
    """A routine stop: the budget, the quota, or another sync at work. Cron is not told."""


class Busy(Paused):
    """Another sync holds the lock."""
