"""Git clones for a command to run in."""

import shutil
import subprocess

GIT = shutil.which("git")


def git(*arguments):
    subprocess.run([GIT, *arguments], check=True, capture_output=True)


def make_clone(**remotes):
    """Turns the current folder into a clone of these repositories."""
    git("init")
    for remote, name in remotes.items():
        git("remote", "add", remote, f"git@github.com:{name}.git")
