"""The charts of each job's durations against its limit."""

from collections import defaultdict
from dataclasses import dataclass

from ci_history.analysis.limit_rows import LimitRow, Verdict
from ci_history.analysis.time_limits import TimeLimit
from ci_history.app.durations import JobDurations, sample
from ci_history.app.page_details import PageDetails
from ci_history.app.report import Report
from ci_history.causes.vocabulary import Cause
from ci_history.queries.coverage import Span
from ci_history.queries.job_times import Execution
from ci_history.render.page.calendar import charted_span
from ci_history.render.page.parts import Cell, Grid, number_cell
from ci_history.render.page.plotting import Tick, dot, time_axis, value_axis
from ci_history.render.page.tags import Runs, Tags
from ci_history.render.report_tables import limit_label
from ci_history.times import MINUTE
from ci_history.words import count, date, duration

MOST_CHARTS = 48
MOST_JOBS = 300
_SLOTS = 10  # Timeouts in one tenth of the period share a mark, so that marks never overlap and a finger can hit one.
_FAR_ABOVE = 4  # A limit this many times the longest run would flatten the chart, and is told in words.
_VERDICTS = {
    Verdict.ALWAYS: ("Always times out", "bad"),
    Verdict.HANGS: ("Hangs", "bad"),
    Verdict.TIGHT: ("Outgrew its limit", "bad"),
    Verdict.NEAR: ("Close to its limit", "warn"),
    Verdict.UNSET: ("No limit set", "plain"),
    Verdict.UNKNOWN: ("Not judged", "plain"),
    Verdict.OK: ("Enough room", "good"),
}


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    timeouts: int
    label: str
    url: str  # This is the latest of them.
    runs: Runs | None


@dataclass(frozen=True)
class Plot:
    passes: str  # This is an SVG path, in a box of 1,000 by 100.
    marks: list[Mark]
    limit_y: float | None
    minutes: list[Tick]
    dates: list[Tick]


@dataclass(frozen=True)
class Chart:
    title: str
    verdict: str
    tone: str
    summary: str
    limit: str
    url: str
    timeouts: Cell | None
    plot: Plot


@dataclass(frozen=True)
class Durations:
    charts: list[Chart]
    table: Grid
    notes: list[str]


def durations(report: Report, details: PageDetails, tags: Tags) -> Durations | None:
    drawable = [job for job in details.jobs if job.passes or job.timeouts]
    steps = [limit for limit in report.advice.time_limits if limit.cause is Cause.STEP_TIMEOUT]
    if not drawable and not steps:
        return None
    troubled = [job for job in drawable if job.timeouts or job.row.verdict is Verdict.NEAR]
    calm = [job for job in drawable if not (job.timeouts or job.row.verdict is Verdict.NEAR)]
    in_order: list[JobDurations | TimeLimit] = [*troubled, *steps, *calm]
    drawing = _Drawing(report, tags, charted_span(report, details))
    charts = [drawing.step(one) if isinstance(one, TimeLimit) else drawing.job(one) for one in in_order[:MOST_CHARTS]]
    notes = []
    if len(in_order) > MOST_CHARTS:
        notes.append(f"The worst {MOST_CHARTS} of {len(in_order):,} are charted.")
    if len(details.jobs) > MOST_JOBS:
        notes.append(f"The table has the worst {MOST_JOBS} of {len(details.jobs):,} jobs; cihist limits lists all.")
    rows = [drawing.row(job) for job in details.jobs[:MOST_JOBS]]
    return Durations(charts, Grid.of("Jobs and their limits, worst first", rows), notes)


@dataclass(frozen=True)
class _Drawing:
    report: Report
    tags: Tags
    span: Span

    def job(self, job: JobDurations) -> Chart:
        row, title = job.row, self._title(job.row)
        limit_seconds = row.effective_minutes * MINUTE if row.effective_minutes else None
        summary = _usual_time(row.median_seconds, row.p95_seconds, row.green_runs, len(job.passes))
        if row.legs > 1:
            summary += f" It is the slowest of {row.legs} that share a limit."
        plot = self._plot(row.repo, title, job.passes, job.timeouts, limit_seconds)
        verdict, tone = _VERDICTS[row.verdict]
        return Chart(title, verdict, tone, summary, _limit(row), row.url, self._timeouts(title, job.timeouts), plot)

    def step(self, limit: TimeLimit) -> Chart:
        title, passes = limit_label(limit, name_repos=self.report.has_several_repos), sample(limit.greens)
        return Chart(
            title=title,
            verdict="Step times out" if limit.active else "No longer times out",
            tone="bad" if limit.active else "plain",
            summary=_usual_time(limit.median_seconds, limit.p95_seconds, len(limit.greens), len(passes)),
            limit=f"Limit {duration(limit.limit_seconds)}" if limit.limit_seconds else "Limit not known",
            url=limit.url,
            timeouts=self._timeouts(title, limit.timeouts),
            plot=self._plot(limit.repo, title, passes, limit.timeouts, limit.limit_seconds),
        )

    def row(self, job: JobDurations) -> dict[str, Cell]:
        row = job.row
        times = {"Normally": row.median_seconds, "19 in 20 within": row.p95_seconds, "Longest": row.max_seconds}
        return {
            "Job": Cell(self._title(row), _VERDICTS[row.verdict][0], url=row.url),
            "Timeouts": number_cell(row.timeouts, runs=self._runs(self._title(row), job.timeouts)),
            "Passes": number_cell(row.green_runs),
            **{column: Cell("" if seconds is None else duration(seconds)) for column, seconds in times.items()},
            "Limit": Cell(f"{row.effective_minutes:,} min" if row.effective_minutes else "not known"),
            "Suggested": Cell(f"{row.suggested_minutes:,} min" if row.suggested_minutes else ""),
        }

    def _title(self, row: LimitRow) -> str:
        return (f"{row.repo} " if self.report.has_several_repos else "") + f"{row.workflow} / {row.job}"

    def _timeouts(self, title: str, timeouts: list[Execution]) -> Cell | None:
        return Cell(count(len(timeouts), "timeout"), runs=self._runs(title, timeouts)) if timeouts else None

    def _runs(self, title: str, timeouts: list[Execution]) -> Runs | None:
        attempts = self.tags.attempts_of(timeout.job_id for timeout in timeouts)
        return Runs(self.tags.new(attempts), f"Timeouts of {title}", len(attempts)) if attempts else None

    def _plot(
        self, repo: str, title: str, passes: list[Execution], timeouts: list[Execution], limit_seconds: int | None
    ) -> Plot:
        longest = max(one.seconds for one in passes + timeouts)
        if limit_seconds and limit_seconds > _FAR_ABOVE * longest:
            limit_seconds = None
        top_minutes, minutes = value_axis(max(longest, limit_seconds or 0) / MINUTE)
        # A re-run can end after the period in which its run was created.
        start, end = self.span.since, max(self.span.until, *(one.ended_at + 1 for one in passes + timeouts))

        def across(one: Execution) -> float:
            return max(0, one.ended_at - start) / (end - start)

        def up(seconds: int) -> float:
            return 100 * seconds / (top_minutes * MINUTE)

        by_slot = defaultdict(list)
        for timeout in timeouts:
            by_slot[int(across(timeout) * _SLOTS)].append(timeout)
        marks = [
            self._mark(repo, title, in_slot, 100 * (slot + 0.5) / _SLOTS, up(max(one.seconds for one in in_slot)))
            for slot, in_slot in by_slot.items()
        ]
        path = "".join(dot(f"{1000 * across(one):.0f} {100 - up(one.seconds):.1f}") for one in passes)
        return Plot(path, marks, up(limit_seconds) if limit_seconds else None, minutes, time_axis(start, end))

    def _mark(self, repo: str, title: str, timeouts: list[Execution], x: float, y: float) -> Mark:
        latest = timeouts[-1]
        when = " to ".join(dict.fromkeys(date(one.ended_at) for one in (timeouts[0], latest)))
        repo_url = self.report.figures.by_repo[repo].coverage[0].repo.url
        return Mark(
            x=x,
            y=y,
            timeouts=len(timeouts),
            label=f"{count(len(timeouts), 'timeout')}, {when}",
            url=f"{repo_url}/actions/runs/{latest.run_id}/job/{latest.job_id}",
            runs=self._runs(f"{title}, {when}", timeouts) if len(timeouts) > 1 else None,
        )


def _usual_time(median_seconds: float | None, p95_seconds: int | None, passes: int, drawn: int) -> str:
    if median_seconds is None or p95_seconds is None:
        return f"{count(passes, 'pass', 'passes')}: too few to tell its usual time." if passes else "No pass is known."
    sampled = f" A sample of its {passes:,} passes is drawn." if drawn < passes else ""
    return f"Normally {duration(median_seconds)}; 19 in 20 pass within {duration(p95_seconds)}.{sampled}"


def _limit(row: LimitRow) -> str:
    if row.effective_minutes is None:
        return "Limit not known"
    whose = "Limit" if row.effective_minutes == row.limit_minutes else "GitHub's limit"
    suggested = f"; try {row.suggested_minutes:,}" if row.suggested_minutes else ""
    return f"{whose} {row.effective_minutes:,} min{suggested}"
