"""Replaces files so that a reader, a full disk or a kill finds each one whole."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO


def replace_files(contents: Mapping[Path, IO[bytes]], staging_folder: Path) -> None:
    """Replaces no file until all are on the disk. The folder must be on the same disk as they are."""
    # Prometheus reads every *.prom in its folder, so an unfinished file has another ending.
    staged = {file: staging_folder / f".cihist-{os.urandom(6).hex()}.tmp" for file in contents}
    try:
        for file, unfinished in staged.items():
            with unfinished.open("xb") as stream:
                with suppress(FileNotFoundError):
                    shutil.copymode(file, unfinished)
                shutil.copyfileobj(contents[file], stream)
                stream.flush()
                os.fsync(stream.fileno())
        for file, unfinished in staged.items():
            unfinished.replace(file)
    finally:
        for unfinished in staged.values():
            unfinished.unlink(missing_ok=True)
