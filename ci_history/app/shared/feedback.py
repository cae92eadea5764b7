"""How a use case speaks while it works. By default it is silent."""

import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

Say = Callable[[str], None]


def say_nothing(message: str) -> None:
    pass


def _no_progress() -> AbstractContextManager[Say]:
    return nullcontext(say_nothing)


@dataclass(frozen=True)
class Feedback:
    complain: Say = say_nothing  # Something is wrong, and even cron should hear of it.
    remark: Say = say_nothing  # This is routine, and is only for someone who is watching.
    progress: Callable[[], AbstractContextManager[Say]] = _no_progress  # Each message replaces the one before.


SILENT = Feedback()


def storage_problem(problem: sqlite3.Error | OSError) -> str:
    if isinstance(problem, OSError):
        return f"{problem.filename or 'cannot write'}: {problem.strerror or problem}"
    return f"the database cannot be used: {problem}. Check the disk's free space and the file's permissions"
