"""The action's own scripts, run against the simulated GitHub on loopback."""

import json
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

from ci_history.clock import Clock
from ci_history.demo.github import SimulatedGitHub
from ci_history.demo.model import Repository
from ci_history.times import DAY, HOUR
from tests.builders import passed, run, timed_out
from tests.clones import commit, make_clone
from tests.file_builders import CI, LIMIT_LINE, taking, workflow
from tests.runner import ACTION, ROOT, Runner, serving
from tests.site import REPO, TOKEN

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The action is for Linux and macOS.")

MANUAL = (ROOT / "docs" / "scheduling.md").read_text("utf-8")
WORKFLOWS = re.findall(r"^```yaml\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)
ACTION_STEP = yaml.safe_load(WORKFLOWS[0])["jobs"]["report"]["steps"][-1]
REVIEW_STEP = yaml.safe_load(WORKFLOWS[1])["jobs"]["review"]["steps"][-1]
LOUD = "x ##[error]forged\n::error::forged"


def history(name=REPO):
    """Three of 15 attempts time out."""
    now = int(time.time())
    hung = [run(timed_out(now - DAY - n * HOUR, name=LOUD), workflow=LOUD) for n in range(3)]
    green = [run(passed(now - 3 * DAY + n * HOUR, name=LOUD), workflow=LOUD) for n in range(12)]
    return Repository(name, hung + green)


@pytest.fixture
def github():
    return SimulatedGitHub([history(), history("acme/other")], Clock(), quota=1000)


@pytest.fixture
def runner(github, tmp_path):
    with serving(github) as url:
        yield Runner(tmp_path, url)


def test_the_manuals_workflow_fails_on_its_threshold_and_still_keeps_the_history(runner, github):
    first = runner.run(ACTION_STEP["with"])
    assert first.failed_step == "Check the thresholds", first.log
    assert "::error title=cihist::" in first.log
    assert "No saved history" in first.log
    assert "3 of 15 attempts" in first.summary

    github.repos[0].runs.clear()  # GitHub has deleted them, so only the cache knows of them.
    github.reindex()
    # The alarm has been told, and this runner keeps its files elsewhere.
    second = runner.run(ACTION_STEP["with"], RUNNER_TEMP=str(runner.folder / "elsewhere"))
    assert second.failed_step is None, second.log
    assert "No saved history" not in second.log
    assert "3 of 15 attempts" in second.summary
    assert len(runner.cache) == 2
    saved = b"".join(file.read_bytes() for entry in runner.cache.values() for file in entry.iterdir())
    assert TOKEN.encode() not in saved
    assert "<svg" in Path(second.outputs["page"]).read_text("utf-8")
    assert json.loads(Path(second.outputs["slack"]).read_text("utf-8"))["blocks"]
    assert list(runner.workspace.iterdir()) == []


def test_an_earlier_releases_history_is_found_and_a_failed_download_saves_nothing(runner, github):
    runner.run({})
    [(_, key)] = runner.cache
    runner.cache = {(str(runner.folder / "temp" / key.rsplit("-", 2)[0]), key): runner.cache.popitem()[1]}
    github.repos[0].runs.clear()
    github.reindex()
    for entries in (1, 2):  # First the old entry fails to come, and then the new one.
        runner.downloads_fail = True
        assert (runner.run({}).failed_step, len(runner.cache)) == ("Check that the history came", entries)
        runner.downloads_fail = False
        assert "3 of 15 attempts" in runner.run({}).summary


@pytest.mark.parametrize(("event", "attempts"), [("schedule", 30), ("push", 35)])
def test_an_organisation_is_read_without_the_actions_own_runs(runner, github, event, attempts):
    now = int(time.time())
    github.repos[0].runs += [run(passed(now - DAY - n * HOUR), workflow="cihist", event=event) for n in range(5)]
    github.reindex()
    job = runner.run({"org": "acme"})
    assert f"6 of {attempts} attempts" in job.summary, job.log


def test_a_cancelled_job_stops_the_sync_before_the_database_is_saved(github, tmp_path):
    asked = []

    def answer(request):
        asked.append(request)
        if len(asked) == 5:
            runner.process.send_signal(signal.SIGINT)
            runner.process.wait(timeout=20)
        return github(request)

    with serving(answer) as url:
        runner = Runner(tmp_path, url)
        job = runner.run({})
    assert (job.failed_step, len(asked), len(runner.cache)) == ("Sync", 5, 1)


@pytest.mark.parametrize(("minutes", "failed_step"), [(2, "Review the workflow files"), (10, None)])
def test_a_review_fails_only_on_harm_and_saves_nothing(runner, github, monkeypatch, minutes, failed_step):
    github.repos[0].runs = taking(5, first=int(time.time()) - 2 * DAY)
    github.repos[0].files = {CI: workflow(30).encode()}
    github.reindex()
    runner.run({})
    monkeypatch.chdir(runner.workspace)
    make_clone(origin=REPO)
    commit({CI: workflow(30)})
    merge = commit({CI: workflow(minutes), ".cihist-history/history.db": "planted"})
    charged = github.charged
    job = runner.run(REVIEW_STEP["with"], GITHUB_EVENT_NAME="pull_request", GITHUB_SHA=merge)
    assert (job.failed_step, len(runner.cache), github.charged) == (failed_step, 1, charged), job.log
    assert f"limit 30 → {minutes} min" in job.summary
    assert (f"::error file={CI},line={LIMIT_LINE}," in job.log) == bool(failed_step)


def test_every_action_that_it_uses_is_pinned():
    used = [step["uses"] for step in ACTION["runs"]["steps"] if "uses" in step]
    assert used == [name for name in used if re.search("@[0-9a-f]{40}$", name)] != []


def test_it_leaves_half_of_the_quota_and_says_so_without_failing(tmp_path):
    github = SimulatedGitHub([history()], Clock(), quota=4)
    with serving(github) as url:
        job = Runner(tmp_path, url).run({"max-timeout-rate": "2%"})
    assert job.failed_step is None, job.log
    assert github.charged == 2
    assert "2 of GitHub's 4 requests" in job.log
    assert "::warning title=cihist::Too little is known" in job.log
    assert job.summary


def test_a_failed_sync_fails_the_job_and_keeps_what_it_fetched(runner):
    job = runner.run({"repo": f"{REPO}, acme/missing"})
    assert (job.failed_step, len(runner.cache)) == ("Sync", 1)
    assert "acme/missing" in job.log


def test_lists_may_have_a_name_on_each_line_and_names_are_no_commands(runner):
    job = runner.run({"repo": f"{REPO}\nacme/other\n", "fail-on": "hang\ntight_limit\n"})
    assert job.failed_step == "Check the thresholds", job.log
    assert "6 of 30 attempts" in job.summary
    assert "forged" in job.log
    assert "##[" not in job.log
    assert all("title=cihist" in line for line in job.log.splitlines() if line.lstrip().startswith("::"))


def test_an_input_is_never_run(runner, tmp_path):
    typed = '"; touch ran; $(touch ran) "'
    job = runner.run({"since": typed})
    assert job.failed_step == "Write the job summary"
    assert typed in job.log
    assert not (runner.workspace / "ran").exists()
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def test_the_manual_names_every_input():
    assert [name for name in ACTION["inputs"] | ACTION["outputs"] if f"`{name}`" not in MANUAL] == []


@pytest.mark.skipif(not shutil.which("actionlint"), reason="It needs actionlint.")
def test_actionlint_accepts_the_workflow_and_the_steps(tmp_path):
    """actionlint reads the steps of workflows only, so those of the action are put in one."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    folder = tmp_path / ".github" / "workflows"
    folder.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    for number, text in enumerate(WORKFLOWS):
        (folder / f"manual-{number}.yml").write_text(text)
        (folder / f"local-{number}.yml").write_text(text.replace(ACTION_STEP["uses"], "./"))
    (folder / "steps.yml").write_text(yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"job": job}}))
    linted = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, ""), linted.stderr
