"""Where a command's data goes: stdout, or the file that --output names."""

import glob
import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TextIO

from ci_history.app.shared.atomic_write import replace_files
from ci_history.app.shared.settings import Settings
from ci_history.errors import CihistError, UsageError

_STDOUT_NAMES = ("-", "/dev/stdout")
_SECRET_FILE_VARIABLES = ("CIHIST_TOKEN_FILE", "CIHIST_APP_KEY_FILE")
_DATABASE_ENDINGS = ("", "-wal", "-shm", "-journal", ".lock")


@contextmanager
def output_to(typed: str | None, settings: Settings) -> Iterator[TextIO]:
    """Gives the stream to write to. A file is saved as UTF-8, and only if the block ends without an error.

    Enter it before the command's work, so that a bad path costs no requests.
    """
    file = parse_output(typed, settings)
    if file is None:
        yield sys.stdout
        return
    import tempfile

    # The data waits in a nameless file, so that a kill during a long fetch leaves nothing behind.
    with tempfile.TemporaryFile() as data:
        text = io.TextIOWrapper(data, encoding="utf-8", errors="backslashreplace", newline="\n")
        yield text
        text.flush()
        data.seek(0)
        save(file, data)


def parse_output(typed: str | None, settings: Settings, option: str = "--output") -> Path | None:
    """Gives None for stdout. Raises UsageError if the file could not be written, or must not be."""
    if typed is None or typed in _STDOUT_NAMES:
        return None
    try:
        file = Path(typed).expanduser()
    except RuntimeError:
        raise UsageError(f"{option} '{typed}' starts with a home folder that does not exist") from None
    if not typed.strip():
        raise UsageError(f"{option} '{typed}' is empty; name a file, or leave {option} out")
    if typed.endswith(("/", os.sep)) or file.is_dir():
        raise UsageError(f"{option} '{typed}' is a folder; name a file")
    if _is_stream(file):
        return file
    real = _real(file)
    if real.is_symlink():
        raise UsageError(f"{option} '{typed}' is a symbolic link that leads back to itself")
    if not real.parent.is_dir():
        raise UsageError(f"{option} '{typed}' is in a folder that does not exist; make {real.parent} first")
    for kept, what in _files_to_keep(settings).items():
        if real == _real(kept) or (real.exists() and kept.exists() and real.samefile(kept)):
            raise UsageError(f"{option} '{typed}' would replace {what}; name another file")
    for needed in (real.parent, real):
        if needed.exists() and not os.access(needed, os.W_OK):
            raise UsageError(f"{option} '{typed}' cannot be saved: you may not write to {needed}")
    return file


def save(file: Path, data: IO[bytes]) -> None:
    """A reader of the file sees all of the old content or all of the new. A symbolic link stays, and leads to it."""
    try:
        if _is_stream(file):
            with file.open("ab") as stream:
                shutil.copyfileobj(data, stream)
        else:
            replace_files({_real(file): data}, _real(file).parent)
    except BrokenPipeError:
        raise
    except OSError as problem:
        raise CihistError(f"{file} could not be saved: {problem.strerror}") from None


def _is_stream(file: Path) -> bool:
    """Whether it is a device, a pipe or a file that the shell has opened. Replacing one would cut its reader off."""
    if not file.exists():
        return False
    if not file.is_file():
        return True
    target = file.readlink() if file.is_symlink() else file
    return any(path.parent in (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd")) for path in (file, target))


def _files_to_keep(settings: Settings) -> dict[Path, str]:
    database = _real(settings.path)
    kept = {Path(f"{database}{ending}"): "the database" for ending in _DATABASE_ENDINGS}
    for path in (settings.path, database):
        kept |= dict.fromkeys(path.parent.glob(f"{glob.escape(path.name)}.*.bak"), "a backup of the database")
    for secret in filter(None, [settings.token_file, *map(os.environ.get, _SECRET_FILE_VARIABLES)]):
        with suppress(RuntimeError, OSError):  # People paste the token itself in place of its file.
            file = Path(secret.strip()).expanduser()
            kept |= {file: "the file that holds your token"} if file.exists() else {}
    return kept


def _real(file: Path) -> Path:
    """Unlike Path.resolve before Python 3.13, this does not raise for a loop of links."""
    return Path(os.path.realpath(file))
