"""Progress, complaints and the log, which go to stderr."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ci_history.app.shared.feedback import Feedback, ShowProgress, say_nothing
from ci_history.render.writers.text import in_workflow, visible


def complain(message: str) -> None:
    print(f"cihist: {visible(message)}", file=sys.stderr)


def tell_a_terminal(message: str) -> None:
    """Routine news is kept from cron, which mails whatever is printed. A workflow's log does get it."""
    if sys.stderr.isatty() or in_workflow():
        print(visible(message), file=sys.stderr)


@contextmanager
def progress_line() -> Iterator[ShowProgress]:
    if not sys.stderr.isatty():
        yield say_nothing
        return
    from rich.console import Console
    from rich.text import Text

    from ci_history.render.progress import progress_text

    with Console(stderr=True).status("Starting") as status:
        yield lambda progress: status.update(Text(visible(progress_text(progress))))


STDERR = Feedback(complain=complain, remark=tell_a_terminal, progress=progress_line)


@contextmanager
def showing_log(verbose: bool) -> Iterator[None]:
    """Shows the log of requests and retries, for `--verbose`."""
    if not verbose:
        yield
        return
    import logging

    class StderrHandler(logging.Handler):
        """Looks stderr up for each record, since the progress line replaces it while it is shown."""

        def emit(self, record: logging.LogRecord) -> None:
            complain(record.getMessage())

    logger, handler = logging.getLogger("ci_history"), StderrHandler()
    previous_level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(previous_level)
