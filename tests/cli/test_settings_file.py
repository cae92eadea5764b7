import re
from pathlib import Path

import pytest

from ci_history.analysis.kinds import Kind
from ci_history.app.shared.settings_file import MAX_BYTES, load_settings_file
from ci_history.times import DAY, HOUR, iso
from tests.builders import YESTERDAY, greens, passed, run, timed_out
from tests.site import NOW, REPO

HANG = '[[ignore]]\nkind = "hang"\n'
CHECK = ("check", "--fail-on", "hang")


@pytest.fixture
def file(tmp_path):
    """The settings file of the clone that the test runs in."""
    for folder in (".git", ".github"):
        (tmp_path / folder).mkdir()
    return tmp_path / ".github" / "cihist.toml"


@pytest.fixture
def hung(site):
    site.host(run(timed_out(YESTERDAY)), *greens(10, NOW - 3 * DAY, HOUR))
    site.host(name="acme/lib")
    site.run("sync", "--repo", f"{REPO},acme/lib")
    return site


@pytest.mark.parametrize(
    ("lines", "is_muted"),
    [
        ("", True),
        ('repo = "https://github.com/ACME/app"\nworkflow = "ci.yml"\njob = " Build "', True),
        ('repo = "acme/lib"', False),
        ('workflow = "Docs"', False),
        ('job = "bui"', False),
        ("until = 2026-09-22", True),
        ('until = "2026-09-22"', True),
        ("until = 2026-09-21", False),
        (f"until = {iso(NOW)}", False),
        (f"until = {iso(NOW + 1)}", True),
    ],
)
def test_a_mute_holds_only_where_each_part_matches(hung, file, lines, is_muted):
    file.write_text(HANG + lines)
    assert [finding["kind"] for finding in hung.report()["findings"]] == ([] if is_muted else ["hang"])
    assert ("1 finding muted by .github/cihist.toml." in hung.run("report").out) == is_muted
    hung.run(*CHECK, code=0 if is_muted else 4)


def test_the_id_that_a_report_prints_mutes_its_finding(hung, file):
    [finding_id] = re.findall(r"hang-\w+", hung.run("report").out)
    file.write_text(f'[[ignore]]\nid = "{finding_id}"')
    assert hung.report()["findings"] == []


def test_a_matrix_jobs_name_covers_its_legs(site, file):
    leg = "test (3.12)"
    passes = [run(passed(NOW - 3 * DAY + n * HOUR, name=leg)) for n in range(10)]
    site.host(run(timed_out(YESTERDAY, name=leg)), *passes)
    site.sync()
    site.run(*CHECK, code=4)
    file.write_text(f'{HANG}job = "test"')
    assert "does nothing" not in site.run(*CHECK).err


def test_the_option_wins_over_the_variable_and_that_over_the_clone(hung, file, tmp_path, monkeypatch):
    file.write_text(HANG)
    (tmp_path / "empty.toml").touch()
    monkeypatch.chdir(file.parent)
    hung.run(*CHECK)
    monkeypatch.setenv("CIHIST_CONFIG", "~/empty.toml")
    hung.run(*CHECK, code=4)
    hung.run(*CHECK, "--config", file)


def test_check_says_which_alarm_a_file_held_back_unless_the_file_was_named(hung, file):
    file.write_text(f'{HANG}reason = "Known"')
    assert "acme/app: no alarm for hang, because .github/cihist.toml mutes it" in hung.run(*CHECK).err
    named = hung.run(*CHECK, "--config", file, "--format", "json")
    assert (named.err, named.json["repos"][0]["muted"][0]["reason"]) == ("", "Known")
    assert hung.run("check", "--fail-on", "lost_run").err == ""


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ('repo = "acme/ap"', "no stored repository is called 'acme/ap'. Did you mean 'acme/app'?"),
        ('repo = "acme/lib"\nworkflow = "CI"', "no stored workflow is called 'CI'"),
        ('workflow = "CI"\njob = "biuld"', "no stored job of CI is called 'biuld'. Did you mean 'build'?"),
    ],
)
def test_a_mute_that_matches_nothing_is_named_but_changes_no_exit_code(hung, file, lines, words):
    file.write_text(HANG + lines)
    assert words in hung.run("report").err
    assert words in hung.run(*CHECK, code=4).err
    assert words in hung.run("check", "--max-age", "1h").err


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('api_url = "https://elsewhere.example"', "unknown key 'api_url'"),
        (f'{HANG}{HANG}jobs = "e2e"', "[[ignore]] number 2: unknown key 'jobs'. Did you mean 'job'?"),
        ('[ignore]\nkind = "hang"', "double brackets"),
        ('ignore = ["hang"]', "double brackets"),
        ('[[ignore]]\njob = "e2e"', "kind is missing"),
        ('[[ignore]]\nkind = "hung"', "kind 'hung' is not a kind of finding"),
        ('[[ignore]]\nkind = "no_cancel"\njob = "e2e"', "not about one job"),
        (f'{HANG}job = ["a", "b"]', "job must be text in quotes, not a list"),
        (f'{HANG}workflow = ""', "workflow is empty"),
        (f'{HANG}repo = "app"', "repo 'app' is not OWNER/NAME"),
        (f'{HANG}until = "01/03/2027"', "until must be a date like 2027-03-01, not '01/03/2027'"),
        (f"{HANG}until = 2027", "until must be a date like 2027-03-01, not 2027"),
        ("prices = 3", "under a line [prices]"),
        ('[prices]\nspot = "$0.05"', "[prices] 'spot' must be USD a minute"),
        ("[prices]\nspot = true", "not true"),
        ("[prices]\nspot = nan", "from 0 to 100"),
        ("[prices]\nspot = -1", "from 0 to 100"),
        ("[prices]\nubuntu-24.04 = 0.01", "needs quotes"),
        ("[prices]\nspot = 1\nSpot = 2", "twice"),
        ("[prices]\nspot = 0,05", "line 2"),
        pytest.param("#\n" * MAX_BYTES, "over 64 kB", id="large"),
        pytest.param("a." * 2000 + "a = 1", "line 1 is over", id="long line"),
        pytest.param("a = " + "[\n" * 20_000, "nested too deeply", id="deep"),
        pytest.param(HANG.encode("utf-16"), "Save it as UTF-8", id="utf-16"),
    ],
)
def test_a_mistake_is_named_with_its_file_before_anything_is_fetched(site, file, content, words):
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    result = site.run("report", "--repo", REPO, code=2)
    assert result.err.startswith("cihist: .github/cihist.toml: ")
    assert (words in result.err, result.paths) == (True, [])


def test_a_named_file_must_exist(site):
    assert "gone.toml: the settings file cannot be read" in site.run("report", "--config", "gone.toml", code=2).err


def test_a_clones_file_may_not_lead_out_of_the_clone(site, file, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "private.toml"
    outside.write_text("secret = 1")
    file.symlink_to(outside)
    assert "not a file inside this clone" in site.run("report", code=2).err


def test_the_manuals_example_reads_the_same_as_windows_saves_it(file):
    manual = (Path(__file__).parents[2] / "docs" / "settings.md").read_text("utf-8")
    example = re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1]
    file.write_text(example)
    clean = load_settings_file(None)
    assert (clean.prices, [mute.job for mute in clean.mutes]) == ({"spot-16": 0.05}, ["e2e"])
    file.write_text(example, "utf-8-sig", newline="\r\n")
    assert load_settings_file(None) == clean


def test_a_mute_needs_no_kind_beside_an_id(file):
    file.write_text('[[ignore]]\nid = " HANG-3F2A9C"\n')
    [mute] = load_settings_file(None).mutes
    assert (mute.kind, mute.id) == (Kind.HANG, "hang-3f2a9c")
