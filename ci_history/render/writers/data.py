"""Writes JSON and CSV."""

import csv
import json
from collections.abc import Iterable, Sequence
from typing import TextIO

from ci_history.render.writers.text import visible, without_commands

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_json(document: object, out: TextIO) -> None:
    """ASCII only, so that no name can act on a terminal."""
    out.write(without_commands(json.dumps(document, indent=2)))
    out.write("\n")


def write_json_rows(columns: Sequence[str], rows: Iterable[Sequence[object]], out: TextIO) -> None:
    """An array of objects, written as the rows come."""
    keys: list[str] = []
    for column in columns:
        keys.append(f"{column}_{len(keys) + 1}" if column in keys else column)
    out.write("[")
    for number, row in enumerate(rows):
        out.write(",\n  " if number else "\n  ")
        out.write(without_commands(json.dumps(dict(zip(keys, map(plain, row), strict=True)))))
    out.write("\n]\n")


def write_csv(columns: Sequence[str], rows: Iterable[Sequence[object]], out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows(map(_cell, row) for row in rows)


def plain(value: object) -> object:
    """SQLite's blobs and infinities have no form in JSON or CSV."""
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if value in (float("inf"), float("-inf")) else value


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return plain(value)
    text = visible(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
