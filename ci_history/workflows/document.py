"""YAML as GitHub reads it, with the place of every node."""

import re

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from ci_history.workflows.model import MAX_BYTES, Unreadable, Value

# These are GitHub's own limits.
MAX_DEPTH = 50
MAX_NODES = 50_000  # An alias counts as all the nodes that it stands for.

_NUMBER = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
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


def compose(text: str) -> Node | None:
    """Gives None for a file that is empty, or all comments. An alias gives its anchor's node."""
    try:
        _refuse_excess(text)
        root: Node | None = yaml.compose(text, yaml.CBaseLoader)
    except yaml.MarkedYAMLError as error:
        place = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise Unreadable(f"its YAML is broken{place}: {error.problem}") from None
    except yaml.YAMLError:
        raise Unreadable("it holds a character that YAML does not allow") from None
    return root


def value_of(node: Node | None) -> Value:
    """Types scalars by YAML 1.2, in which `on` and `OFF` are strings. Every number is a float, as on GitHub."""
    if isinstance(node, MappingNode):
        return {name: value_of(value) for name, (_, value) in entries(node).items()}
    if isinstance(node, SequenceNode):
        return [value_of(item) for item in node.value]
    if node is None:
        return None
    text: str = node.value
    if isinstance(node, ScalarNode) and node.style:
        return text
    return float(text) if _NUMBER.fullmatch(text) else _WORDS.get(text, text)


def entries(node: Node | None) -> dict[str, tuple[Node, Node]]:
    """Gives a mapping's key and value nodes by name, and nothing for any other node."""
    found: dict[str, tuple[Node, Node]] = {}
    seen = set()
    for key, value in node.value if isinstance(node, MappingNode) else ():
        if not isinstance(key, ScalarNode) or key.value == "<<":
            raise Unreadable(f"line {line_of(key)} has a kind of key that GitHub does not take")
        if key.value.lower() in seen:
            raise Unreadable(f"line {line_of(key)} repeats a key")
        seen.add(key.value.lower())
        found[key.value] = key, value
    return found


def line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _refuse_excess(text: str) -> None:
    """Counts from the parser's events, so that nothing too deep or too large is ever built."""
    nodes = 0
    extents: dict[str, tuple[int, int]] = {}  # Each anchor has its number of nodes, and its height.
    open_anchors: list[tuple[str | None, int]] = []
    heights = [0]
    for event in yaml.parse(text, yaml.CBaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_anchors.append((event.anchor, nodes))
            heights.append(0)
            nodes += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, nodes_before), height = open_anchors.pop(), heights.pop() + 1
            heights[-1] = max(heights[-1], height)
            if anchor:
                extents[anchor] = nodes - nodes_before, height
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in open_anchors):
                raise Unreadable("an alias in it stands for itself")
            size, height = extents.get(event.anchor or "", (1, 0))
            nodes += size
            heights[-1] = max(heights[-1], height)
        elif isinstance(event, yaml.ScalarEvent):
            nodes += 1
        if nodes > MAX_NODES:
            raise Unreadable(f"it has over {MAX_NODES:,} values, once its aliases are filled in")
        if len(open_anchors) + heights[-1] > MAX_DEPTH:
            raise Unreadable(f"it is nested over {MAX_DEPTH} deep")
