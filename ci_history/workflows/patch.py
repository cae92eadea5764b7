"""Changes one setting of a workflow file by splicing its text, so that every other byte stays."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from yaml import CollectionNode, MappingNode, Node, SequenceNode

from ci_history.workflows.document import compose, decode, entries, value_of
from ci_history.workflows.model import Unreadable, Value

Place = tuple[str | int, ...]  # These keys and indexes lead from the top of the file to a node.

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


class Editor:
    """Each change gives the whole new file, and leaves the editor as it was."""

    def __init__(self, content: bytes) -> None:
        self._bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        self._text = decode(content)
        self._root = compose(self._text)

    def replace(self, place: Place, written: str, meaning: Value) -> bytes:
        """Replaces a scalar that has no quotes. Its anchor, if any, and its comment stay."""
        node = self._editable(place)
        end = node.end_mark.index
        return self._splice(end - len(node.value), end, written, place, meaning)

    def add_after(self, neighbours: Sequence[str], place: Place, written: str, meaning: Value) -> bytes:
        """Adds a line below the first of these keys that takes one line, or else at the top of the mapping."""
        siblings = entries(self._editable(place[:-1]))
        first_key, _ = next(iter(siblings.values()))
        indent, line = " " * first_key.start_mark.column, f"{place[-1]}: {written}"
        for key, value in (siblings[name] for name in neighbours if name in siblings):
            if key.start_mark.line == value.end_mark.line:
                line_end = _LINE_END.search(self._text, value.end_mark.index)
                at = line_end.start() if line_end else len(self._text)
                return self._splice(at, at, self._line_end_at(at) + indent + line, place, meaning)
        at = first_key.start_mark.index
        return self._splice(at, at, line + self._line_end_at(at) + indent, place, meaning)

    def add_above_jobs(self, name: str, settings: dict[str, str], meaning: Value) -> bytes:
        """Adds a block at the top level, indented and spaced as `jobs` is."""
        key, jobs = entries(self._editable(()))["jobs"]
        margin = key.start_mark.column
        job_key, _ = next(iter(entries(jobs).values()), (key, None))
        is_indented = job_key.start_mark.line > key.start_mark.line and job_key.start_mark.column > margin
        indent = " " * (job_key.start_mark.column if is_indented else margin + 2)
        lines = [f"{' ' * margin}{name}:", *(f"{indent}{setting}: {value}" for setting, value in settings.items())]

        above = self._text[: key.start_mark.index - margin].splitlines(keepends=True)
        while above and above[-1].startswith(" " * margin + "#"):  # Such a comment is about the jobs.
            above.pop()
        if above and not above[-1].strip():
            lines.append("")
        at, line_end = sum(map(len, above)), self._line_end_at(key.start_mark.index)
        return self._splice(at, at, "".join(line + line_end for line in lines), (name,), meaning)

    def _editable(self, place: Place) -> Node:
        if _is_generated(self._text):
            raise Declined("the file says that it is generated, so change its source")
        assert self._root  # The caller has found the place in it.
        route = [self._root]
        for part in place:
            route.append(route[-1].value[part] if isinstance(part, int) else entries(route[-1])[part][1])
        uses = Counter(map(id, _walk(self._root)))
        if any(uses[id(node)] > 1 for node in route):
            raise Declined("it is shared through a YAML anchor, so other places would change too")
        if any(isinstance(node, CollectionNode) and node.flow_style for node in route):
            raise Declined("it is written in YAML's flow style, with { } or [ ]")
        return route[-1]

    def _line_end_at(self, index: int) -> str:
        """A file may mix line ends, so a new line ends as its neighbour does."""
        if own := _LINE_END.search(self._text, index):
            return own[0]
        earlier: list[str] = _LINE_END.findall(self._text)
        return earlier[-1] if earlier else "\n"

    def _splice(self, start: int, end: int, written: str, place: Place, meaning: Value) -> bytes:
        """Parses the result, and refuses it unless that one place alone has a new value."""
        patched = self._bom + (self._text[:start] + written + self._text[end:]).encode()
        intended = value_of(self._root)
        parent: Any = intended
        for part in place[:-1]:
            parent = parent[part]
        parent[place[-1]] = meaning
        try:
            is_as_intended = value_of(compose(decode(patched))) == intended
        except Unreadable:
            is_as_intended = False
        if not is_as_intended:
            raise Declined("the file's layout is unusual, and the edit would change something else")
        return patched


def _walk(node: Node) -> Iterator[Node]:
    """Gives an anchor's node once more for each alias of it."""
    yield node
    if isinstance(node, MappingNode):
        for key, value in node.value:
            yield key
            yield from _walk(value)
    elif isinstance(node, SequenceNode):
        for item in node.value:
            yield from _walk(item)


def _is_generated(text: str) -> bool:
    """Generators say so in the comments that open the file."""
    lines = map(str.strip, text.splitlines())
    heading = takewhile(lambda line: not line or line.startswith(("#", "---")), lines)
    return any(_GENERATED.search(line) for line in heading)
