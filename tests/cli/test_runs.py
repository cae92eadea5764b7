import csv
import io

import pytest

from ci_history.causes.vocabulary import Cause
from ci_history.demo import shop
from ci_history.demo.model import Attempt, PullRequest, Run
from ci_history.render import runs as render_runs
from ci_history.times import DAY, HOUR
from tests.builders import YESTERDAY, hourly_timeouts, passed, replaced, rerun, run, timed_out, waiting
from tests.site import NOW, REPO

SHA = "abcdef0123" * 4


def listed(site, *options):
    return [(row["run_id"], row["attempt"]) for row in site.run("runs", "--format", "json", *options).json]


def said(site, *options):
    return " ".join(site.run("runs", *options).out.split())


@pytest.fixture
def mixed(site):
    """The newest comes first."""
    runs = [
        waiting(NOW - HOUR),
        Run("Bot", [Attempt(NOW - 2 * HOUR, NOW - 2 * HOUR, "skipped")]),
        run(replaced(NOW - 3 * HOUR), fork="ann", branch="main"),
        rerun(run(timed_out(YESTERDAY), sha=SHA), passed(NOW - HOUR)),
    ]
    site.host(*runs)
    site.sync()
    return runs


def test_it_lists_every_attempt_newest_first(site, mixed):
    assert listed(site) == [*((one.id, 1) for one in mixed[:3]), (mixed[3].id, 2), (mixed[3].id, 1)]
    table = said(site)
    assert "5 attempts: 3 finished, 1 never ran, 1 not finished." in table
    assert "CI ann:main" in table
    assert "(attempt 2) CI topic abcdef0 Passed" in table
    assert "CI topic abcdef0 Job timed out https://" in table


@pytest.mark.parametrize("form", ["json", "csv"])
def test_rows_are_those_of_the_view(site, mixed, form):
    query = "SELECT * FROM attempt_outcomes ORDER BY created_at DESC, attempt DESC"
    assert site.run("runs", "--format", form).out == site.run("sql", query, "--format", form).out


def test_counts_agree_with_the_report(site):
    repo = shop.build(NOW, days=4)
    repo.name = REPO
    site.github.repos.append(repo)
    site.sync("--depth", "causes")
    for filters in ((), ("--branch", "main"), ("--since", "3d", "--until", "1d", "--event", "pull_request")):
        report = site.report(*filters)
        assert len(listed(site, *filters)) == report["attempts"] + report["not_run"] + report["running"] > 0
        for cause in Cause:
            assert len(listed(site, "--cause", cause, *filters)) == report["causes"][cause]["attempts"]
        assert len(listed(site, "--cause", "timeout", *filters)) == report["timeouts"]["attempts"]


@pytest.mark.parametrize(
    "typed", [["timeout,concurrency"], ["Job-Timeout", " concurrency,"], ["job timeout, CONCURRENCY"]]
)
def test_causes_as_people_type_them(site, mixed, typed):
    assert listed(site, *(f"--cause={value}" for value in typed)) == [(mixed[2].id, 1), (mixed[3].id, 1)]


@pytest.mark.parametrize("typed", [SHA, "ABCDEF0", f"https://github.com/ACME/app/commit/{SHA}"])
def test_one_commit(site, mixed, typed):
    assert listed(site, "--commit", typed) == [(mixed[3].id, 2), (mixed[3].id, 1)]


def test_a_pull_request_is_its_own_fork_and_is_asked_for_once(site):
    ours, theirs = (run(passed(YESTERDAY), branch="patch-1", fork=owner) for owner in ("ann", "bob"))
    site.host(ours, theirs).pull_requests[7] = PullRequest("patch-1", NOW - 2 * DAY, fork="ann")
    assert listed(site, "--repo", REPO, "--pr", "7") == [(ours.id, 1)]
    assert site.run("runs", "--pr", "#7").paths == []
    site.host(run(passed(YESTERDAY)), name="acme/other")
    site.run("sync", "--repo", "acme/other")
    assert "needs one repository" in site.run("runs", "--pr", "7", code=2).err
    assert listed(site, "--pr", f"https://github.com/{REPO}/pull/7/files") == [(ours.id, 1)]


def test_an_owner_and_the_repository_here(site, mixed, monkeypatch):
    other = run(passed(YESTERDAY))
    site.host(other, name="other/lib")
    site.run("sync", "--repo", "other/lib")
    assert "Repository Workflow" in said(site)
    assert listed(site, "--org", "other") == [(other.id, 1)]
    monkeypatch.setenv("GH_REPO", "other/lib")
    assert listed(site) == [(other.id, 1)]


@pytest.mark.parametrize(
    ("option", "typed"),
    [
        *(("--cause", typed) for typed in ("cancelled", "", ",")),
        *(("--limit", typed) for typed in ("0", "-1", "many")),
        *(("--commit", typed) for typed in ("abc", "%", "", f"https://github.com/other/lib/commit/{SHA}")),
        *(("--pr", typed) for typed in ("0", "", "main")),
    ],
)
def test_a_mistake_is_quoted_and_costs_no_request(site, option, typed):
    result = site.run("runs", "--repo", REPO, f"{option}={typed}", code=2)
    assert (f"'{typed}'" in result.err, result.paths) == (True, [])


def test_only_the_table_is_cut_short_and_it_says_so(site, monkeypatch):
    timeouts = hourly_timeouts(23)
    site.host(*timeouts)
    site.sync()
    assert said(site).count("/attempts/1") == 20
    assert "Showing the newest 20 of 23. For all of them, use --limit 23." in said(site)
    assert "Showing" not in said(site, "--limit", "23")
    for form in ("json", "csv", "markdown"):
        assert said(site, "--format", form).count("/attempts/1") == 23
    assert listed(site, "--limit", "2") == [(one.id, 1) for one in timeouts[:2]]
    monkeypatch.setattr(render_runs, "MOST_TABLE_ROWS", 22)
    assert "too many for a table" in site.run("runs", "--format", "markdown", code=2).err


def test_unread_causes_do_not_pass_for_no_timeouts(site):
    site.host(*hourly_timeouts(2))
    site.sync("--depth", "runs", "--since", "3d")
    result = site.run("runs", "--cause", "timeout", "--format", "json")
    warnings = site.run("report", "--format", "csv").err
    assert (result.json, "cihist sync" in warnings, warnings in result.err) == ([], True, True)
    assert "cihist sync" in said(site, "--cause", "timeout")
    assert "Cancelled, not checked" in said(site)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (("--cause", "timeout", "--since", "5h"), "use --since 2026-09-20"),
        (("--cause", "manual", "--event", "pull_request"), "leave out --cause or --event"),
        (("--commit", "1234567"), f"cihist explain --repo {REPO} --commit 1234567"),
        (("--branch", "topci"), "Did you mean 'topic'?"),
        (("--until", "20d"), "leave out --until"),
    ],
)
def test_an_empty_list_says_what_to_do(site, mixed, options, advice):
    assert advice in said(site, *options)
    result = site.run("runs", "--format", "csv", *options)
    assert (advice in result.err, len(result.out.splitlines())) == (True, 1)


def test_a_repository_with_no_runs_is_told_to_sync(site):
    site.host()
    site.sync()
    assert f"newer runs. Run: cihist sync --repo {REPO}" in said(site)


def test_it_says_when_a_commit_has_runs_before_the_period(site):
    site.host(run(passed(NOW - 40 * DAY), sha=SHA), run(passed(YESTERDAY), sha=SHA))
    site.sync()
    assert "use --since 2026-08-12" in said(site, "--commit", SHA)
    assert len(listed(site, "--commit", SHA, "--since", "2026-08-12")) == 2


def test_output_goes_to_a_file(site, mixed, tmp_path):
    file = tmp_path / "runs.csv"
    assert site.run("runs", "--format", "csv", "--output", file).out == ""
    assert len(list(csv.DictReader(io.StringIO(file.read_text("utf-8"))))) == 5


def test_a_run_with_no_commit_is_listed(site):
    site.host(run(timed_out(YESTERDAY), sha=None))
    site.sync()
    assert "CI topic ? Job timed out" in said(site)
