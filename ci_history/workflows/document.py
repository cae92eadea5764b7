"""YAML as GitHub reads it, with the place of every node."""

from functools import lru_cache

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from ci_history.workflows.composer import STRING_TAG, Composer
from ci_history.workflows.model import MAX_BYTES, Unreadable, Value
from ci_history.workflows.values import parse_number

_WORDS: dict[str, Value] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}


def decode(content: bytes) -> str:
    """Drops a BOM, since the marks of nodes do not count it."""
    if len(content) > MAX_BYTES:
        raise Unreadable(f"it is over {MAX_BYTES >> 20} MB")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Unreadable("it is not UTF-8 text") from None


@lru_cache(maxsize=1)  # A patch reads the same text several times in a row. No caller changes a node.
def compose(text: str) -> Node | None:
    """Gives None for a file that is empty, or all comments. An alias gives its anchor's node."""
    composer = Composer(text)
    try:
        return composer.document()
    except yaml.MarkedYAMLError as error:
        place = f" on line {composer.in_git_lines(error.problem_mark).line + 1}" if error.problem_mark else ""
        raise Unreadable(f"its YAML is broken{place}: {error.problem}") from None
    except yaml.YAMLError:
        raise Unreadable("it holds a character that YAML does not allow") from None


def value_of(node: Node | None) -> Value:
    """Types scalars by YAML 1.2, in which `on` and `OFF` are strings. Every number is a float, as on GitHub."""
    if isinstance(node, MappingNode):
        return {name: value_of(value) for name, (_, value) in entries(node).items()}
    if isinstance(node, SequenceNode):
        return [value_of(item) for item in node.value]
    if node is None:
        return None
    text: str = node.value
    if node.tag == STRING_TAG or (isinstance(node, ScalarNode) and node.style):
        return text
    number = parse_number(text)
    return _WORDS.get(text, text) if number is None else number


def entries(node: Node | None) -> dict[str, tuple[Node, Node]]:
    """Gives a mapping's key and value nodes by name, and nothing for any other node."""
    return {key.value: (key, value) for key, value in node.value} if isinstance(node, MappingNode) else {}


def line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1
