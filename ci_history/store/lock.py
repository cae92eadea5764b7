"""One fetcher at a time, so that nothing is paid for twice. The system frees the lock if we are killed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ci_history.errors import Busy


@contextmanager
def fetch_lock(path: Path) -> Iterator[None]:
    real = path.resolve()
    real.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(real.with_name(f"{real.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise Busy(f"another sync is at work on {path}") from None
    try:
        yield
    finally:
        lock.release()
