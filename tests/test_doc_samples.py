"""The manual's samples are what the demo prints. To renew them, run `UPDATE_SNAPSHOTS=1 pytest` and read the diff.

A sample is a fenced block whose first line is `$ cihist ...`. In it, "…" stands for lines that are left out, or for
the end of a line that is too long.
"""

import os
import re
import shlex
from difflib import SequenceMatcher
from itertools import groupby

import pytest

from ci_history.cli.demo import REPORTED_DAYS
from tests.test_docs import PAGES, WIDTH

GAP = "…"
SAMPLE = re.compile(r"^\$ cihist (?P<arguments>.*)\n(?P<shown>(?:.*\n)*?)(?=```)", re.MULTILINE)


def shortened(line):
    if len(line) <= WIDTH:
        return line
    return line[: WIDTH - len(GAP)].rpartition(" ")[0].rstrip() + f" {GAP}"


def likeliest_start(passage, lines, earliest):
    def likeness(start):
        return sum(SequenceMatcher(None, old, new).ratio() for old, new in zip(passage, lines[start:], strict=False))

    return max(range(earliest, len(lines)), key=likeness, default=len(lines))


def excerpt(shown, printed):
    """Gives the passages of `printed` that are most like those shown, in order, and marks each gap."""
    lines = [shortened(line) for line in printed.splitlines()]
    passages = [list(group) for is_gap, group in groupby(shown.splitlines(), lambda line: line == GAP) if not is_gap]
    kept, end = [], 0
    for passage in passages:
        start = likeliest_start(passage, lines, end)
        if start > end:
            kept.append(GAP)
        end = start + len(passage)
        kept += lines[start:end]
    if end < len(lines):
        kept.append(GAP)
    return "".join(f"{line}\n" for line in kept)


@pytest.mark.parametrize(
    ("shown", "renewed"),
    [
        ("…\n2 timeouts\n…\n", "…\n2 timeouts\n…\n"),
        ("…\n3 timeouts\n…\n", "…\n2 timeouts\n…\n"),
        ("2 timeouts\n", "…\n2 timeouts\n…\n"),
        ("first\n…\n2 timeouts\nlast\n…\n", "first\n2 timeouts\nlast\n"),
        ("last\n…\nfirst\n", "…\nlast\n"),
    ],
)
def test_only_a_true_excerpt_stays_as_it_is(shown, renewed):
    assert excerpt(shown, "first\n2 timeouts\nlast\n") == renewed


def test_the_samples_are_what_the_demo_prints(demo, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.delenv("GITHUB_API_URL")
    commands = set()

    def renewed(sample):
        command, *options = shlex.split(sample["arguments"])
        commands.add(command)
        if sample["arguments"] == "demo":  # Running it would sync again. It prints a note, and then this report.
            printed = f"{GAP}\n" + demo.run("report", "--since", f"{REPORTED_DAYS}d").out
        else:
            printed = demo.run(command, *options, code=4 if command in ("check", "review") else 0).out
        return f"$ cihist {sample['arguments']}\n{excerpt(sample['shown'], printed)}"

    for page, text in PAGES.items():
        true_text = SAMPLE.sub(renewed, text)
        if os.environ.get("UPDATE_SNAPSHOTS"):
            page.write_text(true_text, "utf-8", newline="\n")
        assert page.read_text("utf-8") == true_text, page.name
    assert commands >= {"demo", "explain", "runs", "limits", "fix", "status", "check", "review"}
