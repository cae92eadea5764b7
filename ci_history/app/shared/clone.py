"""The git clone that a command is run in, and its workflow files."""

import io
import os
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ci_history.app.shared.atomic_write import replace_files
from ci_history.app.shared.references import is_github, quotable, repo_name, split_url
from ci_history.errors import UsageError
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
        return sorted(f"{FOLDER}/{file.name}" for file in found if _is_yaml(file.name))

    def files(self) -> ParsedFiles:
        return ParsedFiles(dict.fromkeys(self.paths()), cache(self.read))

    def files_at(self, ref: str) -> ParsedFiles:
        """Git only lists and prints them, so no filter or hook of the clone is run."""
        listing = self._git("ls-tree", "-z", "--full-tree", self._commit(ref), f"{FOLDER}/")
        shas = {}
        for entry in filter(None, os.fsdecode(listing).split("\0")):
            about, _, path = entry.partition("\t")
            if about.startswith("100") and _is_yaml(path):  # Other modes are links and folders.
                shas[path] = about.split()[2]
        return ParsedFiles(dict.fromkeys(shas), cache(lambda path: self.blob(shas[path])))

    def blob(self, sha: str) -> bytes:
        """Raises Unreadable, with the reason."""
        try:
            if int(self._git("cat-file", "-s", "--end-of-options", sha)) > MAX_BYTES:
                raise Unreadable("it is too large")
            return self._git("cat-file", "blob", "--end-of-options", sha)
        except NoClone as reason:
            raise Unreadable(str(reason)) from None

    def is_behind(self, ref: str) -> bool:
        """Whether the ref has changed the workflow files since this clone's commit parted from it."""
        with suppress(NoClone):
            commits = self._git("rev-list", "-1", f"HEAD..{self._commit(ref)}", "--", FOLDER)
            return bool(commits) and not self._is_shallow()
        return False

    def _commit(self, ref: str) -> str:
        """The ref may be a stranger's text, so only the hash that it names goes on to other commands."""
        try:
            commit = self._git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").decode().strip()
        except NoClone:
            commit = ""
        if commit.isalnum():
            return commit
        remedy = "Check the name, or run `git fetch`"
        if self._is_shallow():
            remedy = "This clone is shallow: run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"
        raise UsageError(f"git knows no commit called '{quotable(ref)}'. {remedy}")

    def _is_shallow(self) -> bool:
        with suppress(NoClone):
            return self._git("rev-parse", "--is-shallow-repository").strip() == b"true"
        return False

    def _git(self, *arguments: str) -> bytes:
        return _git("-C", str(self.root), *arguments)

    def read(self, path: str) -> bytes:
        """Raises Unreadable, with the reason. Of a file that is too large, it reads only enough to show that."""
        try:
            with self._file(path).open("rb") as stream:
                return stream.read(MAX_BYTES + 1)
        except OSError as problem:
            raise Unreadable(f"it cannot be read ({problem.strerror})") from None

    def write(self, contents: Mapping[str, bytes]) -> None:
        """What a kill leaves behind is inside .git, where nobody commits it. A worktree's .git is only a file."""
        staging_folder = self.root / ".git" if (self.root / ".git").is_dir() else self.root
        replace_files({self._file(path): io.BytesIO(content) for path, content in contents.items()}, staging_folder)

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
    root = Path(os.fsdecode(_git("rev-parse", "--show-toplevel")).removesuffix("\n")).resolve()
    urls: dict[str, str] = {}
    for line in os.fsdecode(_git("remote", "-v")).splitlines():
        remote, _, rest = line.partition("\t")
        urls.setdefault(remote, rest.partition(" ")[0])  # The URL for fetching comes first.
    ranked = sorted(urls, key=lambda remote: _REMOTE_RANKS.get(remote, len(_REMOTE_RANKS)))
    repos = tuple(name for remote in ranked if (name := _repo_at(urls[remote], server)))
    if not repos:
        raise NoClone(f"this clone has no remote on {server.web_host}")
    return Clone(root, repos)


def demo_clone(database: Path) -> Clone:
    """The demo's repository has no clone, so a folder beside its database stands in for one."""
    return Clone(database.resolve().with_name(f"{database.name}-files"), ())


def _is_yaml(name: str) -> bool:
    return name.lower().endswith((".yml", ".yaml"))


def _repo_at(url: str, server: Server) -> str | None:
    host, parts = split_url(url)
    is_ours = host and (is_github(host) or host == server.web_host.partition(":")[0])
    return repo_name(parts) if is_ours else None


def _git(*arguments: str) -> bytes:
    git = shutil.which("git")
    if git is None:
        raise NoClone("git is not on the PATH")
    in_english = os.environ | {"LC_ALL": "C"}
    done = subprocess.run([git, *arguments], stdin=subprocess.DEVNULL, capture_output=True, env=in_english)
    if done.returncode == 0:
        return done.stdout
    complaint = os.fsdecode(done.stderr).partition("\n")[0].removeprefix("fatal: ")
    raise NoClone("this folder is not in a clone" if "not a git repository" in complaint else f"git says: {complaint}")
