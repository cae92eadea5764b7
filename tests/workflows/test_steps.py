import pytest

from ci_history.workflows.parse import parse_workflow
from ci_history.workflows.steps import find_step

JOB = parse_workflow(b"""
jobs:
  a:
    steps:
      - uses: some/action@v1
      - run: "\\nmake ${{ matrix.goal }} now\\nmake more"
      - {name: Post results, run: x}
      - {name: Twice, run: x}
      - {name: Twice, run: y}
      - {name: "${{ matrix.title }}", run: x}
      - {name: "Build ${{ matrix.os }}", run: x}
      - uses: ./local
      - {name: "P${{ matrix.x }}", run: x}
""").jobs["a"]


@pytest.mark.parametrize(
    ("name", "index"),
    [("Run some/action@v1", 0), ("Run make all now", 1), ("Post results", 2), ("Build mac", 6), ("Run /./local", 7)],
)
def test_a_step_is_found_by_its_name(name, index):
    assert find_step(JOB, name).index == index


@pytest.mark.parametrize("name", ["Twice", "Set up job", "Post Run some/action@v1", "Build some/action@v1", "Other"])
def test_doubtful_steps_and_the_runners_own_are_not(name):
    assert find_step(JOB, name) is None
