"""A link is never cut or broken across lines, in any command."""

import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from ci_history.demo.model import Job
from ci_history.links import shortened
from ci_history.render.writers.blocks import Cell, Table
from ci_history.render.writers.terminal import write_terminal
from ci_history.render.writers.wrapping import wrap
from ci_history.times import DAY, HOUR
from tests.builders import YESTERDAY, greens, hourly_timeouts, run
from tests.site import NOW, REPO, refusal

DOCS = "https://docs.example.com/" + "a-long-path/" * 9 + "page"
LONG_MESSAGE = f"{'word ' * 56}see {DOCS} for more"


def links(result):
    return set(re.findall(r"https?://\S+", re.sub(r"\x1b\[[\d;]*m", "", result.out + result.err)))


@pytest.mark.parametrize("is_terminal", ["0", "1"])
def test_every_command_prints_the_same_links_at_any_width(site, monkeypatch, is_terminal):
    odd = run(Job(f"see {DOCS}", YESTERDAY, 100, "cancelled", (LONG_MESSAGE,)))
    site.host(odd, *hourly_timeouts(3), *greens(12, NOW - 3 * DAY, HOUR))
    site.sync()
    commands = [
        ("report", "--all", "--by", "job"),
        ("limits",),
        ("explain", odd.id),
        ("status",),
        ("check", "--fail-on", "hang"),
        ("runs",),
        ("sql", "SELECT created_at, workflow, head_sha, url FROM attempt_outcomes"),
        ("sql", "SELECT url, url || '?again', run_id FROM run_outcomes"),
        ("sql", "SELECT message, level FROM job_annotations"),
        ("sql", "SELECT url FROM job_outcomes"),
        ("sql", f"SELEC {' ' * 180} {DOCS} "),
        ("runs", "--commit", DOCS),
    ]
    monkeypatch.setenv("TTY_COMPATIBLE", is_terminal)
    for command in commands:
        monkeypatch.setenv("COLUMNS", "2000")
        whole = links(site.run(*command, code=None))
        assert whole, command
        assert all(DOCS in link for link in whole if link.startswith("https://docs")), command
        for width in (1, 30, 60, 80, 120):
            monkeypatch.setenv("COLUMNS", str(width))
            assert links(site.run(*command, code=None)) == whole, (command, width)


def test_a_long_refusal_keeps_its_link(site):
    site.host()
    site.fail(REPO, lambda: refusal(403, LONG_MESSAGE))
    assert DOCS in site.sync(code=None).err


@pytest.mark.parametrize(
    ("is_terminal", "lines"),
    [("0", ["Job    Link", f"build  {DOCS}"]), ("1", ["Job", "build", f"  {DOCS}"])],
)
def test_a_link_that_does_not_fit_goes_below_its_row_but_not_in_a_pipe(monkeypatch, is_terminal, lines):
    monkeypatch.setenv("COLUMNS", "140")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("TTY_COMPATIBLE", is_terminal)
    out = io.StringIO()
    write_terminal([[Table(["Job", "Link"], [[Cell("build"), Cell(DOCS)]], ())]], out)
    assert re.sub(r"\x1b\[[\d;]*m", "", out.getvalue()).splitlines() == lines


@given(st.text("ab 漢", max_size=60), st.integers(2, 30))
def test_wrapping_loses_no_letter_and_keeps_to_the_width(text, width):
    lines = wrap(text.strip(), width)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(map(cell_len, lines)) <= width


def test_shortening_ends_a_link_but_has_a_bound():
    assert shortened(f"see {DOCS} now", 6) == f"see {DOCS}"
    assert shortened(f"see {DOCS}", 3) == "see"
    assert len(shortened("https://" + "x" * 100_000, 300)) < 3_000
