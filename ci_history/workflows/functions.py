"""The functions of the expression language. Those that need a run, such as `hashFiles`, give unknown."""

import json
import re

from ci_history.workflows.syntax import MAX_DEPTH, MAX_LENGTH
from ci_history.workflows.values import UNKNOWN, PartlyKnown, Result, Unknown, equal, leaves, to_text

_PLACEHOLDER = re.compile(r"(\{\{|\}\}|\{[0-9]{1,3}\})")


def call(name: str, arguments: list[Result]) -> Result:
    match name, arguments:
        case "contains", [list(items), wanted]:
            answers = [equal(item, wanted) for item in items]
            return True if True in answers else UNKNOWN if UNKNOWN in answers else False
        case "join", [list(items)]:
            return _join(items, ",")
        case "join", [list(items), separator]:
            return _join(items, separator)
        case "tojson", [value]:
            return _to_json(value)
        case "case", [bool(condition), value, *rest] if 0 < len(rest) < 255:
            return value if condition else rest[0] if len(rest) == 1 else call(name, rest)

    texts = [text for text in map(to_text, arguments) if text is not UNKNOWN]
    if len(texts) < len(arguments):
        return UNKNOWN
    match name, texts:
        case "contains", [text, part]:
            return part.upper() in text.upper()
        case "startswith", [text, part]:
            return text.upper().startswith(part.upper())
        case "endswith", [text, part]:
            return text.upper().endswith(part.upper())
        case "join", [text] | [text, _]:
            return text
        case "format", [template, *values]:
            fillings = {"{{": "{", "}}": "}"} | {f"{{{index}}}": value for index, value in enumerate(values)}
            return concatenate([fillings.get(piece, piece) for piece in _PLACEHOLDER.split(template)])
        case "fromjson", [text]:
            return _from_json(text)
    return UNKNOWN


def concatenate(pieces: list[str | Unknown]) -> str | Unknown:
    """The length is bounded, since nested calls could double it many times."""
    known = [piece for piece in pieces if piece is not UNKNOWN]
    return "".join(known) if len(known) == len(pieces) and sum(map(len, known)) <= MAX_LENGTH else UNKNOWN


def _join(items: list[Result], separator: Result) -> str | Unknown:
    return concatenate([to_text(piece) for item in items for piece in (separator, item)][1:])


def _to_json(value: Result) -> str | Unknown:
    if isinstance(value, PartlyKnown) or UNKNOWN in leaves(value):
        return UNKNOWN
    return concatenate([json.dumps(_with_integers(value), indent=2, ensure_ascii=False)])


def _with_integers(value: Result) -> object:
    if isinstance(value, dict):
        return {key: _with_integers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_integers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _from_json(text: str) -> Result:
    try:
        value: Result = json.loads(text, parse_int=float)
        return value if _height(value) <= MAX_DEPTH else UNKNOWN
    except (ValueError, RecursionError):
        return UNKNOWN


def _height(value: Result) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_height, value), default=0) if isinstance(value, list) else 0
