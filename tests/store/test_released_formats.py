import json
import shutil
from pathlib import Path

import pytest

from ci_history.store.database import known_revisions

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
