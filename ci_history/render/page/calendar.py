"""The chart of attempts cut short, by day or by week."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime

from ci_history.app.report.build import Report
from ci_history.app.report.page_details import MOST_DAYS, PageDetails
from ci_history.causes.vocabulary import Cause
from ci_history.queries.breakdown import BreakdownRow
from ci_history.queries.by import By
from ci_history.queries.coverage import Span, deciding
from ci_history.render.page.axes import Tick, day_and_month, value_axis
from ci_history.render.report.tables import group_table, group_tag
from ci_history.render.report.views import SERIES, Series, view
from ci_history.render.writers.blocks import Table
from ci_history.times import DAY, WEEK, utc
from ci_history.words import count, date

_MOST_DATES = 8  # A narrow screen shows every other one.


@dataclass(frozen=True)
class Piece:
    series: Series
    attempts: int
    height: float


@dataclass(frozen=True)
class Column:
    title: str
    summary: str
    pieces: list[Piece]
    url: str | None
    is_missing: bool = False


@dataclass(frozen=True)
class Calendar:
    unit: str
    columns: list[Column]
    values: list[Tick]
    dates: list[Tick]
    legend: list[Series]
    table: Table


def calendar(report: Report, details: PageDetails) -> Calendar | None:
    groups = {_start_of(group): group for group in details.calendar if group.key}
    highest = max((group.count(*Cause) for group in groups.values()), default=0)
    if not highest:
        return None
    span, length = charted_span(report, details), DAY if details.calendar_by is By.DAY else WEEK
    starts = range(span.since - (span.since - min(groups)) % length, span.until, length)
    top, values = value_axis(highest)
    columns = []
    for start in starts:
        title = f"{utc(start):%a} {date(start)}" if length == DAY else f"Week of {date(start)}"
        if group := groups.get(start):
            gap = _gap(report, Span(start, start + length))
            columns.append(_column(title, group, top, group_tag(details.calendar_by, group), gap))
        else:
            columns.append(Column(title, "not fetched", [], None, is_missing=True))
    step = math.ceil(len(starts) / _MOST_DATES)
    return Calendar(
        unit=details.calendar_by,
        columns=columns,
        values=values,
        dates=[Tick(100 * (n + 0.5) / len(starts), day_and_month(starts[n])) for n in range(0, len(starts), step)],
        legend=[series for series in SERIES if report.figures.totals.count(*series.causes)],
        table=group_table(report, details.calendar_by, details.calendar),
    )


def charted_span(report: Report, details: PageDetails) -> Span:
    """The span that the charts cover. That of a very long period starts at the first week that is known."""
    selection = report.figures.selection
    known = [_start_of(group) for group in details.calendar if group.key]
    is_long = selection.until - selection.since > MOST_DAYS * DAY and known
    until = min(selection.until, max(report.now + 1, selection.since + 1))
    return Span(max(selection.since, min(known)) if is_long else selection.since, until)


def _start_of(group: BreakdownRow) -> int:
    return int(datetime.fromisoformat(group.key or "").replace(tzinfo=UTC).timestamp())


def _gap(report: Report, span: Span) -> str:
    """Says why a bar may be lower than its whole day or week."""
    selection, coverages = report.figures.selection, deciding(report.figures.totals.coverage)
    if any(coverage.is_missing_part_of(span) for coverage in coverages):
        return "partly fetched"
    if span.since < selection.since or span.until > selection.until:
        return "partly in the period"
    return "partly fetched" if any(coverage.seconds_after_sync(span) for coverage in coverages) else ""


def _column(title: str, group: BreakdownRow, top: int, tag: str, gap: str) -> Column:
    stopped = group.count(*Cause)
    summary = f"{stopped:,} of {count(group.total, 'attempt')} cut short" if group.total else "no attempts"
    counts = {series: group.count(*series.causes) for series in SERIES}
    return Column(
        title=title,
        summary=f"{summary} ({gap})" if gap else summary,
        pieces=[Piece(series, number, 100 * number / top) for series, number in counts.items() if number],
        url=view(only=tag) if stopped else None,
    )
