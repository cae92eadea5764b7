"""How a use case speaks while it works. By default it is silent."""

import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ci_history.sync.depth import Stage as Stage

if TYPE_CHECKING:
    from ci_history.github.budget import Limits
    from ci_history.sync.time_left import TimeLeft


class SyncProgress(NamedTuple):
    repo: str
    stage: Stage
    requests: int
    limits: "Limits"
    days: tuple[int, int] | None  # Every cause is known for so many days, of so many.
    time_left: "TimeLeft | None"


Say = Callable[[str], None]
ShowProgress = Callable[[SyncProgress], None]


def say_nothing(message: object) -> None:
    pass


@dataclass(frozen=True)
class Feedback:
    complain: Say = say_nothing  # Something is wrong, and even cron should hear of it.
    remark: Say = say_nothing  # This is routine, and is only for someone who is watching.
    progress: Callable[[], AbstractContextManager[ShowProgress]] = lambda: nullcontext(say_nothing)


SILENT = Feedback()


def storage_problem(problem: sqlite3.Error | OSError) -> str:
    if isinstance(problem, OSError):
        return f"{problem.filename or 'cannot write'}: {problem.strerror or problem}"
    return f"the database cannot be used: {problem}. Check the disk's free space and the file's permissions"
