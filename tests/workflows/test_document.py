import pytest

from ci_history.workflows.composer import MAX_DEPTH, MAX_NODES
from ci_history.workflows.document import compose, decode, value_of
from ci_history.workflows.model import MAX_BYTES, Unreadable


def read(text):
    return value_of(compose(text))


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *[(word, word) for word in ("on", "yes", "OFF", "1:30", "2026-01-02", "1_000")],
        *[("010", 10.0), ("3.10", 3.1), ("1e2", 100.0), ("0x1F", 31.0), ("0o17", 15.0), ("'3.10'", "3.10")],
        *[("TRUE", True), ("false", False), ("~", None), ("", None), ("''", ""), ("|-\n  5", "5")],
        *[("!!str 30", "30"), ("!!int 30", 30.0), ("!!bool true", True), ("!!null ~", None)],
    ],
)
def test_scalars_are_typed_by_yaml_1_2(written, value):
    got = read(f"key: {written}")["key"]
    assert (got, type(got)) == (value, type(value))


def bomb(levels):
    lines = [f"n{n + 1}: &n{n + 1} [*n{n}, *n{n}, *n{n}]" for n in range(levels)]
    return "\n".join(["n0: &n0 [x]", *lines])


REFUSALS = {
    "broken on line 2": "a: 1\n\tb: 2",
    "character": "a: \x00",
    "nest(ed|ing)": "[" * 100_000,
    "nested over 50": f"a: &a {'[' * 30}{']' * 30}\nb: {'[' * 30}*a{']' * 30}",
    "values": "[" + "1," * MAX_NODES + "]",
    "values, once its aliases": bomb(30),
    "text, once its aliases": f"a: &a {'9' * 100_000}\nb: [{'*a,' * 1000}]",
    "stands for itself": "a: &a [1, *a]",
    "no anchor": "a: *gone",
    "line 3 repeats a key": "a:\n  Key: 1\n  key: 2",
    "line 2 has a kind of key": "a: &a {x: 1}\nb: {<<: *a}",
    "kind of key": "[a]: 1",
    "line 1 has a tag": "a: !!python/object/apply:os.getcwd []",
    "has a tag": "a: !secret b",
    "more than one": "a: 1\n---\nb: 2",
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_what_github_refuses_is_refused_with_the_reason(reason):
    with pytest.raises(Unreadable, match=reason):
        compose(REFUSALS[reason])


def test_the_limits_themselves_are_allowed():
    assert read("[" * MAX_DEPTH + "]" * MAX_DEPTH)
    assert len(read("[" + "1," * (MAX_NODES - 1) + "]")) == MAX_NODES - 1
    assert len(decode(b"#" * MAX_BYTES)) == MAX_BYTES
    with pytest.raises(Unreadable, match="nested"):
        read("[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1))
    with pytest.raises(Unreadable, match="over 1 MB"):
        decode(b"#" * (MAX_BYTES + 1))


def test_other_encodings_are_refused():
    with pytest.raises(Unreadable, match="not UTF-8"):
        decode("a: 1".encode("utf-16"))


def test_an_alias_is_the_latest_anchor_of_its_name():
    assert read("[&a [1], *a, &a 2, *a]") == [[1], [1], 2, 2]
    first, second = compose("[&a [1], *a]").value
    assert first is second


@pytest.mark.parametrize("text", ["", "# Only a comment.\n", "---\n...\n"])
def test_a_file_can_be_empty(text):
    assert read(text) is None
