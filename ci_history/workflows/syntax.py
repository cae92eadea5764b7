"""The text of an expression becomes a tree."""

import re
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from ci_history.workflows.values import UNKNOWN, Result, parse_number

# These are GitHub's own limits.
MAX_LENGTH = 21_000
MAX_DEPTH = 50

_STRING = r"'(?:[^']|'')*+'"
_NAME = re.compile(r"[A-Za-z_][\w-]*")
_TOKEN = re.compile(rf"{_STRING}|{_NAME.pattern}|[-+]?[0-9](?:[eE][-+]|[\w.])*|[=!<>]=|&&|\|\||\S")
_EMBEDDED = re.compile(rf"\$\{{\{{((?:{_STRING}|[^'}}]|\}}(?!\}}))*+)\}}\}}")
_KEYWORDS: dict[str, Result] = {"true": True, "false": False, "null": None}
_PRECEDENCE = {"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 4, "<=": 4, ">": 4, ">=": 4}


class Constant(NamedTuple):
    value: Result


class Context(NamedTuple):
    name: str


class Operation(NamedTuple):
    name: str  # This is an operator, "[]" for a property or an item, or a function's name in lower case.
    operands: tuple["Expression", ...]


Expression: TypeAlias = Constant | Context | Operation


class _Invalid(Exception):
    pass


@lru_cache(maxsize=4096)
def parse_template(text: str) -> tuple[str | Expression, ...]:
    """Splits text into what is literal and what is in `${{ }}`. An expression that cannot be read is unknown."""
    if "${{" in text and len(text) > MAX_LENGTH:
        return (Constant(UNKNOWN),)
    parts: list[str | Expression] = []
    position = 0
    while (start := text.find("${{", position)) >= 0:
        embedded = _EMBEDDED.match(text, start)
        if not embedded:
            return (Constant(UNKNOWN),)
        parts += [text[position:start], _parse(embedded[1])]
        position = embedded.end()
    return tuple(part for part in (*parts, text[position:]) if part != "")


def _parse(text: str) -> Expression:
    try:
        return _Parser(text).whole()
    except _Invalid:
        return Constant(UNKNOWN)


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens: list[str] = _TOKEN.findall(text)[::-1]

    def whole(self) -> Expression:
        expression = self._binary(depth=0)
        if self._tokens:
            raise _Invalid
        return expression

    def _binary(self, depth: int, above: int = 0) -> Expression:
        left = self._operand(depth)
        while self._tokens and _PRECEDENCE.get(self._tokens[-1], 0) > above:
            operator = self._next()
            left = Operation(operator, (left, self._binary(depth + 1, _PRECEDENCE[operator])))
        return left

    def _operand(self, depth: int) -> Expression:
        if depth > MAX_DEPTH:
            raise _Invalid
        if self._take("!"):
            return Operation("!", (self._operand(depth + 1),))
        operand = self._primary(depth)
        while True:
            if self._take("."):
                name = self._next()
                # The filter `.*` is not evaluated.
                operand = Operation("[]", (operand, Constant(name if _NAME.fullmatch(name) else UNKNOWN)))
            elif self._take("["):
                operand = Operation("[]", (operand, self._enclosed(depth, "]")))
            else:
                return operand

    def _primary(self, depth: int) -> Expression:
        token = self._next()
        if token == "(":
            return self._enclosed(depth, ")")
        if token.startswith("'"):
            return Constant(token[1:-1].replace("''", "'"))
        if token in _KEYWORDS:
            return Constant(_KEYWORDS[token])
        if (number := parse_number(token)) is not None:
            return Constant(number)
        if not _NAME.fullmatch(token):
            raise _Invalid
        return Operation(token.lower(), self._arguments(depth)) if self._take("(") else Context(token)

    def _arguments(self, depth: int) -> tuple[Expression, ...]:
        arguments: list[Expression] = []
        while not self._take(")"):
            if arguments and not self._take(","):
                raise _Invalid
            arguments.append(self._binary(depth + 1))
        return tuple(arguments)

    def _enclosed(self, depth: int, closer: str) -> Expression:
        expression = self._binary(depth + 1)
        if not self._take(closer):
            raise _Invalid
        return expression

    def _take(self, token: str) -> bool:
        return self._tokens[-1:] == [token] and bool(self._tokens.pop())

    def _next(self) -> str:
        if not self._tokens:
            raise _Invalid
        return self._tokens.pop()
