"""The geometry of the HTML report's charts, in percent of the plot so that they stretch and their text does not."""

from dataclasses import dataclass
from datetime import date

from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.queries.groups import OTHER_CAUSES, Group
from ci_history.queries.time_limits import Execution, TimeLimit
from ci_history.times import DAY, utc
from ci_history.words import duration

MOST_DOTS = 400  # of each kind

# Bottom first: timeouts sit on the axis, where their height is easiest to read.
SERIES = {
    "timeout": ("timed out", tuple(TIMEOUTS)),
    "concurrency": ("concurrency", (Cause.CONCURRENCY,)),
    "other": ("other cause", OTHER_CAUSES),
    "unread": ("unread", (Cause.UNREAD,)),
}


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
        y = 100.0
        for series, (label, causes) in SERIES.items():
            if number := day.count(*causes):
                height = 100 * number / top
                y -= height
                title = f"{when}: {label}, {number} of {day.total} attempts"
                bars.append(Bar(series, slot * ((when - first).days + 0.1), y, slot * 0.8, height, title))
    drawn = {bar.series for bar in bars}
    return DayChart(bars, top, first, last, {name: label for name, (label, _) in SERIES.items() if name in drawn})


def limit_chart(limit: TimeLimit, label: str) -> LimitChart:
    everything = [*limit.greens, *limit.timeouts]
    top = 1.12 * max(1, limit.stopped_after_seconds, *(one.seconds for one in everything))
    first, last = min(one.ended_at for one in everything), max(one.ended_at for one in everything)
    length = max(last - first, DAY)

    def dots(executions: list[Execution]) -> list[Dot]:
        return [
            Dot(
                x=2 + 96 * (one.ended_at - first) / length,
                y=100 - 100 * one.seconds / top,
                title=f"{utc(one.ended_at):%Y-%m-%d %H:%M}: {duration(one.seconds)}",
                url=f"{limit.repo_url}/actions/runs/{one.run_id}/job/{one.job_id}",
            )
            for one in executions[:: -(-len(executions) // MOST_DOTS) or 1]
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
