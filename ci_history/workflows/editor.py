"""Changes settings of a workflow file by splicing its text, so that every other byte stays."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any

from yaml import CollectionNode, MappingNode, Node, SequenceNode

from ci_history.workflows.document import compose, decode, entries, value_of
from ci_history.workflows.model import Unreadable, Value
from ci_history.workflows.parse import parse_workflow

Route = tuple[str | int, ...]  # These keys and indexes lead from the top of the file to a node.

_LINE_END = re.compile(r"\r\n|\r|\n")
_GENERATED = re.compile(
    r"""
      @generated | \bauto-?generated\b | \b(automatically|auto|code)\ generated\b | \bgenerated\ (file|automatically)\b
    | \b(file|workflow)\ (is|was|has\ been)\ generated\b
    | ^\W*(generated\ (by|from|with|using)|created\ (with|using))\b
    | \b(do\ not|don't)\ (manually\ )?(edit|modify)\b
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Declined(Exception):
    """The change is not safe to make. The message is a clause, such as "its limit is an expression"."""


@dataclass(frozen=True)
class Splice:
    start: int
    end: int
    text: str
    route: Route
    meaning: Value  # This is what the setting is to be afterwards. None removes it.
    line: int


class Editor:
    """Makes splices, and then applies them all at once, so that many edits cost no more parsing than one."""

    def __init__(self, content: bytes) -> None:
        self.workflow = parse_workflow(content)
        self._bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        self._text = self.workflow.text
        self._root = compose(self._text)

    def replace(self, route: Route, written: str, meaning: Value) -> Splice:
        """Replaces a scalar. Its anchor, if any, and its comment stay."""
        node = self._editable(route)
        start, end = node.start_mark.index, self._end_of(node)
        if anchor := re.match(r"&\S+\s+", self._text[start:end]):
            start += anchor.end()
        return Splice(start, end, written, route, meaning, node.start_mark.line + 1)

    def replace_with_block(self, route: Route, lines: Sequence[str], meaning: Value) -> Splice:
        """Turns `key: scalar` into a mapping. The comment beside the scalar stays with the first of the lines."""
        node = self._editable(route)
        key, _ = entries(self._editable(route[:-1]))[str(route[-1])]
        start, end = key.end_mark.index, self._end_of(node)
        line_end = self._end_of_line(end)
        indent = self._line_break_at(end) + " " * key.start_mark.column + self._indent
        first, *rest = lines
        written = f":{indent}{first}{self._text[end:line_end]}" + "".join(indent + line for line in rest)
        return Splice(start, line_end, written, route, meaning, key.start_mark.line + 1)

    def add_after(self, neighbours: Sequence[str], route: Route, lines: Sequence[str], meaning: Value) -> Splice:
        """Adds lines below the first of these keys that takes one line, or else at the top of the mapping."""
        siblings = entries(self._editable(route[:-1]))
        first_key, _ = next(iter(siblings.values()))
        indent = " " * first_key.start_mark.column
        for key, value in (siblings[name] for name in neighbours if name in siblings):
            if key.start_mark.line == value.end_mark.line:
                at = self._end_of_line(value.end_mark.index)
                written = "".join(self._line_break_at(at) + indent + line for line in lines)
                return Splice(at, at, written, route, meaning, key.start_mark.line + 2)
        at = first_key.start_mark.index
        written = "".join(line + self._line_break_at(at) + indent for line in lines)
        return Splice(at, at, written, route, meaning, first_key.start_mark.line + 1)

    def add_above_jobs(self, name: str, lines: Sequence[str], meaning: Value) -> Splice:
        """Adds a block at the top level, spaced as `jobs` is."""
        key, _ = entries(self._editable(()))["jobs"]
        margin = " " * key.start_mark.column
        block = [margin + line for line in lines]
        above = self._text[: key.start_mark.index - len(margin)].splitlines(keepends=True)
        while above and above[-1].startswith(f"{margin}#"):  # Such a comment is about the jobs.
            above.pop()
        if above and not above[-1].strip():
            block.append("")
        at, line_break = sum(map(len, above)), self._line_break_at(key.start_mark.index)
        return Splice(at, at, "".join(line + line_break for line in block), (name,), meaning, len(above) + 1)

    def remove(self, route: Route) -> Splice:
        """Removes a key with its value, and the lines that they stand on."""
        node = self._editable(route)
        key, _ = entries(self._editable(route[:-1]))[str(route[-1])]
        start, end = key.start_mark.index - key.start_mark.column, self._end_of_line(self._end_of(node))
        return Splice(start, end + len(self._line_break_at(end)), "", route, None, key.start_mark.line + 1)

    def block(self, name: str, lines: Sequence[str]) -> list[str]:
        """Gives a key with these lines below it, indented as the file's jobs are."""
        return [f"{name}:", *(self._indent + line for line in lines)]

    def apply(self, splices: Sequence[Splice]) -> bytes:
        """Parses the result, and refuses it unless those places alone have new values."""
        pieces, position, intended = [], 0, value_of(self._root)
        for splice in sorted(splices, key=lambda splice: splice.start):
            pieces += [self._text[position : splice.start], splice.text]
            position = splice.end
            _set(intended, splice.route, splice.meaning)
        patched = self._bom + "".join([*pieces, self._text[position:]]).encode()
        try:
            is_as_intended = value_of(compose(decode(patched))) == intended
        except Unreadable:
            is_as_intended = False
        if not is_as_intended:
            raise Declined("the file's layout is unusual, and the edit would change something else")
        return patched

    def _editable(self, route: Route) -> Node:
        if self._is_generated:
            raise Declined("the file says that it is generated, so change its source")
        assert self._root  # It has been parsed as a workflow.
        nodes = [self._root]
        for part in route:
            nodes.append(nodes[-1].value[part] if isinstance(part, int) else self._entries(nodes[-1])[part][1])
        if any(self._uses[id(node)] > 1 for node in nodes):
            raise Declined("it is shared through a YAML anchor, so other places would change too")
        if any(isinstance(node, CollectionNode) and node.flow_style for node in nodes):
            raise Declined("it is written in YAML's flow style, with { } or [ ]")
        return nodes[-1]

    def _entries(self, node: Node) -> dict[str, tuple[Node, Node]]:
        return self._jobs if node is entries(self._root)["jobs"][1] else entries(node)

    @cached_property
    def _jobs(self) -> dict[str, tuple[Node, Node]]:
        """A file can have thousands, and each edit looks one up."""
        return entries(entries(self._root)["jobs"][1])

    @cached_property
    def _uses(self) -> Counter[int]:
        return Counter(map(id, _walk(self._root)))

    @cached_property
    def _is_generated(self) -> bool:
        """Generators say so in the comments that open the file."""
        lines = map(str.strip, self._text.splitlines())
        heading = takewhile(lambda line: not line or line.startswith(("#", "---")), lines)
        return any(_GENERATED.search(line) for line in heading)

    @cached_property
    def _indent(self) -> str:
        key, _ = entries(self._root)["jobs"]
        job_key, _ = next(iter(self._jobs.values()), (key, None))
        is_below = job_key.start_mark.line > key.start_mark.line
        return " " * (int(job_key.start_mark.column - key.start_mark.column) if is_below else 0) or "  "

    def _end_of(self, node: Node) -> int:
        """A block's own mark lies past the blank lines and comments that follow it."""
        while isinstance(node, MappingNode) and node.value:
            node = node.value[-1][1]
        start = int(node.start_mark.index)
        return start + len(self._text[start : node.end_mark.index].rstrip())

    def _end_of_line(self, index: int) -> int:
        line_end = _LINE_END.search(self._text, index)
        return line_end.start() if line_end else len(self._text)

    def _line_break_at(self, index: int) -> str:
        """A file may mix line ends, so a new line ends as its neighbour does."""
        if own := _LINE_END.search(self._text, index):
            return own[0]
        earlier: list[str] = _LINE_END.findall(self._text)
        return earlier[-1] if earlier else "\n"


def _set(document: Any, route: Route, meaning: Value) -> None:
    for part in route[:-1]:
        document = document[part]
    if meaning is None:
        del document[route[-1]]
    else:
        document[route[-1]] = meaning


def _walk(node: Node | None) -> Iterator[Node | None]:
    """Gives an anchor's node once more for each alias of it."""
    yield node
    if isinstance(node, MappingNode):
        for key, value in node.value:
            yield key
            yield from _walk(value)
    elif isinstance(node, SequenceNode):
        for item in node.value:
            yield from _walk(item)
