"""The geometry of the HTML report's charts, in percent of the plot so that they stretch and their text does not."""

import math
from dataclasses import dataclass
from datetime import date

from ci_history.analysis.time_limits import TimeLimit
from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.queries.groups import OTHER_CAUSES, Group
from ci_history.queries.job_times import Execution
from ci_history.times import DAY, utc
from ci_history.words import duration

MOST_DOTS = 400  # A chart shows at most this many green runs, and as many timeouts.


@dataclass(frozen=True)
class Series:
    name: str
    label: str
    causes: tuple[Cause, ...]


# These are stacked from the bottom. Timeouts sit on the axis, where their height is easiest to read.
SERIES = (
    Series("timeout", "timed out", tuple(TIMEOUTS)),
    Series("concurrency", "concurrency", (Cause.CONCURRENCY,)),
    Series("other", "other cause", OTHER_CAUSES),
    Series("unread", "unread", (Cause.UNREAD,)),
)


@dataclass(frozen=True)
class Bar:
    series: str
    x: float
    y: float
    width: float
    height: float
    title: str


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    title: str
    url: str


@dataclass(frozen=True)
class DayChart:
    bars: list[Bar]
    top: int
    first: date
    last: date
    legend: dict[str, str]


@dataclass(frozen=True)
class LimitChart:
    label: str
    limit_y: float
    limit: str
    greens: list[Dot]
    timeouts: list[Dot]
    note: str


def day_chart(days: list[Group]) -> DayChart | None:
    dated = {date.fromisoformat(day.key): day for day in days if day.key}
    if not dated:
        return None
    first, last = min(dated), max(dated)
    slot = 100 / ((last - first).days + 1)
    top = max(1, *(day.count(*Cause) for day in days))
    bars = []
    for when, day in dated.items():
        x, y = slot * ((when - first).days + 0.1), 100.0
        for series in SERIES:
            if number := day.count(*series.causes):
                height = 100 * number / top
                y -= height
                title = f"{when}: {series.label}, {number} of {day.total} attempts"
                bars.append(Bar(series.name, x, y, slot * 0.8, height, title))
    drawn = {bar.series for bar in bars}
    legend = {series.name: series.label for series in SERIES if series.name in drawn}
    return DayChart(bars, top, first, last, legend)


def limit_chart(limit: TimeLimit, label: str) -> LimitChart:
    everything = [*limit.greens, *limit.timeouts]
    top = 1.12 * max(1, limit.stopped_after_seconds, *(execution.seconds for execution in everything))
    end_times = [execution.ended_at for execution in everything]
    first, last = min(end_times), max(end_times)
    length = max(last - first, DAY)

    def dots(executions: list[Execution]) -> list[Dot]:
        stride = max(1, math.ceil(len(executions) / MOST_DOTS))
        return [
            Dot(
                x=2 + 96 * (execution.ended_at - first) / length,
                y=100 - 100 * execution.seconds / top,
                title=f"{utc(execution.ended_at):%Y-%m-%d %H:%M}: {duration(execution.seconds)}",
                url=f"{limit.repo_url}/actions/runs/{execution.run_id}/job/{execution.job_id}",
            )
            for execution in executions[::stride]
        ]

    sampled = " (an even sample)" if max(len(limit.greens), len(limit.timeouts)) > MOST_DOTS else ""
    return LimitChart(
        label=label,
        limit_y=100 - 100 * limit.stopped_after_seconds / top,
        limit=f"{'limit' if limit.limit_seconds else 'stopped after'} {duration(limit.stopped_after_seconds)}",
        greens=dots(limit.greens),
        timeouts=dots(limit.timeouts),
        note=f"{utc(first):%Y-%m-%d} to {utc(last):%Y-%m-%d}{sampled}",
    )
