"""Shows the log of requests and retries on stderr, for `--verbose`."""

from collections.abc import Iterator
from contextlib import contextmanager

from ci_history.cli.console import complain


@contextmanager
def showing_log(verbose: bool) -> Iterator[None]:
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
