import pytest

from ci_history.demo import shop
from tests.builders import YESTERDAY, run, timed_out
from tests.clones import make_clone
from tests.file_builders import CI
from tests.site import REPO

pytestmark = pytest.mark.usefixtures("with_git")

SIBLING, OTHER = "acme/lib", "other/app"
CHECK = ("check", "--max-timeout-rate", "1%", "--format", "json")


@pytest.fixture
def hosted(site):
    for name in (REPO, SIBLING, OTHER):
        site.host(run(timed_out(YESTERDAY)), name=name)
    return site


@pytest.fixture
def stored(hosted):
    hosted.run("sync", "--repo", f"{REPO},{SIBLING},{OTHER}")
    return hosted


def reported(site, *options):
    return {row["repo"] for row in site.run("report", "--format", "json", *options).json["coverage"]["repos"]}


def checked(site, *options):
    return {row["repo"] for row in site.run(*CHECK, *options, code=4).json["repos"]}


def in_limits(site, *options):
    return {row["repo"] for row in site.run("limits", "--format", "json", *options).json}


def test_with_nothing_stored_a_report_takes_the_clones_upstream(hosted):
    make_clone(origin=OTHER, upstream=REPO)
    assert reported(hosted) == {REPO}


def test_a_remote_that_is_synced_wins(hosted):
    make_clone(origin=OTHER, upstream=REPO)
    hosted.run("sync", "--repo", OTHER)
    assert reported(hosted, "--repo", ".") == {OTHER}


def test_a_clone_narrows_limits_but_not_report_or_check(stored):
    make_clone(origin=SIBLING)
    assert reported(stored) == checked(stored) == {REPO, SIBLING, OTHER}
    assert in_limits(stored) == reported(stored, "-R", ".") == checked(stored, "-R", ".") == {SIBLING}


def test_the_clone_wins_over_gh_repo_and_that_over_github_repository(stored, monkeypatch):
    assert in_limits(stored) == {REPO, SIBLING, OTHER}
    monkeypatch.setenv("GH_REPO", " ")
    monkeypatch.setenv("GITHUB_REPOSITORY", OTHER)
    assert in_limits(stored) == {OTHER}
    monkeypatch.setenv("GH_REPO", "github.com/ACME/lib")
    assert in_limits(stored) == {SIBLING}
    make_clone(origin=REPO)
    assert in_limits(stored) == {REPO}


def test_a_bad_variable_is_named_but_only_where_it_is_needed(stored, monkeypatch):
    monkeypatch.setenv("GH_REPO", "app")
    assert "GH_REPO 'app' is not OWNER/NAME" in stored.run("limits", code=2).err
    assert reported(stored) == {REPO, SIBLING, OTHER}


def test_fix_outside_a_clone_takes_the_variable(stored, monkeypatch):
    monkeypatch.setenv("GITHUB_REPOSITORY", "acme/unseen")
    assert "acme/unseen is not synced" in stored.run("fix").err


def test_a_dot_outside_a_clone_is_refused(stored):
    assert "not in a clone. Use --repo OWNER/NAME" in stored.run("report", "--repo", ".", code=2).err


@pytest.mark.parametrize("covered", [reported, checked, in_limits])
def test_org_takes_what_is_stored_of_an_owner(stored, covered):
    make_clone(origin=OTHER)
    before = len(stored.requests)
    assert covered(stored, "--org", "ACME") == {REPO, SIBLING}
    assert covered(stored, "--org", "other", "--repo", REPO) == {REPO, OTHER}
    assert len(stored.requests) == before


def test_a_mistyped_org_does_not_pass_a_check(stored):
    assert "Did you mean 'acme'?" in stored.run(*CHECK, "--org", "acne", code=2).err


def test_an_org_that_is_followed_but_not_listed_leaves_a_check_in_doubt(stored):
    stored.run("sync", "--org", "later", "--max-requests", 0, code=3)
    assert stored.run(*CHECK, "--org", "later", code=3).json["unlisted_owners"] == ["later"]
    assert stored.run(*CHECK, "--org", "acme", code=4).json["unlisted_owners"] == []


def test_a_report_on_an_org_syncs_no_other(stored):
    stored.time.advance(3600)
    result = stored.run("report", "--org", "other", "--sync")
    assert (result.asked(OTHER) > 0, result.asked("acme")) == (True, 0)


def test_forget_takes_the_clones_but_deletes_only_what_is_named(stored):
    make_clone(origin=REPO)
    stored.run("forget", "--delete", code=2)
    assert stored.run("forget").out == f"{REPO} is no longer followed; its history is kept.\n"


def test_the_demos_database_is_read_the_same_from_a_clone(site, monkeypatch):
    site.run("demo", "--db", site.db)
    monkeypatch.delenv("GITHUB_API_URL")
    make_clone(origin=OTHER)
    for command in (["runs"], ["limits"], ["explain", "--branch", "main"]):
        result = site.run(*command)
        assert (shop.NAME in result.out, result.paths) == (True, [])
    assert "the demo has no pull request #1" in site.run("runs", "--pr", 1, code=1).err


def test_a_report_in_a_second_clone_says_that_it_leaves_that_one_out(hosted):
    hosted.sync()
    make_clone(origin=OTHER)
    assert f"leaves out {OTHER}, the repository here. For that one, add --repo ." in hosted.run("report").err
    assert hosted.run("report", "--repo", REPO).err == ""


def test_an_organisation_that_was_never_synced_points_to_sync(hosted):
    assert "cihist sync --org acme" in hosted.run("report", "--org", "acme", code=2).err


@pytest.mark.parametrize(
    ("label", "attempts"), [("CI (ci.yml)", 1), ("ci (CI.YML)", 1), (f"{REPO}/{CI}", 1), ("CI", 3)]
)
def test_a_workflow_goes_by_its_printed_label_and_by_its_full_path(stored, label, attempts):
    repos = REPO if "(" in label else f"{REPO},{SIBLING},{OTHER}"
    assert stored.run("report", "--repo", repos, "--workflow", label, "--format", "json").json["attempts"] == attempts
