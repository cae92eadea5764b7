"""What a command prints in a workflow, where the runner reads it too."""

import re

import pytest

from ci_history.render.writers.text import visible
from ci_history.times import HOUR
from tests.builders import YESTERDAY, run, timed_out
from tests.site import refusal

NAMES = ["::add-mask::a", " ::new-command::b", "c ###[error]d", "e\n::stop-commands::f", f"{'g' * 35}:::ERROR::h"]


@pytest.fixture
def in_workflow(site, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    site.host(*(run(timed_out(YESTERDAY + n * HOUR, name=name), workflow=name) for n, name in enumerate(NAMES)))
    return site


@pytest.mark.parametrize("form", ["table", "json", "csv", "markdown"])
def test_no_name_becomes_a_command(in_workflow, form):
    in_workflow.sync()
    for command in (("report", "--by", "workflow"), ("sql", "SELECT job FROM job_outcomes"), ("limits",)):
        printed = in_workflow.run(*command, "--format", form).out
        assert "add-mask" in printed
        assert not re.search(r"##\[|^\s*::|::(add-mask|stop-commands|ERROR)", printed, re.MULTILINE)


def test_json_still_keeps_names_exactly(in_workflow):
    assert {group["key"] for group in in_workflow.report("--by", "workflow")["groups"]} == set(NAMES)


def test_only_what_could_be_a_command_is_changed_and_only_in_a_workflow(monkeypatch):
    assert visible("::error::x") == "::error::x"
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert visible("::error::x") == "\\u003a:error::x"
    assert visible("tests/a.py::test_b ## [c]") == "tests/a.py::test_b ## [c]"


def test_an_unfinished_sync_says_why(in_workflow):
    assert "stopped after 2 requests" in in_workflow.sync("--max-requests", 2, code=3).err


def test_it_says_why_even_when_a_failing_page_is_no_longer_spoken_of(in_workflow):
    in_workflow.fail("/jobs", lambda: refusal(422, "Broken"))
    said = [in_workflow.sync(code=3).err for _ in range(6)]
    assert all(said)
    assert "cihist status" in said[-1]
