"""Builds nodes from the YAML parser's events. PyYAML's own composer has no bounds, and refuses a reused anchor."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import yaml
from yaml import MappingNode, Mark, Node, ScalarNode, SequenceNode

from ci_history.workflows.model import MAX_BYTES, Unreadable

# These two are GitHub's own limits. An alias counts as all that it stands for.
MAX_DEPTH = 50
MAX_NODES = 50_000
MAX_CHARACTERS = 4 * MAX_BYTES

STRING_TAG = "tag:yaml.org,2002:str"
_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map")}
_ODD_BREAK = re.compile("[\x85\u2028\u2029]|\r(?!\n)")


@dataclass(slots=True)
class _Built:
    node: Node
    nodes: int
    characters: int
    height: int


class Composer:
    def __init__(self, text: str) -> None:
        self._events = yaml.parse(text, yaml.CBaseLoader)
        self._anchors: dict[str, _Built | None] = {}  # An anchor has None until its node is whole.
        self._odd_breaks = [found.start() for found in _ODD_BREAK.finditer(text)]
        self._nodes = self._characters = 0

    def document(self) -> Node | None:
        root = None
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                if root is not None:
                    raise Unreadable("it holds more than one YAML document")
                root = self._build(next(self._events), depth=0).node
        return root

    def in_git_lines(self, mark: Any) -> Any:
        """YAML also ends a line at a lone CR and at some Unicode breaks. Git does not."""
        if not self._odd_breaks:
            return mark
        line = mark.line - bisect_left(self._odd_breaks, mark.index)
        return Mark(mark.name, mark.index, line, mark.column, None, 0)

    def _build(self, event: Any, depth: int) -> _Built:
        start = self.in_git_lines(event.start_mark)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise Unreadable(f"line {start.line + 1} has an alias with no anchor")
            built = self._anchors[event.anchor]
            if built is None:
                raise Unreadable("an alias in it stands for itself")
            self._count(built.nodes, built.characters, depth + built.height)
            return built

        if event.tag is not None and event.tag not in _TAGS:
            raise Unreadable(f"line {start.line + 1} has a tag that GitHub does not take")
        if event.anchor:
            self._anchors[event.anchor] = None
        if isinstance(event, yaml.ScalarEvent):
            self._count(1, len(event.value), depth)
            node = ScalarNode(event.tag or "", event.value, start, self.in_git_lines(event.end_mark), event.style)
            built = _Built(node, 1, len(event.value), 0)
        else:
            built = self._collection(event, start, depth + 1)
        if event.anchor and self._anchors[event.anchor] is None:
            self._anchors[event.anchor] = built
        return built

    def _collection(self, opening: Any, start: Any, depth: int) -> _Built:
        nodes_before, characters_before = self._nodes, self._characters
        self._count(1, 0, depth)
        items, height = [], 0
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            item = self._build(event, depth)
            items.append(item.node)
            height = max(height, item.height)
        end = self.in_git_lines(event.end_mark)
        node: Node
        if isinstance(opening, yaml.MappingStartEvent):
            _check_keys(items[::2])
            node = MappingNode("", list(zip(items[::2], items[1::2], strict=True)), start, end, opening.flow_style)
        else:
            node = SequenceNode("", items, start, end, opening.flow_style)
        return _Built(node, self._nodes - nodes_before, self._characters - characters_before, height + 1)

    def _count(self, nodes: int, characters: int, depth: int) -> None:
        self._nodes += nodes
        self._characters += characters
        if self._nodes > MAX_NODES:
            raise Unreadable(f"it has over {MAX_NODES:,} values, once its aliases are filled in")
        if self._characters > MAX_CHARACTERS:
            raise Unreadable(f"it has over {MAX_CHARACTERS >> 20} MB of text, once its aliases are filled in")
        if depth > MAX_DEPTH:
            raise Unreadable(f"it is nested over {MAX_DEPTH} deep")


def _check_keys(keys: list[Node]) -> None:
    seen = set()
    for key in keys:
        if not isinstance(key, ScalarNode) or key.value == "<<":
            raise Unreadable(f"line {key.start_mark.line + 1} has a kind of key that GitHub does not take")
        if key.value.lower() in seen:
            raise Unreadable(f"line {key.start_mark.line + 1} repeats a key")
        seen.add(key.value.lower())
