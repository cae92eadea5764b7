import os
import re
import sys

import pytest

from ci_history.app.shared.clone import Clone
from ci_history.times import DAY, HOUR, MINUTE
from ci_history.workflows.model import Unreadable
from tests.builders import greens
from tests.clones import git
from tests.site import NOW, REPO, refusal

pytestmark = pytest.mark.usefixtures("with_git")

CI = ".github/workflows/ci.yml"
NEAR = b"name: CI\r\non: push\r\njobs:\r\n  build:\r\n    runs-on: x\r\n    timeout-minutes: 30  # why\r\n"
UNSET = NEAR.replace(b"    timeout-minutes: 30  # why\r\n", b"")
REMOVED = "-    timeout-minutes: 30  # why\r\n"


def sync(site, content=NEAR):
    """The job takes 29 minutes."""
    site.host(*greens(20, NOW - 3 * DAY, HOUR, seconds=29 * MINUTE)).files = {CI: content}
    site.sync()


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """Enters a clone, and gives its workflow file."""
    file = tmp_path / "clone" / CI
    file.parent.mkdir(parents=True)
    file.write_bytes(NEAR)
    monkeypatch.chdir(tmp_path / "clone")
    git("init")
    git("remote", "add", "origin", f"git@github.com:{REPO}.git")
    return file


def test_the_diff_and_write_make_the_same_change_once(site, clone, tmp_path, monkeypatch):
    sync(site)
    minutes = site.report()["findings"][0]["suggested_limit_minutes"]
    fixed = NEAR.replace(b"30", b"%d" % minutes)
    printed = site.run("fix")
    assert (printed.err, printed.paths, clone.read_bytes()) == ("", [], NEAR)
    site.run("fix", "--output", tmp_path / "fix.patch")
    assert (tmp_path / "fix.patch").read_bytes() == printed.out.encode()
    git("apply", tmp_path / "fix.patch")
    assert clone.read_bytes() == fixed

    clone.write_bytes(NEAR)
    clone.chmod(0o754)
    monkeypatch.chdir(clone.parent)
    assert site.run("fix", "--write").out == ""
    assert (clone.read_bytes(), clone.stat().st_mode & 0o777, list(clone.parent.iterdir())) == (fixed, 0o754, [clone])
    assert "already have" in site.run("fix", "--output", tmp_path / "fix.patch").err
    assert (tmp_path / "fix.patch").read_bytes() == b""


def test_the_clones_own_file_decides(site, clone):
    sync(site)
    clone.write_bytes(NEAR.replace(b"30", b"300"))
    assert site.run("fix").out == ""
    clone.write_bytes(NEAR.replace(b"30", b"${{ vars.x }}"))
    assert "Did not set the limit of the job build" in site.run("fix").err
    clone.write_bytes(b"jobs: [")
    assert "YAML is broken" in site.run("fix").err
    clone.unlink()
    assert "no such file" in site.run("fix").err


def test_kinds_and_mutes_choose_the_changes(site):
    sync(site)
    assert site.run("fix", "--ignore", "near_limit").out == ""
    assert site.run("fix", "--kind", "hang").out == ""
    assert REMOVED in site.run("fix", "--kind", "hang, Near-Limit").out
    [finding] = site.report()["findings"]
    assert f"not asked for. Add --finding {finding['id']}" in site.run("fix", "--kind", "blocked").err
    assert REMOVED in site.run("fix", "--finding", finding["id"].upper(), "--ignore", "near_limit").out
    assert "is no finding" in site.run("fix", "--finding", "hang-000000", code=2).err


def test_a_missing_limit_is_added_only_when_asked_for(site):
    sync(site, UNSET)
    assert site.run("fix").out == ""
    assert "+    timeout-minutes: 100\r\n" in site.run("fix", "--kind", "unset").out


def test_outside_a_clone_the_diff_is_against_the_default_branch(site):
    sync(site)
    result = site.run("fix")
    assert REMOVED in result.out
    assert "against the default branch" in result.err
    assert "not in a clone. Run it in one, or drop --write" in site.run("fix", "--write", code=2).err


def test_another_repositorys_clone_is_never_written(site, clone):
    sync(site)
    git("remote", "set-url", "origin", "https://github.com/acme/other")
    assert "acme/other is not synced" in site.run("fix").err
    assert REMOVED in site.run("fix", "--repo", REPO).out
    assert "this is a clone of acme/other" in site.run("fix", "--repo", REPO, "--write", code=2).err
    git("remote", "set-url", "origin", f"https://gitlab.example/{REPO}")
    assert "no remote on" in site.run("fix", "--write", code=2).err
    assert clone.read_bytes() == NEAR


def test_without_git_there_is_still_a_diff(site, clone, tmp_path):
    sync(site)
    (tmp_path / "bin" / "git").unlink()
    assert REMOVED in site.run("fix").out
    assert "git is not on the PATH" in site.run("fix", "--write", code=2).err


@pytest.mark.parametrize(
    "url",
    [
        "https://user:secret@github.com/acme/app.git",
        "ssh://git@ssh.github.com:443/acme/app",
        "github-work:acme/app.git",
        "https://api.github.example/acme/app/",
    ],
)
def test_a_remote_is_read_in_any_form(site, clone, url):
    git("remote", "set-url", "origin", url)
    assert "nothing to change: acme/app is not synced" in site.run("fix").err


def test_a_synced_remote_comes_first_and_then_upstream(site, clone):
    git("remote", "add", "a-friend", "https://github.com/friend/app")
    assert "acme/app is not synced" in site.run("fix").err
    git("remote", "add", "upstream", "https://github.com/parent/app")
    assert "parent/app is not synced" in site.run("fix").err
    sync(site)
    assert REMOVED in site.run("fix").out


@pytest.mark.parametrize("levels_up", [0, 1, 2])
def test_no_symbolic_link_is_followed(site, clone, tmp_path, levels_up):
    sync(site)
    link = [clone, *clone.parents][levels_up]
    link.symlink_to(link.rename(tmp_path / "elsewhere"))
    assert "symbolic link" in site.run("fix", "--write").err
    assert (clone.read_bytes(), link.is_symlink()) == (NEAR, True)


def test_a_failed_write_leaves_the_folder_as_it_was(site, clone, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    sync(site)
    monkeypatch.setattr(os, "fsync", full_disk)
    assert "No space left" in site.run("fix", "--write", code=1).err
    assert (clone.read_bytes(), list(clone.parent.iterdir())) == (NEAR, [clone])


def test_output_replaces_neither_a_workflow_nor_the_database(site, clone):
    sync(site)
    for file in (clone, site.db):
        assert "would replace" in site.run("fix", "--output", file, code=2).err
    assert "a folder that does not exist" in site.run("fix", "--write", "--output", "missing/fix.patch", code=2).err
    assert clone.read_bytes() == NEAR


def test_a_terminal_gets_no_control_characters(site, monkeypatch):
    sync(site, NEAR.replace(b"why", "\u202ewhy".encode()))
    assert "\u202ewhy\r\n" in site.run("fix").out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    result = site.run("fix")
    assert "\\u202ewhy\\r\n" in result.out
    assert "--output" in result.err


def test_forbidden_files_are_given_as_the_reason(site):
    forbidden = refusal(403, "Resource not accessible by personal access token")
    site.fault = lambda request: forbidden if {"commits", "contents"} & set(request.url.path.split("/")) else None
    sync(site)
    result = site.run("fix")
    assert result.out == ""
    assert "Contents: read" in result.err


@pytest.mark.parametrize("path", ["other.yml", ".github/workflows/../../other.yml"])
def test_nothing_outside_the_workflows_folder_is_written(clone, path):
    root = clone.parents[2].resolve()
    (root / "other.yml").write_bytes(NEAR)
    with pytest.raises(Unreadable, match="it is not in"):
        Clone(root, (REPO,)).write({CI: b"new", path: b"new"})
    assert (root / "other.yml").read_bytes() == clone.read_bytes() == NEAR


def test_a_finding_that_the_settings_file_mutes_is_left_alone_and_said_to_be(site, clone):
    sync(site)
    clone.parent.with_name("cihist.toml").write_text('[[ignore]]\nkind = "near_limit"\njob = "build"\n')
    result = site.run("fix", "--write")
    assert clone.read_bytes() == NEAR
    assert ".github/cihist.toml mutes it." in result.err


def test_the_description_and_the_json_hold_a_patch_that_git_applies(site, clone, tmp_path):
    sync(site)
    described, told = site.run("fix", "--format", "markdown").out, site.run("fix", "--format", "json").json
    evidence, _, diff = described.partition("```diff\n")
    assert diff.removesuffix("```\n") == told["patch"] == site.run("fix").out
    assert ("/actions/runs/" in evidence, "20 passing runs" in evidence) == (True, True)
    [change] = told["changes"]
    assert (change["finding"], change["path"], change["line"]) == (site.report()["findings"][0]["id"], CI, 6)


def test_a_default_reaches_a_job_that_never_ran_and_is_never_below_a_green_run(site):
    site.host(*greens(2, NOW - DAY, HOUR, seconds=90 * MINUTE)).files = {CI: UNSET + b"  rare:\r\n    runs-on: x\r\n"}
    site.sync()
    assert "add --default MINUTES" in site.run("fix", "--kind", "unset").err
    assert re.findall(r"minutes: (\d+)", site.run("fix", "--kind", "unset", "--default", "60").out) == ["120", "60"]
    assert "add --kind unset" in site.run("fix", "--default", "60", code=2).err


def test_in_a_workflow_a_comment_is_no_command(site, monkeypatch):
    sync(site, NEAR.replace(b"why", b"##[error]why"))
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    for form in ("diff", "markdown", "json"):
        assert "##[" not in site.run("fix", "--format", form).out


def test_a_kill_during_write_leaves_nothing_that_git_would_commit(site, clone, monkeypatch):
    sync(site)
    untracked = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: untracked.append(git("status", "--short", "-uall")))
    site.run("fix", "--write")
    assert untracked == [f"?? {CI}"]
