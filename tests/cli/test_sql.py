import io

import pytest

from tests.builders import YESTERDAY, run, timed_out


@pytest.fixture
def synced(site):
    site.host(run(timed_out(YESTERDAY)))
    site.sync()
    return site


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM runs",
        "DROP VIEW coverage",
        "CREATE TEMP TABLE t (x)",
        "PRAGMA user_version = 1",
        "ATTACH '{}' AS other",
        "VACUUM INTO '{}'",
        "SELECT 1; DELETE FROM runs",
        "SELEC 1",
        "SELECT '\udcff'",
        "",
    ],
)
def test_it_only_reads(synced, statement):
    other, before = synced.db.with_name("other.db"), synced.everything()
    synced.run("sql", statement.format(other), code=2)
    assert (synced.everything(), other.exists()) == (before, False)


def test_json_keeps_every_column_and_every_kind_of_value(synced):
    rows = synced.run("sql", "SELECT 1 AS a, x'ff' AS a, NULL AS n, 9e999 AS big", "--format", "json").json
    assert rows == [{"a": 1, "a_2": "ff", "n": None, "big": "inf"}]


def test_a_query_from_a_file_as_windows_saves_it(synced, monkeypatch):
    query = b"SELECT value, name FROM json_each('[7]'), pragma_table_info('coverage') LIMIT 1;"
    saved = b"\xef\xbb\xbf-- mine\r\n\r\n" + query + b"\r\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(saved)))
    assert synced.run("sql", "-", "--format", "csv").out == "value,name\n7,repo\n"


def test_an_endless_table_is_refused(synced):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    assert "add a LIMIT" in synced.run("sql", endless, code=2).err
