"""Reads a database in a folder where SQLite cannot make the -wal and -shm files that it locks with."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ci_history.errors import Unfinished
from ci_history.store import connection

_LOGS = ("-wal", "-journal")


@contextmanager
def open_without_locks(path: Path) -> Iterator[sqlite3.Connection]:
    """Nothing keeps another user's sync from writing meanwhile, so the read fails if the file has changed."""
    real = path.resolve()
    with _unchanged([real]):
        logs = [log for suffix in _LOGS if (log := real.with_name(real.name + suffix)).exists()]
        if not logs:
            with closing(connection.connect(real, "ro", immutable=True)) as db:
                yield db
            return
        # The file is not whole without its log, which SQLite can apply only where it may write.
        with TemporaryDirectory() as folder:
            with _unchanged([real, *logs]):
                for file in (real, *logs):
                    shutil.copyfile(file, Path(folder, file.name))
            with closing(connection.connect(Path(folder, real.name), "rw")) as db:
                yield db


@contextmanager
def _unchanged(files: list[Path]) -> Iterator[None]:
    before = [_fingerprint(file) for file in files]
    try:
        yield
    finally:
        # This replaces any other error too, since a torn read looks like corruption.
        if [_fingerprint(file) for file in files] != before:
            raise Unfinished(
                f"{files[0]} changed while it was read from a read-only folder, so any result may be wrong;"
                " run the command again"
            )


def _fingerprint(file: Path) -> tuple[int, int, int] | None:
    try:
        status = file.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
