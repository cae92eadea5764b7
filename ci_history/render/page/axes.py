"""The axes of charts. Places are in percent of the plot, so that a chart stretches and its text does not."""

import math
from dataclasses import dataclass
from itertools import count

from ci_history.times import DAY, HOUR, utc

_MOST_STEPS = 4
_LABELS_END = 96  # A date further right would run out of the plot.


@dataclass(frozen=True)
class Tick:
    at: float
    label: str


def value_axis(highest: float) -> tuple[int, list[Tick]]:
    """Gives a round top that holds `highest`, and whole ticks from zero up to it."""
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step: int = next(step for step in steps if step * _MOST_STEPS >= highest)
    top = step * max(1, math.ceil(highest / step))
    return top, [Tick(100 * value / top, f"{value:,}") for value in range(0, top + 1, step)]


def time_axis(start: int, end: int) -> list[Tick]:
    """Marks whole days, or whole hours in a short span."""
    length = end - start
    unit = DAY if length > 2 * DAY else HOUR
    step = unit * math.ceil(length / unit / _MOST_STEPS)
    first = unit * math.ceil(start / unit)
    ticks = [Tick(100 * (at - start) / length, _time_label(at, length, unit)) for at in range(first, end, step)]
    return [tick for tick in ticks if tick.at < _LABELS_END]


def _time_label(moment: int, length: int, unit: int) -> str:
    if unit == HOUR:
        return f"{utc(moment):%H:%M}"
    return f"{utc(moment):%b %Y}" if length > 365 * DAY else day_and_month(moment)


def day_and_month(moment: int) -> str:
    return f"{utc(moment).day} {utc(moment):%b}"
