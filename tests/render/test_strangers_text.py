import csv
import io
import re

import pytest
from markdown_it import MarkdownIt

from ci_history.times import HOUR
from tests.builders import YESTERDAY, replaced, run, timed_out

NAMES = [
    "<script>alert(1)</script>",
    "=2+5",
    " @SUM(1)",
    "[bold]x[/nope] :smile:",
    "a\x1b[2Jb\x9b\u202e",
    "one | two\n# three",
    "![x](https://evil.example) @octocat #1",
    "'); DROP TABLE runs; --",
]


@pytest.fixture
def hostile(site):
    site.host(
        *(
            run(
                timed_out(YESTERDAY + n * HOUR, 5, name, runner=name, steps=((name, 999),)),
                replaced(YESTERDAY + n * HOUR, 900, group=name),
                workflow=name,
                branch=name,
                title=name,
            )
            for n, name in enumerate(NAMES)
        )
    )
    site.sync()
    return site


def test_no_command_lets_a_name_act_on_the_terminal(hostile):
    commands = [("report", "--by", "branch", "--format", form) for form in ("table", "json", "csv", "markdown", "html")]
    commands += [("sql", "SELECT * FROM step_outcomes", "--format", form) for form in ("table", "json", "csv")]
    commands += [("runs", "--format", form) for form in ("table", "json", "csv", "markdown")]
    commands += [("explain", run_id) for run_id in hostile.column("SELECT run_id FROM run_outcomes")]
    output = "".join(hostile.run(*command).out for command in commands)
    assert not re.search("[\x1b\x9b\u202e]", output)
    assert "[bold]x[/nope] :smile:" in hostile.run("report", "--by", "workflow").out


def test_json_keeps_names_exactly(hostile):
    assert {group["key"] for group in hostile.report("--by", "workflow")["groups"]} == set(NAMES)


@pytest.mark.parametrize(
    "command", [("report", "--by", "job"), ("runs",), ("sql", "SELECT branch, -1 FROM run_outcomes")]
)
def test_no_cell_is_a_formula(hostile, command):
    cells = {
        cell for row in list(csv.reader(io.StringIO(hostile.run(*command, "--format", "csv").out)))[1:] for cell in row
    }
    assert any(cell.startswith("'=2+5") for cell in cells)
    assert {cell for cell in cells if cell.lstrip().startswith(("=", "@", "+", "-"))} <= {"-1"}


def test_markdown_has_no_markup_link_or_mention_of_theirs(hostile):
    markdown = hostile.run("report", "--by", "workflow", "--all", "--format", "markdown").out
    html = MarkdownIt().enable("table").render(markdown)
    assert "&lt;script&gt;alert(1)" in html
    assert "<td>one | two\\n# three</td>" in html
    assert not re.search(r"<script|<img|<h1|https://evil|@octocat|#1", html)
