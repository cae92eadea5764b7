import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ci_history.workflows.expressions import evaluate, render
from ci_history.workflows.values import UNKNOWN, PartlyKnown

CONTEXTS = PartlyKnown(matrix={"os": "Linux", "list": [1.0, "b"], "a-b": 0.0, "late": UNKNOWN})


def value(expression):
    return evaluate("${{ " + expression + " }}", CONTEXTS)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        *[("MATRIX.OS == 'linux' && 50 || 40", 50.0), ("matrix.a-b || -2.5e1", -25.0), ("matrix.gone.deeper", None)],
        *[("true || false && false", True), ("(true || false) && false", False), ("!matrix.os != false", False)],
        *[("'1' == 1", True), ("null == ''", True), ("'x' == 0", False), ("'a' < 'B'", True), ("'10' >= 9", True)],
        *[("matrix['list'][1]", "b"), ("matrix.list[2]", None), ("'it''s }}'", "it's }}"), ("0xff", 255.0)],
        *[("contains(matrix.list, 'B')", True), ("contains('abc', 'D')", False), ("join(matrix.list)", "1,b")],
        *[("startsWith(matrix.os, 'li')", True), ("endsWith(matrix.os, 'li')", False), ("toJSON(3)", "3")],
        *[("format('{{{0}}}{1}', 3.10, true)", "{3.1}true"), ("fromJSON('{\"a\": 7}').a", 7.0)],
        *[("case(false, 1, true, 2, 3)", 2.0), ("false && vars.x", False), ("5 || vars.x", 5.0)],
        *[(text, UNKNOWN) for text in ("vars.x || 5", "!needs.a", "1 < matrix.late", "matrix.list.*.x", "always()")],
        *[(text, UNKNOWN) for text in ("", "1 +", "1 2", "(1", "'open", "fromJSON('{')", "contains(1)")],
    ],
)
def test_expressions(expression, expected):
    assert (value(expression), type(value(expression))) == (expected, type(expected))


def test_an_unknown_hides_only_itself():
    assert render("a ${{ vars.x }}${{ matrix.os }}", CONTEXTS) == ["a ", UNKNOWN, "Linux"]


def test_what_is_too_deep_or_too_long_is_unknown():
    doubling = "format('{0}{0}', " * 40 + "'x'" + ")" * 40
    deep = ["(" * 5000 + "1" + ")" * 5000, "!" * 5000 + "1", "1" + "&&1" * 5000, "matrix" + ".a" * 5000]
    for expression in (doubling, *deep, f"'{'x' * 30_000}'", f"fromJSON('{'[' * 9000}{']' * 9000}')"):
        assert value(expression) is UNKNOWN


TOKENS = [*"()[].,!<*'1", "&&", "==", "matrix", "list", "join(", "format(", "fromJSON(", "'{0}'", "1e999", "}}", "${{"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(TOKENS), max_size=9))
def test_any_text_renders(tokens):
    pieces = render("${{" + " ".join(tokens) + "}}", CONTEXTS)
    assert all(piece is UNKNOWN or isinstance(piece, str) for piece in pieces)
