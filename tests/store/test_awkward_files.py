"""Databases that are read-only, damaged, or far away."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing, contextmanager
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

import pytest

from ci_history.errors import Unfinished
from ci_history.store import connection
from ci_history.store.read_only import open_without_locks
from tests.builders import YESTERDAY, run, timed_out

NOBODY = 65534
READERS = [("report",), ("check", "--max-timeout-rate", "1%"), ("status",), ("sql", "SELECT cause FROM job_outcomes")]


@pytest.fixture
def synced(site):
    site.host(run(timed_out(YESTERDAY)))
    site.sync()
    return site


@pytest.fixture
def shelf(synced, monkeypatch):
    """Holds a copy of the database. Unlike tmp_path, it is a folder that other users can reach."""
    if sys.platform == "win32":
        pytest.skip("it needs POSIX permissions")
    with TemporaryDirectory() as folder:
        monkeypatch.setenv("CIHIST_DB", shutil.copy(synced.db, folder))
        yield Path(folder)


@contextmanager
def read_only(folder):
    for file in folder.iterdir():
        file.chmod(0o444)
    folder.chmod(0o555)
    user = os.geteuid()
    os.seteuid(user or NOBODY)  # Permissions do not stop root.
    try:
        with pytest.raises(PermissionError):
            (folder / "new").touch()
        yield
    finally:
        os.seteuid(user)
        folder.chmod(0o755)


@pytest.mark.parametrize("command", READERS)
def test_a_read_only_folder_gives_the_same_answer(synced, shelf, command):
    expected = synced.run(*command, code=None)
    assert [file.name for file in shelf.iterdir()] == ["history.db"]
    with read_only(shelf):
        assert synced.run(*command, code=expected.code) == expected


@pytest.mark.parametrize("suffixes", [["-wal"], ["-wal", "-shm"]])
def test_commits_that_are_only_in_the_log_are_read(synced, shelf, suffixes):
    with closing(sqlite3.connect(synced.db)) as writer:
        writer.executescript("UPDATE jobs SET name = 'only in the log'")
        for suffix in suffixes:
            shutil.copy(f"{synced.db}{suffix}", shelf)
    with read_only(shelf):
        assert "only in the log" in synced.run("sql", "SELECT job FROM job_outcomes").out


def test_a_read_without_locks_fails_if_the_file_changes_meanwhile(synced):
    os.utime(synced.db, (0, 0))
    with (
        pytest.raises(Unfinished, match="changed while it was read"),
        open_without_locks(synced.db),
        closing(sqlite3.connect(synced.db)) as writer,
    ):
        writer.executescript("UPDATE jobs SET name = 'other'")


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_an_older_database_in_a_read_only_folder_says_how_to_upgrade_it(synced, shelf, journal):
    with closing(sqlite3.connect(shelf / "history.db")) as db:
        db.executescript(f"PRAGMA user_version = 0; PRAGMA journal_mode = {journal}")
    with read_only(shelf):
        assert "has to be upgraded" in synced.run("status", code=1).err


@pytest.mark.parametrize("command", [*READERS, ("sync",)])
@pytest.mark.parametrize("damage", ["header", "cut short", "rows"])
def test_a_damaged_file_is_called_corrupt(synced, command, damage):
    content = bytearray(synced.db.read_bytes())
    [size] = synced.column("PRAGMA page_size")
    if damage == "header":
        content[:100] = bytes(100)
    elif damage == "cut short":
        del content[len(content) // 2 :]
    else:
        for page in synced.column("SELECT rootpage FROM sqlite_master WHERE tbl_name = 'repositories'"):
            content[(page - 1) * size : page * size] = bytes(size)
    synced.db.write_bytes(content)
    complaint = synced.run(*command, code=1).err
    assert f"{synced.db} is corrupt" in complaint
    assert "backup" in complaint


def test_an_old_sqlite_is_refused_with_the_version_that_the_readme_gives(site, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    needs = "needs SQLite {}.{} or later".format(*connection.OLDEST_SQLITE)
    assert needs in site.sync(code=1).err
    assert needs in (Path(__file__).parents[2] / "README.md").read_text("utf-8")
    assert not site.db.exists()


@pytest.mark.parametrize(
    ("path", "uri"), [(r"\\nas\ci\a b.db", "file:////nas/ci/a%20b.db"), (r"C:\ci\a.db", "file:///C:/ci/a.db")]
)
def test_a_windows_path_becomes_a_uri_with_no_host(path, uri):
    assert connection.file_uri(PureWindowsPath(path)) == uri
