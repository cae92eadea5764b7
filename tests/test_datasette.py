"""The Datasette service's settings and saved queries. Plain SQLite runs them, so Datasette need not be installed."""

import re
import runpy
import shlex
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml

from ci_history.times import DAY, HOUR
from tests.builders import passed, replaced, rerun, run, timed_out
from tests.site import REPO, VIEWS

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "docker" / "datasette"
TABLES = yaml.safe_load((ROOT / "docker" / "datasette.yml").read_text("utf-8"))["databases"]["history"]["tables"]
PLUGIN = runpy.run_path(str(FOLDER / "plugin.py"))
QUERIES = PLUGIN["canned_queries"]()
OTHER = "acme/Web"


def stamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M:%S")


class History:
    """Two repositories. In the last 30 days, and before them, something happened for each query to find."""

    def __init__(self, site):
        self.site = site
        site.time.now = int(datetime.now(UTC).timestamp())  # The queries ask SQLite for the date.
        self.recent, self.earlier, self.old = (site.time.now - days * DAY for days in (2, 10, 40))
        self.app = self.events(self.recent)
        site.host(*self.events(self.old), *self.app)
        self.web = self.events(self.earlier)
        site.host(*self.web, name=OTHER)
        site.sync("--repo", OTHER)

    @staticmethod
    def events(at):
        hidden = rerun(run(timed_out(at), branch="slow"), passed(at + HOUR))
        victim = run(replaced(at + 2 * HOUR, seconds=90))
        successor = run(passed(at + 2 * HOUR + 85))
        return hidden, victim, successor

    def ask(self, name, repo="", since=""):
        with closing(sqlite3.connect(self.site.db)) as db:
            return db.execute(QUERIES[name]["sql"], {"repo": repo, "since": since}).fetchall()

    def url(self, run):
        return self.site.column("SELECT url FROM run_outcomes WHERE run_id = ?", run.id)[0]


@pytest.fixture
def history(site):
    return History(site)


def test_blank_means_every_repository_in_the_last_30_days(history):
    shares = [("(none)", 2, 50.0), ("concurrency", 1, 25.0), ("job_timeout", 1, 25.0)]
    assert history.ask("causes") == [(repo, *share) for repo in (REPO, OTHER) for share in shares]
    assert history.ask("minutes_by_cause") == [
        ("job_timeout", "ubuntu-latest", 2, 40.7),
        ("concurrency", "ubuntu-latest", 2, 3.0),
    ]


def test_lists_come_newest_first_with_links(history):
    timeouts, hidden, replacements = [], [], []
    for repo, at, (slow, victim, successor) in (
        (REPO, history.recent, history.app),
        (OTHER, history.earlier, history.web),
    ):
        job = slow.attempts[0].jobs[0]
        job_url = f"{history.url(slow)}/job/{job.id}"
        timeouts.append((repo, stamp(job.ends_at), "CI", "build", "job_timeout", 20, job_url))
        hidden.append((repo, stamp(at), "CI", "A change", history.url(slow)))
        victim_url = f"{history.url(victim)}/attempts/1"
        replacements.append((repo, stamp(victim.created_at), "CI", "topic", victim_url, history.url(successor)))
    assert history.ask("latest_timeouts") == timeouts
    assert history.ask("hidden_timeouts") == hidden
    assert history.ask("who_replaced_whom") == replacements


@pytest.mark.parametrize(
    ("name", "count_column", "each"),
    [
        ("causes", 2, 4),
        ("minutes_by_cause", 2, 2),
        ("latest_timeouts", None, 1),
        ("hidden_timeouts", None, 1),
        ("who_replaced_whom", None, 1),
    ],
)
def test_a_repository_and_a_date_narrow_each_query(history, name, count_column, each):
    def count(**typed):
        return sum(row[count_column] if count_column else 1 for row in history.ask(name, **typed))

    address = history.url(history.web[0]).partition("/actions")[0]
    for repo in (OTHER, "ACME/web", " acme/web ", address, f"{address.upper()}/"):
        assert history.ask(name, repo=repo) == history.ask(name, repo=OTHER)
        assert count(repo=repo) == each, repo
    start = stamp(history.old)
    for since in ("90d", "90D", start, start[:10], f" {start[:10]} ", start.replace(" ", "t") + "z"):
        assert count(since=since) == 3 * each, since
    assert [count(since=age) for age in ("7d", "1W", "49h", "2w")] == [each, each, each, 2 * each]
    assert count(repo=REPO, since="90d") == 2 * each
    assert history.ask(name, repo=OTHER, since="7d") == []


@pytest.mark.parametrize("name", QUERIES)
def test_a_mistake_gives_one_row_that_names_it(history, name):
    def answer(**typed):
        [(problem, *rest)] = history.ask(name, **typed)
        assert not any(rest)
        return problem

    dates = ("2026", "20260304", "2026-3-4", "2026-02-30", "2026-13-01", "03/04/2026", "2026-03-04 noon", "12:00")
    for since in (*dates, "now", "last week", "d", "-7d", "7dd", "1w2d", "99999999999d"):
        assert answer(since=since).startswith(f'Cannot read "{since}" as a date.')
    assert answer(since="2999-01-01").startswith("2999-01-01 00:00:00 UTC is in the future.")
    for repo in ("acme/ap", "app", "acme/%", "/", "' OR 1 --"):
        assert answer(repo=repo).startswith(f'No repository "{repo}" is stored.')


def test_each_view_is_described_and_each_table_hidden(history):
    hidden = {name for name, settings in TABLES.items() if settings.get("hidden")}
    assert hidden == set(history.site.column("SELECT name FROM sqlite_master WHERE type = 'table'"))
    described = {name for name, settings in TABLES.items() if settings.get("description")}
    assert described == set(history.site.column("SELECT name FROM sqlite_master WHERE type = 'view'"))


def test_views_come_newest_first_and_jobs_are_faceted_by_cause(history):
    assert TABLES["job_outcomes"]["facets"] == ["cause"]
    for view in VIEWS:
        columns = history.site.column("SELECT name FROM pragma_table_info(?)", view)
        assert TABLES[view]["sort_desc"] == ("created_at" if "created_at" in columns else "job_id")
        assert set(TABLES[view].get("facets", [])) <= set(columns)


def test_the_first_page_and_the_sql_box_hold_useful_queries(history):
    assert PLUGIN["FIRST_PAGE"].removeprefix("/history/") in QUERIES
    sql = re.search("<textarea.*?>(.*)</textarea>", (FOLDER / "database.html").read_text("utf-8"), re.DOTALL)[1]
    assert [row[4] for row in history.site.rows(sql)] == ["concurrency", "job_timeout"] * 3


def test_only_our_own_addresses_are_left_for_datasette_to_link():
    render_cell, address = PLUGIN["render_cell"], "https://example.test/a"
    for column in ("title", "job", "workflow", "step", "message"):
        assert render_cell(f" {address}", column) == f" {address}"
    for column in ("url", "replaced_by"):
        assert render_cell(address, column) is None
    assert render_cell(7, "attempt") is None


def test_the_image_holds_every_file_that_the_service_names():
    service = yaml.safe_load((ROOT / "docker-compose.yml").read_text("utf-8"))["services"]["datasette"]
    words = shlex.split(service["command"])
    copies = re.findall(r"^COPY (\S+) (\S+)$", (ROOT / "docker" / "Dockerfile").read_text("utf-8"), re.MULTILINE)
    sources = {target: source for source, target in copies}
    for flag in ("--metadata", "--plugins-dir", "--template-dir"):
        source = sources[words[words.index(flag) + 1]]
        assert (ROOT / source).exists()
        assert f"!{source}" in (ROOT / ".dockerignore").read_text("utf-8").splitlines()
