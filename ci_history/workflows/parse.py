"""A workflow file's bytes become its jobs, limits and groups."""

import re
import textwrap
from functools import partial

from yaml import MappingNode, Node, ScalarNode, SequenceNode

from ci_history.workflows.document import compose, decode, entries, line_of, value_of
from ci_history.workflows.model import JobDefinition, Setting, StepDefinition, Unreadable, Value, WorkflowFile

_KEY_AND_ALIAS = re.compile(r"[^:]*:\s*\*[^\s,\]}]+")


def parse_workflow(content: bytes) -> WorkflowFile:
    """Raises Unreadable, with the reason."""
    text = decode(content)
    top = _Mapping(text, compose(text))
    if not isinstance(top.node("jobs"), MappingNode):
        raise Unreadable("it has no jobs")
    jobs = {name: _job(text, key, body) for name, (key, body) in entries(top.node("jobs")).items()}
    return WorkflowFile(
        top.string("name"), _triggers(top.value("on")), top.setting("concurrency"), jobs, text, top.setting("on")
    )


class _Mapping:
    def __init__(self, text: str, node: Node | None) -> None:
        self._text = text
        self._entries = entries(node)

    def node(self, name: str) -> Node | None:
        return self._entries[name][1] if name in self._entries else None

    def value(self, name: str) -> Value:
        return value_of(self.node(name))

    def string(self, name: str) -> str | None:
        node = self.node(name)
        return node.value if isinstance(node, ScalarNode) and value_of(node) is not None else None

    def setting(self, name: str) -> Setting | None:
        if name not in self._entries:
            return None
        key, value = self._entries[name]
        return Setting(line_of(key), value_of(value), partial(_quote, self._text, key, value))


def _quote(text: str, key: Node, value: Node) -> str:
    start, end = key.start_mark.index, value.end_mark.index
    # An alias's node lies at its anchor, before the key, so then the alias itself is quoted.
    if value.start_mark.index < key.end_mark.index:
        alias = _KEY_AND_ALIAS.match(text, start)
        end = alias.end() if alias else key.end_mark.index
    lines = re.split(r"\r?\n", text[start:end])
    while not lines[-1].strip() or lines[-1].lstrip().startswith("#"):  # A block runs on to the next key.
        lines.pop()
    return textwrap.dedent(" " * key.start_mark.column + "\n".join(lines)) if lines[1:] else lines[0]


def _triggers(on: Value) -> dict[str, Value]:
    if isinstance(on, dict):
        return on
    return {event: None for event in (on if isinstance(on, list) else [on]) if isinstance(event, str)}


def _job(text: str, key: Node, body: Node) -> JobDefinition:
    if not isinstance(body, MappingNode):
        raise Unreadable(f"the job on line {line_of(key)} has no settings")
    job = _Mapping(text, body)
    inputs, strategy, steps = job.value("with"), job.value("strategy"), job.node("steps")
    step_nodes = steps.value if isinstance(steps, SequenceNode) else ()
    return JobDefinition(
        key=key.value,
        line=line_of(key),
        name=job.string("name"),
        uses=job.string("uses"),
        inputs=inputs if isinstance(inputs, dict) else {},
        matrix=strategy.get("matrix") if isinstance(strategy, dict) else strategy,
        limit=job.setting("timeout-minutes"),
        concurrency=job.setting("concurrency"),
        environment=job.setting("environment"),
        steps=tuple(_step(text, index, node) for index, node in enumerate(step_nodes)),
        may_be_skipped=job.node("if") is not None or job.node("needs") is not None,
    )


def _step(text: str, index: int, node: Node) -> StepDefinition:
    step = _Mapping(text, node)
    return StepDefinition(
        index=index,
        line=line_of(node),
        name=step.string("name"),
        uses=step.string("uses"),
        run=step.string("run"),
        limit=step.setting("timeout-minutes"),
        is_background=step.value("background") is True,
        has_condition=step.node("if") is not None,
    )
