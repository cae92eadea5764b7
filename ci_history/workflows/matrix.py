"""A matrix becomes its legs, as GitHub builds them."""

import itertools
import math
from typing import NamedTuple

from ci_history.workflows.budget import Budget
from ci_history.workflows.values import UNKNOWN, Result, equal, leaves, member

MAX_LEGS = 256  # This is GitHub's own limit.
MAX_COMBINATIONS = 4096  # These are counted before any is excluded.


class MatrixLeg(NamedTuple):
    values: dict[str, Result]
    shown: list[Result]  # These follow the job's name, in parentheses.


class _Undecided(Exception):
    pass


def expand(matrix: Result, budget: Budget) -> list[MatrixLeg] | None:
    """Takes an evaluated matrix. Gives None if it is made at run time, or if GitHub would refuse it."""
    if not isinstance(matrix, dict):
        return None
    try:
        legs = _legs(matrix, budget)
    except _Undecided:
        return None
    return legs if 0 < len(legs) <= MAX_LEGS else None


def _legs(matrix: dict[str, Result], budget: Budget) -> list[MatrixLeg]:
    axes = {key: _items(values) for key, values in matrix.items() if key not in ("include", "exclude")}
    includes, excludes = _entries(matrix.get("include")), _entries(matrix.get("exclude"))
    combinations = math.prod(map(len, axes.values()))
    if combinations > MAX_COMBINATIONS:
        raise _Undecided
    width = sum(max((len(leaves(value)) for value in values), default=0) for values in axes.values())
    budget.spend(combinations * (width + len(includes) + len(excludes) + len(leaves([*includes, *excludes]))))

    legs = []
    for combination in itertools.product(*axes.values()) if axes else ():
        values = dict(zip(axes, combination, strict=True))
        if not any(_fits(values, entry) for entry in excludes):
            legs.append(MatrixLeg(values, leaves(values)))

    added = []
    axis_names = {key.lower(): key for key in axes}
    for entry in includes:
        on_axes = {key: member(entry, key) for name, key in axis_names.items() if name in map(str.lower, entry)}
        extra = {key: value for key, value in entry.items() if key.lower() not in axis_names}
        matching = [leg for leg in legs if _fits(leg.values, on_axes)]
        for leg in matching:
            leg.values.update(extra)
        if not matching:
            added.append(MatrixLeg(on_axes | extra, leaves(on_axes | extra)))
    return legs + added


def _items(value: Result) -> list[Result]:
    if not isinstance(value, list):
        raise _Undecided
    return value


def _entries(value: Result) -> list[dict[str, Result]]:
    items = [] if value is None else _items(value)
    entries = [item for item in items if isinstance(item, dict)]
    if len(entries) < len(items):
        raise _Undecided
    return entries


def _fits(value: Result, wanted: Result) -> bool:
    """Compares only the leaves that the filter names."""
    if isinstance(wanted, dict):
        return all(_fits(member(value, key), item) for key, item in wanted.items())
    if isinstance(wanted, list):
        return all(_fits(member(value, float(index)), item) for index, item in enumerate(wanted))
    same = equal(value, wanted)
    if same is UNKNOWN:
        raise _Undecided
    return same
