import pytest

from ci_history.workflows.parse import parse_workflow
from ci_history.workflows.tracing import Tracer

CI = ".github/workflows/ci.yml"
CALL = "uses: ./.github/workflows/called.yml"
LATE = "strategy: {matrix: '${{ fromJSON(needs.a.outputs.b) }}'}"


def tracer(*jobs, called="jobs: {}", on="push"):
    texts = {CI: f"on: {on}\njobs:\n  " + "\n  ".join(jobs), ".github/workflows/called.yml": called}
    return Tracer({path: parse_workflow(text.encode()) for path, text in texts.items()}, "acme/app")


def found(tracer, *names):
    traces = [tracer.trace(CI, name) for name in names]
    return [trace and f"{trace.job_key} {trace.timeout_minutes or trace.limit_state}" for trace in traces]


def test_legs_follow_include_and_exclude():
    matrix = """{os: [a, b], v: [3.10, {x: true, y: ''}], exclude: [{os: B, v: {x: true}}],
      include: [{limit: 5}, {os: A, limit: 9}, {limit: 7, v: 1, os: c}]}"""
    names = tracer(f"t: {{timeout-minutes: '${{{{ matrix.limit }}}}', strategy: {{matrix: {matrix}}}}}")
    assert found(names, "t (a, 3.1)", "t (a, true)", "t (b, 3.1)", "t (c, 1, 7)") == ["t 9", "t 9", "t 5", "t 7"]
    assert found(names, "t (b, true)", "t", "t2", "t (") == ["t unknown", "t unknown", None, None]


def test_a_literal_name_beats_a_pattern_and_a_tie_has_no_answer():
    names = tracer(f"t: {{{LATE}}}", "old: {name: t (8)}", "a: {name: Same}", "b: {name: Same}", "g: {name: t}")
    assert found(names, "t (8)", "t (9)", "Same", "t") == ["old unset", "t unset", None, "g unset"]


def test_a_name_of_expressions_takes_only_its_own_legs():
    job = "%s: {name: '%s${{ matrix.n }}', strategy: {matrix: {n: [%s]}}}"
    names = tracer(job % ("a", "", "gcc-12"), job % ("b", "", "clang"), job % ("c", "Test ", "x"))
    assert found(names, "gcc-12", "clang", "gcc-9", "Test x") == ["a unset", "b unset", "a unset", "c unset"]
    assert found(names, "Test Results", "renamed", "matrix.n") == [None] * 3
    assert found(names, "Test ${{ matrix.n }}") == ["c unset"]
    assert found(tracer(f"a: {{name: '${{{{ matrix.n }}}}', {LATE}}}"), "Coverage") == [None]


def test_empty_expressions_are_trimmed_or_give_the_default_name():
    names = tracer("a: {name: '${{ matrix.no }}', strategy: {matrix: {n: [1]}}}", "b: {name: 'Go ${{ vars.x }}'}")
    assert found(names, "a (1)", "Go", "Gone") == ["a unset", "b unset", None]


def test_each_part_is_cut_by_itself():
    long = "x" * 120
    names = tracer(f"c: {{name: {long}, {CALL}}}", called=f"jobs: {{t: {{{LATE}}}, u: {{name: u{long}}}}}")
    cut = long[:97] + "... / "
    assert found(names, f"{cut}t ({long[:94]}...", f"{cut}u{long[:96]}...", f"{cut}u...") == [
        "t unset",
        "u unset",
        None,
    ]


CALLED = """
on: {workflow_call: {inputs: {limit: {type: number, default: 20}, text: {type: string}}}}
jobs:
  a: {name: in / out, timeout-minutes: '${{ inputs.limit }}'}
  b: {timeout-minutes: '${{ fromJSON(inputs.text) }}', strategy: {matrix: {n: [x]}}}
  c: {timeout-minutes: '${{ inputs.text }}'}
"""


def test_calls_pass_inputs():
    legs = "strategy: {matrix: {n: [5, 6]}}, with: {limit: '${{ matrix.n }}', text: 8}"
    jobs = f"p: {{name: x / y, {CALL}}}", f"q: {{{CALL.replace('./', '$/')}, {legs}}}"
    names = tracer(*jobs, f"r: {{name: '${{{{ 1 }}}}r', {CALL}, {legs}}}", called=CALLED)
    assert found(names, "x / y / in / out", "q (6) / in / out", "1r / in / out") == ["a 20", "a 6", "a unknown"]
    assert found(names, "q (5) / b (x)", "q (5) / b (former)", "q (5) / c") == ["b 8", "b 8", "c unknown"]
    assert found(names, "x / y", "x / y / gone") == [None, None]
    assert names.trace(CI, "q (5) / c").path.endswith("called.yml")


def test_dispatch_inputs_do_not_decide_a_limit():
    on = "{workflow_dispatch: {inputs: {n: {type: number, default: 5}}}}"
    assert found(tracer("a: {timeout-minutes: '${{ inputs.n || 9 }}'}", on=on), "a") == ["a unknown"]


@pytest.mark.parametrize(("limit", "expected"), [("7.9", "a 7"), ("0", "a unknown"), ("1e99", "a unknown")])
def test_odd_limits(limit, expected):
    assert found(tracer(f"a: {{timeout-minutes: {limit}}}"), "a") == [expected]


def test_files_that_are_not_at_hand_give_no_answer():
    remote = "far: {uses: acme/lib/.github/workflows/called.yml@v1}"
    own = remote.replace("lib", "app")
    assert found(tracer(own, called=CALLED), "far / c") == ["c unknown"]
    names = tracer(remote, "a: {name: 'f${{ vars.x }}'}", called=CALLED)
    assert found(names, "far / c") == [None]
    assert names.trace("dynamic/pages/build", "fa") is None
    assert names.trace(f"other/app/{CI}@main", "fa") is None
    assert names.trace(f"Acme/app/{CI}@main", "fa").job_key == "a"


def test_cycles_fan_out_and_many_gaps_end():
    loop = f"{{name: '${{{{ vars.x }}}}', {CALL}}}"
    names = tracer(f"a: {loop}", called=f"jobs: {{a: {loop}, b: {loop}, c: {{}}}}")
    assert found(names, "a / " * 200 + "c") == [None]
    assert found(tracer("a: {name: '" + "a${{ vars.x }}" * 200 + "b'}"), "a" * 1000) == [None]
    axes = ", ".join(f"k{n}: [1, 2, 3]" for n in range(40))
    assert found(tracer(f"a: {{strategy: {{matrix: {{{axes}}}}}}}", "b: {}"), "b") == ["b unset"]
