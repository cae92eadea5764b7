"""The charts of each job's durations against its limit."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ci_history.analysis.timing.judge import LimitVerdict
from ci_history.analysis.timing.rows import LimitRow
from ci_history.app.report.build import Report
from ci_history.app.report.page_details import PageDetails
from ci_history.links import run_url
from ci_history.queries.coverage import Span
from ci_history.queries.executions import Execution
from ci_history.render.limits import job_label, job_tag, limits_table
from ci_history.render.page.axes import Tick, time_axis, value_axis
from ci_history.render.page.calendar import charted_span
from ci_history.render.report.views import view, workflow_tag
from ci_history.render.words import notices
from ci_history.render.words.vocabulary import VERDICTS
from ci_history.render.writers.blocks import Cell, Table
from ci_history.times import MINUTE
from ci_history.words import count, date

MOST_CHARTS = 48
MOST_JOBS = 300
MOST_DOTS = 300
_SLOTS = 10  # Timeouts in one tenth of the period share a mark, so that marks never overlap and a finger can hit one.
_FAR_ABOVE = 4  # A limit this many times the longest run would flatten the chart, and is told in words.
_TONES = {
    LimitVerdict.ALWAYS: "bad",
    LimitVerdict.HANGS: "bad",
    LimitVerdict.TIGHT: "bad",
    LimitVerdict.NEAR: "warn",
    LimitVerdict.OK: "good",
}


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    timeouts: int
    label: str
    url: str


@dataclass(frozen=True)
class Chart:
    title: str
    tags: str
    verdict: str
    tone: str
    facts: list[Cell]
    passes: str  # This is an SVG path, in a box of 1,000 by 100.
    marks: list[Mark]
    limit_y: float | None
    minutes: list[Tick]
    dates: list[Tick]


@dataclass(frozen=True)
class JobTimes:
    charts: list[Chart]
    table: Table
    tags: list[str]  # Each row of the table has its own.
    notes: list[str]


def durations(report: Report, details: PageDetails) -> JobTimes | None:
    if not details.jobs:
        return None
    drawn = [row for row in details.jobs if row.timeouts or row.durations.is_enough][:MOST_CHARTS]
    notes = notices.files_notices_by_repo(report, details.missing_files)
    notes += [] if report.figures.totals.jobs_complete else ["Some jobs are not fetched, so runs are missing here."]
    notes += [f"These are the worst {MOST_JOBS} of {len(details.jobs):,} jobs."] if details.jobs[MOST_JOBS:] else []
    rows, span = details.jobs[:MOST_JOBS], charted_span(report, details)
    return JobTimes(
        [_chart(report, row, span) for row in drawn], limits_table(report, rows), list(map(_tags, rows)), notes
    )


def _tags(row: LimitRow) -> str:
    return f"{row.repo} {workflow_tag(row.repo, row.workflow_id)}"


def _chart(report: Report, row: LimitRow, span: Span) -> Chart:
    runs = [*row.greens, *row.timeouts]
    longest, limit_seconds = max(run.seconds for run in runs), (row.effective_minutes or 0) * MINUTE
    if limit_seconds > _FAR_ABOVE * longest:
        limit_seconds = 0
    top_minutes, minutes = value_axis(max(longest, limit_seconds) / MINUTE)
    # A re-run can end after the period in which its run was created.
    start, end = span.since, max(span.until, *(run.ended_at + 1 for run in runs))

    def across(run: Execution) -> float:
        return max(0, run.ended_at - start) / (end - start)

    def up(seconds: int) -> float:
        return 100 * seconds / (top_minutes * MINUTE)

    by_slot = defaultdict(list)
    for timeout in row.timeouts:
        by_slot[int(across(timeout) * _SLOTS)].append(timeout)
    limit = f"Limit {row.effective_minutes:,} min" if row.effective_minutes else "Limit not known"
    timeouts = [Cell(count(len(row.timeouts), "timeout"), url=view(only=job_tag(row)))] if row.timeouts else []
    return Chart(
        title=job_label(report, row),
        tags=_tags(row),
        verdict=VERDICTS[row.verdict],
        tone=_TONES.get(row.verdict, "plain"),
        facts=[
            Cell(limit + (f"; suggested {row.suggested_minutes:,}" if row.suggested_minutes else ""), url=row.url),
            *timeouts,
        ],
        # A line of no length with round ends stays a circle however the plot is stretched.
        passes="".join(f"M{1000 * across(run):.0f} {100 - up(run.seconds):.1f}h0" for run in _sample(row.greens)),
        marks=[
            _mark(report, row, in_slot, 100 * (slot + 0.5) / _SLOTS, up(max(run.seconds for run in in_slot)))
            for slot, in_slot in by_slot.items()
        ],
        limit_y=up(limit_seconds) if limit_seconds else None,
        minutes=minutes,
        dates=time_axis(start, end),
    )


def _sample(greens: Sequence[Execution]) -> list[Execution]:
    """Thins the runs out. It keeps the longest, since that is the one which a limit must serve."""
    if not greens:
        return []
    return sorted({*greens[:: math.ceil(len(greens) / MOST_DOTS)], max(greens, key=lambda run: run.seconds)})


def _mark(report: Report, row: LimitRow, timeouts: list[Execution], x: float, y: float) -> Mark:
    latest = timeouts[-1]
    when = " to ".join(dict.fromkeys(date(run.ended_at) for run in (timeouts[0], latest)))
    url = run_url(report.figures.by_repo[row.repo].coverage[0].repo.url, latest.run_id, job_id=latest.job_id)
    return Mark(x, y, len(timeouts), f"{count(len(timeouts), 'timeout')}, {when}. Open the latest on GitHub", url)
