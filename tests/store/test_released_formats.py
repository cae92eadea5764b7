import io
import json
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from ci_history.store.versions import known_revisions
from tests.builders import YESTERDAY, passed, run

FIRST_RELEASE = "dd74eee"
FIXTURES = sorted(Path(__file__).parent.parent.glob("fixtures/format-*.sqlite"))


def test_the_current_format_has_a_fixture():
    assert FIXTURES[-1].stem == f"format-{known_revisions()[-1]}"


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_a_released_database_opens_whole_and_syncs_on(site, fixture):
    shutil.copy(fixture, site.db)
    assert site.report()["timeouts"] == {"attempts": 1, "shown_as_cancelled": 1, "hidden_by_rerun": 1}
    for view, released in json.loads(fixture.with_suffix(".json").read_text()).items():
        rows = site.rows(f"SELECT {', '.join(released['columns'])} FROM {view}")
        assert [list(row) for row in sorted(rows, key=repr)] == released["rows"]
    assert (site.column("PRAGMA integrity_check"), site.rows("PRAGMA foreign_key_check")) == (["ok"], [])

    site.host().id = site.column("SELECT id FROM repositories")[0]
    site.run("sync")
    assert site.rows("SELECT unread_reason FROM attempt_outcomes WHERE cause = 'unread'") == [("gone",)]
    assert site.column("SELECT count(*) FROM run_outcomes") == [6]


def test_runs_of_the_first_format_gain_their_details_when_next_listed(site):
    shutil.copy(FIXTURES[0], site.db)
    [(repo_id, run_id)] = site.rows("SELECT repo_id, min(id) FROM runs")
    site.host(run(passed(YESTERDAY), id=run_id)).id = repo_id
    site.run("sync", "--depth", "runs")
    details = site.rows("SELECT id, workflow_path FROM runs WHERE check_suite_node_id NOT NULL")
    assert details == [(run_id, ".github/workflows/ci.yml")]
    assert site.column("SELECT private FROM repositories") == [0]


def test_failed_fetches_of_the_first_format_keep_their_count(site):
    shutil.copy(FIXTURES[0], site.db)
    items = ["run 5 attempt 2", "run 6", "job 7", "the runs up to 2026-01-02T03:04:05Z", "the newest runs"]
    with closing(sqlite3.connect(site.db)) as db, db:
        db.executemany("INSERT INTO setbacks SELECT id, ?, 4, 0, 'HTTP 500' FROM repositories", zip(items))
    status = site.run("status").out
    assert all(f"{item}: HTTP 500" in status for item in items)
    assert status.count("Failed 4 times") == len(items)


@pytest.fixture
def first_release(tmp_path):
    """Unpacks its source. This comes before `site`, which hides git."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=FIXTURES[0].parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip("needs the project's git history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path / "release", filter="data")
    return tmp_path / "release"


def test_the_first_release_refuses_a_migrated_file_untouched(first_release, site):
    shutil.copy(FIXTURES[0], site.db)
    site.run("status")
    migrated = site.db.read_bytes()
    command = [sys.executable, "-m", "ci_history", "report"]
    result = subprocess.run(command, cwd=first_release, capture_output=True, encoding="utf-8")
    assert (result.returncode, "newer cihist" in result.stderr) == (1, True)
    assert site.db.read_bytes() == migrated
