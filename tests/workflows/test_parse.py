import tracemalloc

import pytest

from ci_history.workflows.model import Setting, Unreadable
from ci_history.workflows.parse import parse_workflow

TEXT = """\
name: Café 🧪
on: [push, pull_request]
concurrency:
  group: one
  cancel-in-progress: true

# The jobs follow.
jobs:
  bake:
    timeout-minutes: &limit 30  # Enough.
    environment: oven
    steps:
      - uses: some/action@v1
      - name: 12
        run: make
        timeout-minutes: *limit
"""


def test_settings_have_their_lines_and_their_text():
    file = parse_workflow(TEXT.encode())
    job = file.jobs["bake"]
    assert (file.name, file.triggers) == ("Café 🧪", {"push": None, "pull_request": None})
    assert file.concurrency.text == "concurrency:\n  group: one\n  cancel-in-progress: true"
    assert (job.line, bool(job.environment), job.limit) == (9, True, Setting(10, 30))
    assert job.limit.text == "timeout-minutes: &limit 30"
    assert [(step.line, step.name, step.uses) for step in job.steps] == [(13, None, "some/action@v1"), (14, "12", None)]
    assert (job.steps[1].limit, job.steps[1].limit.text) == (Setting(16, 30), "timeout-minutes: *limit")


@pytest.mark.parametrize("saved", ["\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), TEXT.replace("\n", "\r\n", 5)])
def test_a_bom_and_crlf_change_nothing(saved):
    assert parse_workflow(saved.encode()) == parse_workflow(TEXT.encode())


@pytest.mark.parametrize("odd_break", ["\u2028", "\u2029", "\x85", "\r"])
def test_lines_are_counted_as_git_counts_them(odd_break):
    text = TEXT.replace("Café 🧪", f'"a{odd_break} b"')
    assert parse_workflow(text.encode()).jobs == parse_workflow(TEXT.encode()).jobs
    with pytest.raises(Unreadable, match="line 17"):
        parse_workflow(f"{text}\tbroken: 1".encode())


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        *[(text, "no jobs") for text in ("", "words", "[jobs]", "jobs: 3", "jobs:")],
        ("jobs:\n  a:\n", "job on line 2 has no settings"),
        ("jobs:\n  a: {env: {X: 1, x: 2}}", "line 2 repeats a key"),
    ],
)
def test_a_file_that_is_no_workflow_is_refused(text, reason):
    with pytest.raises(Unreadable, match=reason):
        parse_workflow(text.encode())


def test_odd_shapes_are_passed_over():
    file = parse_workflow(b"on: 3\njobs: {a: {name: [x], with: 1, steps: [1, ~], timeout-minutes: }}")
    job = file.jobs["a"]
    assert (file.triggers, job.name, job.inputs, len(job.steps), job.limit.value) == ({}, None, {}, 2, None)


def test_a_key_can_be_an_alias():
    file = parse_workflow(b"jobs:\n  a: {&k timeout-minutes: 5}\n  b: {*k : 6}")
    assert file.jobs["b"].limit.value == 6


def test_aliases_do_not_multiply_a_long_comment():
    step = "&step\n          timeout-minutes:\n" + f"            # {'x' * 100}\n" * 1000 + "            5\n"
    content = f"jobs:\n  a:\n    steps:\n      - {step}".encode() + b"      - *step\n" * 1000
    tracemalloc.start()
    file = parse_workflow(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(file.jobs["a"].steps), peak < 30 * len(content)) == (1001, True)
