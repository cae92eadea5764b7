"""Git clones for a command to run in."""

import shutil
import subprocess
from pathlib import Path

GIT = shutil.which("git")


def git(*arguments):
    return subprocess.run([GIT, *arguments], check=True, capture_output=True, text=True).stdout.strip()


def make_clone(**remotes):
    """Turns the current folder into a clone of these repositories."""
    git("init")
    for remote, name in remotes.items():
        git("remote", "add", remote, f"git@github.com:{name}.git")


def write(files):
    """None deletes a file."""
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).unlink() if text is None else Path(path).write_text(text, "utf-8", newline="")


def commit(files):
    """Gives the commit's hash."""
    write(files)
    git("add", "-A")
    git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Change")
    return git("rev-parse", "HEAD")
