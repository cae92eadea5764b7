"""The git clone that a command is run in, and its workflow files."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ci_history.app.shared.references import is_github, repo_name, split_url
from ci_history.github.server import Server
from ci_history.workflows.files import ParsedFiles
from ci_history.workflows.model import FOLDER, MAX_BYTES, Unreadable

# In a fork, it is the upstream repository that runs the pull requests.
_REMOTE_RANKS = {"upstream": 0, "origin": 1}


class NoClone(Exception):
    """The message is a clause, such as "git is not on the PATH"."""


@dataclass(frozen=True)
class Clone:
    root: Path
    repos: tuple[str, ...]  # Each is a remote's OWNER/NAME, with the likeliest first.

    def paths(self) -> list[str]:
        found = (self.root / FOLDER).glob("*")
        return sorted(f"{FOLDER}/{file.name}" for file in found if file.suffix.lower() in (".yml", ".yaml"))

    def files(self) -> ParsedFiles:
        return ParsedFiles(dict.fromkeys(self.paths()), cache(self.read))

    def edited(self, stored: ParsedFiles) -> list[str]:
        """Names the stored files that it has with other content. Git may have changed the line ends."""
        edited = []
        for path in set(self.paths()).intersection(stored.changed_at):
            with suppress(Unreadable):
                edited += [path] if self.read(path).splitlines() != stored.read(path).splitlines() else []
        return sorted(edited)

    def read(self, path: str) -> bytes:
        """Raises Unreadable, with the reason. Of a file that is too large, it reads only enough to show that."""
        try:
            with self._file(path).open("rb") as stream:
                return stream.read(MAX_BYTES + 1)
        except OSError as problem:
            raise Unreadable(f"it cannot be read ({problem.strerror})") from None

    def write(self, contents: Mapping[str, bytes]) -> None:
        """Replaces no file until all are on the disk, so that a full disk or a kill leaves none half written."""
        staged: dict[Path, Path] = {}
        try:
            for path, content in contents.items():
                file = self._file(path)
                descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=".cihist-", suffix=".tmp")
                staged[file] = Path(name)
                with os.fdopen(descriptor, "wb") as stream:
                    stream.write(content)
                    stream.flush()
                    os.fsync(descriptor)
                shutil.copymode(file, name)
            for file, temporary in staged.items():
                temporary.replace(file)
        finally:
            for temporary in staged.values():
                temporary.unlink(missing_ok=True)

    def _file(self, path: str) -> Path:
        """The path came from the server, and the clone may be a stranger's, so neither is trusted."""
        file = self.root / path
        if file.parent != self.root / FOLDER or file.name == "..":
            raise Unreadable(f"it is not in {FOLDER}")
        if Path(os.path.realpath(file)) != file:
            raise Unreadable("it is a symbolic link, or lies behind one")
        if not file.is_file():
            raise Unreadable("this clone has no such file")
        return file


def find_clone(server: Server) -> Clone:
    """Works from any folder of the clone. Raises NoClone, with the reason."""
    root = Path(_git("rev-parse", "--show-toplevel").removesuffix("\n")).resolve()
    urls: dict[str, str] = {}
    for line in _git("remote", "-v").splitlines():
        remote, _, rest = line.partition("\t")
        urls.setdefault(remote, rest.partition(" ")[0])  # The URL for fetching comes first.
    ranked = sorted(urls, key=lambda remote: _REMOTE_RANKS.get(remote, len(_REMOTE_RANKS)))
    repos = tuple(name for remote in ranked if (name := _repo_at(urls[remote], server)))
    if not repos:
        raise NoClone(f"this clone has no remote on {server.web_host}")
    return Clone(root, repos)


def _repo_at(url: str, server: Server) -> str | None:
    host, parts = split_url(url)
    is_ours = host and (is_github(host) or host == server.web_host.partition(":")[0])
    return repo_name(parts) if is_ours else None


def _git(*arguments: str) -> str:
    git = shutil.which("git")
    if git is None:
        raise NoClone("git is not on the PATH")
    in_english = os.environ | {"LC_ALL": "C"}
    done = subprocess.run([git, *arguments], stdin=subprocess.DEVNULL, capture_output=True, env=in_english)
    if done.returncode == 0:
        return os.fsdecode(done.stdout)
    complaint = os.fsdecode(done.stderr).partition("\n")[0].removeprefix("fatal: ")
    raise NoClone("this folder is not in a clone" if "not a git repository" in complaint else f"git says: {complaint}")
