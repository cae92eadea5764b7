"""Progress and complaints, which go to stderr."""

import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ci_history.render.text import visible


def complain(message: str) -> None:
    print(f"cihist: {visible(message)}", file=sys.stderr)


def tell_a_terminal(message: str) -> None:
    """For what is routine: cron mails whatever is printed."""
    if sys.stderr.isatty():
        print(visible(message), file=sys.stderr)


def storage_problem(problem: sqlite3.Error | OSError) -> str:
    if isinstance(problem, OSError):
        return f"{problem.filename or 'cannot write'}: {problem.strerror or problem}"
    return f"the database cannot be used: {problem}. Check the disk's free space and the file's permissions"


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield lambda text: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Starting") as status:
        yield lambda text: status.update(Text(visible(text)))
