import io

import pytest

from tests.builders import YESTERDAY, passed, replaced, run, timed_out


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


def test_with_no_query_it_lists_the_views(synced):
    assert "coverage\n  repo, followed, listed_from" in synced.run("sql").out
    rows = synced.run("sql", "--format", "json").json
    assert {row["view"] for row in rows} == set(synced.column("SELECT name FROM sqlite_master WHERE type = 'view'"))
    assert {"view": "job_outcomes", "column": "runner"} in rows


@pytest.mark.parametrize(
    ("query", "advice"),
    [
        ("SELECT a.Brnach FROM attempt_outcomes AS a", "Did you mean branch?"),
        ("SELECT sha FROM run_outcomes", "Did you mean head_sha?"),
        ("SELECT duration FROM job_outcomes", "Did you mean run_seconds?"),
        (
            "SELECT cause FROM run_outcomes",
            "Did you mean final_cause? It is a column of attempt_outcomes, job_outcomes.",
        ),
        ("SELECT * FROM attempt_outcome", "Did you mean attempt_outcomes"),
        ("SELECT * FROM main.workflow_runs", "Did you mean run_outcomes?"),
        ("SELECT zzz FROM coverage", "no such column: zzz. `cihist sql` with no query lists"),
    ],
)
def test_an_unknown_name_leads_to_the_near_ones(synced, query, advice):
    assert advice in synced.run("sql", query, code=2).err


def test_a_failed_query_leaves_the_saved_file_as_it_was(synced, tmp_path):
    file = tmp_path / "rows.csv"
    assert synced.run("sql", "SELECT 'é' AS a", "--format", "csv", "--output", file).out == ""
    synced.run("sql", "SELECT nothing_like_it", "--output", file, code=2)
    assert file.read_text("utf-8") == "a\né\n"


def test_markdown_links_a_stored_run_and_no_other_address(synced):
    [url] = synced.column("SELECT url FROM job_outcomes")
    query = "SELECT url, 'https://elsewhere.example/a/b/actions/runs/1' FROM job_outcomes"
    row = synced.run("sql", query, "--format", "markdown").out.splitlines()[2]
    assert row == f"| <{url}> | https:&#8288;//elsewhere.example/a/b/actions/runs/1 |"


def test_median_and_percentile_skip_nulls(synced):
    query = "SELECT median(column1) AS a, percentile(column1, 0) AS b, percentile(column1, 100) AS c FROM"
    rows = synced.run("sql", f"{query} (VALUES (1), (NULL), (2), (4), (9))", "--format", "json").json
    assert rows == [{"a": 3, "b": 1, "c": 9}]


def test_the_views_split_cancels_by_pull_request_and_give_queue_times(site):
    victim = run(replaced(YESTERDAY, 200, group="ci-refs/pull/12/merge", queued_at=YESTERDAY - 40))
    site.host(victim, run(passed(YESTERDAY + 195)))
    site.sync()
    assert site.rows("SELECT pull_request, replacement FROM attempt_outcomes WHERE cause NOT NULL") == [(12, "routine")]
    assert site.rows("SELECT queue_seconds, head_sha FROM job_outcomes WHERE cause NOT NULL") == [(40, victim.sha)]
