"""The values of GitHub's expression language, with one more for what the files do not tell."""

import math
import re
from enum import Enum
from typing import TypeAlias


class Unknown(Enum):
    UNKNOWN = "unknown"


UNKNOWN = Unknown.UNKNOWN
Result: TypeAlias = "str | float | bool | list[Result] | dict[str, Result] | Unknown | None"

_DECIMAL = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_HEX_OR_OCTAL = re.compile(r"0x[0-9a-fA-F]{1,8}|0o[0-7]{1,11}")


class PartlyKnown(dict[str, Result]):
    """An object whose missing properties are unknown, and not null."""


def parse_number(text: str) -> float | None:
    if _HEX_OR_OCTAL.fullmatch(text):
        return float(int(text, 0))
    return float(text) if _DECIMAL.fullmatch(text) else None


def to_number(value: Result) -> float:
    if isinstance(value, str):
        number = parse_number(value.strip() or "0")
        return math.nan if number is None else number
    if isinstance(value, bool | float):
        return float(value)
    return 0.0 if value is None else math.nan


def to_text(value: Result) -> str | Unknown:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return f"{value:.15G}"
    return "" if value is None else UNKNOWN


def is_truthy(value: Result) -> bool:
    return value not in (None, False, "")


def equal(left: Result, right: Result) -> bool | Unknown:
    """Strings ignore case, and values of different types are compared as numbers."""
    if left is UNKNOWN or right is UNKNOWN:
        return UNKNOWN
    if isinstance(left, str) and isinstance(right, str):
        return left.upper() == right.upper()
    if isinstance(left, list | dict) and isinstance(right, list | dict):
        return UNKNOWN  # GitHub asks whether they are the same instance.
    return to_number(left) == to_number(right)


def member(container: Result, key: Result) -> Result:
    """Gives a property, whatever its case, or an item."""
    if isinstance(container, dict) and isinstance(key, str) and key in container:
        return container[key]
    if container is UNKNOWN or key is UNKNOWN:
        return UNKNOWN
    if isinstance(container, list):
        index = to_number(key)
        return container[int(index)] if 0 <= index < len(container) else None
    name = to_text(key)
    if not isinstance(container, dict) or name is UNKNOWN:
        return None
    missing = UNKNOWN if isinstance(container, PartlyKnown) else None
    return next((value for other, value in container.items() if other.upper() == name.upper()), missing)


def leaves(value: Result) -> list[Result]:
    if isinstance(value, dict):
        value = list(value.values())
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, list) else [value]
