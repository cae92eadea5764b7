"""Workflow files are paid for once, are traced whenever a fetch ends, and never cost the history anything."""

import sqlite3
import sys
from contextlib import closing

import httpx
import pytest

from ci_history.times import DAY, HOUR, MINUTE
from ci_history.workflows.model import MAX_BYTES, blob_sha
from tests.builders import YESTERDAY, passed, run, timed_out
from tests.site import REPO, refusal

CI, CALLED, UNUSED = (f".github/workflows/{name}.yml" for name in ("ci", "called", "unused"))
ROUTES = ("/commits", "/contents/", "/git/blobs/")


def workflow(minutes, more=""):
    return f"on: push\njobs:\n  build:\n    timeout-minutes: {minutes}\n{more}".encode()


def limits(site):
    return dict(site.rows("SELECT job, timeout_minutes FROM job_definitions"))


def asked(result):
    return tuple(map(result.asked, ROUTES))


@pytest.fixture
def repo(site):
    repo = site.host(run(passed(YESTERDAY), passed(YESTERDAY, name="call / build")))
    repo.files = {CI: workflow(10, f"  call:\n    uses: ./{CALLED}\n"), CALLED: workflow(20), UNUSED: workflow(30)}
    return repo


TRACED = {"build": 10, "call / build": 20}


def test_only_files_with_runs_and_their_callees_are_fetched(site, repo):
    assert asked(site.sync()) == (1, 1, 2)
    assert site.rows("SELECT * FROM job_definitions ORDER BY job")[1][:7] == (
        *(REPO, "CI", "call / build"),
        *(CALLED, "build", 3, 20),
    )
    assert "workflow files" not in site.run("status").out.lower()

    repo.runs.append(run(passed(site.time.now - 400, name="build"), workflow="Unused"))
    assert asked(site.sync()) == (1, 0, 1)
    assert site.column("SELECT timeout_minutes FROM job_definitions WHERE workflow = 'Unused'") == [30]


def test_an_idle_poll_is_free_and_loads_no_yaml(site, repo, monkeypatch):
    site.sync()
    monkeypatch.setitem(sys.modules, "ci_history.workflows.parse", None)
    idle = site.sync()
    assert (idle.charged, asked(idle)) == (0, (1, 0, 0))


def test_a_change_costs_only_new_blobs_and_a_stale_reply_is_undone(site, repo):
    site.sync()
    old, repo.files = repo.files, repo.files | {CALLED: workflow(25)}
    assert site.sync().charged == 3
    new, repo.files = repo.files, old
    assert asked(site.sync()) == (1, 1, 0)
    repo.files = new
    assert asked(site.sync()) == (1, 1, 0)
    assert limits(site) == {"build": 10, "call / build": 25}


def test_shallow_syncs_and_repositories_without_runs_ask_for_none(site, repo):
    assert asked(site.sync("--depth", "causes")) == (0, 0, 0)
    assert "3 for workflow files" in site.run("status").out
    site.host(name="acme/quiet").files = repo.files
    assert asked(site.run("sync", "--repo", "acme/quiet")) == (0, 0, 0)


def test_one_request_at_a_time_gets_there_and_is_never_wrong(site, repo):
    site.sync()
    # Without the called file, the name of its job would fit this one.
    anything = "  other:\n    name: ${{ needs.plan.outputs.name }}\n    timeout-minutes: 99\n"
    repo.files = {CI: workflow(11, f"  call:\n    uses: ./{CALLED}\n{anything}"), CALLED: workflow(21)}
    seen = []
    for _ in range(6):
        site.sync("--max-requests", 1, code=None)
        seen.append(limits(site))
    unknown, new = dict.fromkeys(TRACED), {"build": 11, "call / build": 21}
    assert seen == [TRACED, unknown, unknown, new, new, new]


def test_a_spent_budget_does_not_make_a_whole_history_unfinished(site, repo):
    site.sync()
    site.github.quota = site.github.charged + 5  # Under half of it is left.
    assert asked(site.sync(code=0)) == (0, 0, 0)


def test_explain_traces_the_names_that_it_stores(site, repo):
    repo.files[CI] += b"  slow:\n    timeout-minutes: 20\n"
    site.sync()
    repo.runs.append(late := run(timed_out(site.time.now - HOUR, name="slow")))
    site.run("explain", late.id)
    assert limits(site)["slow"] == 20


def test_new_rules_trace_again(site, repo):
    site.sync()
    with closing(sqlite3.connect(site.db)) as db:
        db.executescript("UPDATE job_names SET timeout_minutes = 1; PRAGMA user_version = 1")
    site.run("status")
    assert limits(site) == TRACED


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("status", [403, 404, 409, 422, 500])
def test_a_refusal_is_silent_and_is_not_repeated_at_every_poll(site, repo, route, status):
    site.fail(route, lambda: refusal(status))
    assert site.sync().err == ""
    assert limits(site) == dict.fromkeys(TRACED)
    assert "workflow files" in site.run("status").out
    site.time.advance(5 * MINUTE)
    assert asked(site.sync()) == (0, 0, 0)
    site.mend()
    site.time.advance(DAY)
    site.sync()
    site.sync()
    assert limits(site) == TRACED


def test_a_new_token_works_at_once(site, repo, monkeypatch):
    site.fail("/commits", lambda: refusal(403))
    site.sync()
    assert "Contents: read" in site.run("status").out
    site.mend()
    monkeypatch.setenv("GH_TOKEN", "another")
    site.sync()
    assert limits(site) == TRACED


def test_without_a_token_it_asks_seldom(site, repo, monkeypatch):
    monkeypatch.delenv("GH_TOKEN")
    site.sync()
    polls = []
    for _ in range(7):
        site.time.advance(HOUR)
        polls.append(site.sync())
    assert sum(poll.asked("/commits") for poll in polls) == 1
    assert max(poll.charged for poll in polls) <= 2


def test_a_deleted_folder_takes_the_limits_with_it(site, repo):
    site.sync()
    repo.files = {"README.md": b""}
    site.sync()
    assert limits(site) == dict.fromkeys(TRACED)


def test_a_blob_that_does_not_match_its_hash_is_not_kept_and_holds_up_no_other(site, repo):
    repo.runs.append(run(passed(YESTERDAY, name="build"), workflow="Unused"))
    site.fail(blob_sha(repo.files[CI]), lambda: httpx.Response(200, json={"content": "am9iczoge30="}))
    site.sync()
    assert site.column("SELECT sha FROM blobs") == [blob_sha(repo.files[UNUSED])]


@pytest.mark.parametrize(("content", "blobs"), [(b"jobs: [", 1), (b"#" * (MAX_BYTES + 1), 0)], ids=["broken", "huge"])
def test_an_unreadable_file_is_named_by_status_alone(site, repo, content, blobs):
    repo.files[CI] = content
    first = site.sync()
    assert (first.err, asked(first)) == ("", (1, 1, blobs))
    assert site.sync().charged == 0
    assert f"{CI} cannot be read" in site.run("status").out


def test_forgetting_deletes_the_blobs_that_no_other_repository_has(site, repo):
    site.host(run(passed(YESTERDAY)), name="acme/twin").files = {CI: repo.files[CALLED]}
    assert site.run("sync", "--org", "acme").asked("/git/blobs/") == 2
    site.run("forget", "--repo", REPO, "--delete")
    assert site.column("SELECT sha FROM blobs") == [blob_sha(repo.files[CALLED])]
    assert limits(site) == {"build": 20}
    site.sync()
    assert site.column("SELECT timeout_minutes FROM job_definitions WHERE repo = ? ORDER BY job", REPO) == [10, 20]
