"""Writes every job against its limit. The names of the fields are public, and docs/output.md describes each."""

from collections import Counter
from collections.abc import Sequence
from typing import TextIO

from ci_history.analysis.timing.judge import LimitVerdict
from ci_history.analysis.timing.rows import LimitRow
from ci_history.app.limits import JobLimits
from ci_history.app.report.build import Report
from ci_history.causes.vocabulary import Cause
from ci_history.render.formats import RowsFormat
from ci_history.render.report.views import tag, view
from ci_history.render.words import notices
from ci_history.render.words.vocabulary import VERDICTS
from ci_history.render.writers import data
from ci_history.render.writers.blocks import Block, Cell, Line, Outline, Table, number_cell
from ci_history.render.writers.outlines import write_outline
from ci_history.times import MINUTE
from ci_history.words import count, listed

FIELDS = (
    *("repo", "workflow", "job", "job_key", "path", "line", "limit_minutes"),
    *("green_runs", "median_seconds", "p95_seconds", "max_seconds", "timeouts", "suggested_limit_minutes", "verdict"),
    *("growth", "room_seconds", "effective_limit_minutes", "step_timeouts"),
)
_LEGEND = "Times are minutes, of passing runs; 19 in 20 end within p95."
_NOT_JUDGED = (
    "A job is not judged if its limit is unknown, it has under 10 passing runs, or its timeouts fit no pattern."
)


def write_limits(limits: JobLimits, output_format: RowsFormat, out: TextIO) -> None:
    if output_format is RowsFormat.JSON:
        data.write_json_rows(FIELDS, map(_fields, limits.rows), out)
    elif output_format is RowsFormat.CSV:
        data.write_csv(FIELDS, map(_fields, limits.rows), out)
    else:
        write_outline(_outline(limits), output_format, out)


def limits_notices(limits: JobLimits) -> list[Line]:
    report = limits.report
    lines = notices.notices(report)
    if limits.unfetched_greens and (command := notices.sync_command(report)):
        text = f"The jobs of {count(limits.unfetched_greens, 'passing run')} are not fetched yet."
        lines.append(Line(text, "notice", command=None if any(line.command for line in lines) else command))
    lines += [Line(notice, "notice") for notice in notices.files_notices_by_repo(report, limits.missing_files)]
    if limits.edited_files:
        text = f"These limits are the default branch's, and this clone has edits in {listed(limits.edited_files, 3)}."
        lines.append(Line(text, "notice", command=f"cihist review{report.flags}"))
    return lines


def limits_table(report: Report, rows: Sequence[LimitRow]) -> Table:
    return Table.of([_cells(report, row) for row in rows], words=["Verdict"])


def job_label(report: Report, row: LimitRow) -> str:
    return (f"{row.repo} " if report.has_several_repos else "") + f"{row.workflow} / {row.job}"


def job_tag(row: LimitRow) -> str:
    return tag(row.repo, row.workflow_id, row.job)


def _fields(row: LimitRow) -> list[object]:
    trace, by_cause = row.trace, Counter(run.cause for run in row.timeouts)
    place = [trace.job_key, trace.path, trace.limit_line or trace.line] if trace else [None, None, None]
    return [
        *(row.repo, row.workflow, row.job, *place, row.limit_minutes, len(row.greens), *_times(row)),
        *(by_cause[Cause.JOB_TIMEOUT], row.suggested_minutes, row.verdict.value),
        *(None if row.growth is None else round(row.growth, 3), row.room_seconds, row.effective_minutes),
        by_cause[Cause.STEP_TIMEOUT],
    ]


def _times(row: LimitRow) -> tuple[float | None, int | None, int | None]:
    durations = row.durations
    if not durations.is_enough:
        return None, None, durations.longest if durations else None
    return durations.median, durations.p95, durations.longest


def _outline(limits: JobLimits) -> Outline:
    report, rows = limits.report, limits.rows
    verdicts = Counter(row.verdict for row in rows)
    tally = "; ".join(f"{words}: {verdicts[verdict]:,}" for verdict, words in VERDICTS.items() if verdicts[verdict])
    headline = f"{count(len(rows), 'job')}. {tally.capitalize()}." if rows else "No jobs are fetched for this period."
    opening: list[Block] = [*limits_notices(limits), Line(headline, "headline"), Line(notices.context(report), "quiet")]
    if not rows:
        return [opening]
    notes: list[Block] = [Line(f"{_LEGEND} {_NOT_JUDGED if verdicts[LimitVerdict.UNKNOWN] else ''}", "quiet")]
    if any(row.has_patch for row in rows):
        notes.append(Line("A patch can mend the limits of the jobs in trouble.", command=f"cihist fix{report.flags}"))
    if verdicts[LimitVerdict.UNSET]:
        notes.append(Line("With no limit, a hang runs for hours.", command=f"cihist fix --kind unset{report.flags}"))
    return [opening, [limits_table(report, rows)], notes]


def _cells(report: Report, row: LimitRow) -> dict[str, Cell]:
    note = "not in the default branch's file" if row.is_gone else f"worst of {row.legs}" if row.legs > 1 else ""
    return {
        "Job": Cell(job_label(report, row), note, row.url),
        **{name: Cell(_minutes(seconds)) for name, seconds in zip(("Median", "p95", "Max"), _times(row), strict=True)},
        "Change": Cell("" if row.growth is None else f"{row.growth:+.0%}"),
        "Limit": Cell(str(row.effective_minutes or "?")),
        "Timeouts": number_cell(len(row.timeouts), view(only=job_tag(row))),
        "Verdict": Cell(VERDICTS[row.verdict]),
        "Suggested": number_cell(row.suggested_minutes or 0),
    }


def _minutes(seconds: float | None) -> str:
    if seconds is None:
        return ""
    minutes = round(seconds / MINUTE, 1)
    return f"{minutes:.1f}" if minutes < 100 else f"{minutes:.0f}"
