import errno
import os
import stat
import sys
from pathlib import Path

import pytest

from tests.builders import YESTERDAY, run, timed_out
from tests.site import REPO

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs links, modes and /dev")
STATUS = ("status", "--format", "json")


@pytest.fixture
def synced(site):
    site.host(run(timed_out(YESTERDAY, name="bygg – 试")))
    site.sync()
    return site


@pytest.fixture
def old(tmp_path):
    (tmp_path / "folder").mkdir()
    file = tmp_path / "folder" / "out.txt"
    file.write_text("old")
    return file


@pytest.mark.parametrize(
    "command",
    [
        "report --by job",
        "report --format html",
        "limits --format csv",
        "check --max-timeout-rate 1%",
        "check --max-timeout-rate 100%",
        "status --format json",
    ],
)
def test_the_file_gets_what_stdout_would_have(synced, old, command):
    printed = synced.run(*command.split(), code=None)
    saved = synced.run(*command.split(), "--output", old, code=printed.code)
    assert (saved.out, old.read_bytes()) == ("", printed.out.encode())
    assert list(old.parent.iterdir()) == [old]


def test_a_command_that_fails_leaves_the_file_alone(synced, old):
    synced.run("report", "--workflow", "none", "--output", old, code=2)
    assert old.read_text() == "old"


def test_a_full_disk_leaves_the_file_alone(synced, old, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    assert "out.txt could not be saved: No space left" in synced.run(*STATUS, "--output", old, code=1).err
    assert (old.read_text(), list(old.parent.iterdir())) == ("old", [old])


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("", "is empty"),
        (".", "is a folder"),
        ("new/", "is a folder"),
        ("new/out.txt", "folder that does not exist"),
        ("~nobody-at-all/out.txt", "home folder"),
        ("history.db", "would replace the database"),
        ("history.db-wal", "would replace the database"),
    ],
)
def test_a_bad_path_is_refused_before_anything_is_fetched(site, path, words):
    result = site.run("report", "--repo", REPO, "--output", path, code=2)
    assert (words in result.err, result.paths) == (True, [])


@posix_only
def test_a_link_stays_and_its_file_is_replaced_with_the_same_mode(synced, old):
    old.chmod(0o640)
    Path("link").symlink_to(old)
    with old.open() as reader:
        synced.run(*STATUS, "--output", "link")
        assert reader.read() == "old"
    assert (Path("link").is_symlink(), stat.S_IMODE(old.stat().st_mode)) == (True, 0o640)
    assert REPO in old.read_text()


@posix_only
def test_a_new_file_may_be_read_by_whoever_the_umask_allows(synced):
    Path("usual").touch()
    synced.run(*STATUS, "--output", "new")
    assert Path("new").stat().st_mode == Path("usual").stat().st_mode


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_stdout_can_be_named(synced, name):
    assert synced.run(*STATUS, "--output", name).out == synced.run(*STATUS).out


@posix_only
def test_a_file_that_the_shell_opened_is_added_to(synced, old):
    with old.open("a") as opened:
        synced.run(*STATUS, "--output", f"/dev/fd/{opened.fileno()}")
    assert old.read_text() == "old" + synced.run(*STATUS).out


def test_the_lock_of_the_database_is_not_replaced(synced):
    assert "would replace the database" in synced.run(*STATUS, "--output", f"{synced.db}.lock", code=2).err


def test_neither_the_token_nor_a_backup_is_replaced(synced, tmp_path, monkeypatch):
    token, backup = tmp_path / "token", tmp_path / "history.db.format-0002.bak"
    for file in (token, backup):
        file.write_text("kept")
    assert "your token" in synced.sync("--token-file", token, "--metrics", token, code=2).err
    assert "backup" in synced.run("report", "--output", backup, code=2).err
    monkeypatch.setenv("CIHIST_TOKEN_FILE", "~/token")
    assert "your token" in synced.run("report", "--output", token, code=2).err
    assert (token.read_text(), backup.read_text()) == ("kept", "kept")
