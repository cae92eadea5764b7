"""Writes every job against its limit. The names of the fields are public, and docs/output.md describes each."""

from typing import TextIO

from ci_history.analysis.limit_rows import LimitRow, Verdict
from ci_history.app.limits import JobLimits
from ci_history.render import data, notices, report_outline
from ci_history.render.blocks import Block, Line, Outline, Table
from ci_history.render.files_notice import files_notices
from ci_history.render.formats import RowsFormat
from ci_history.render.markdown import write_markdown
from ci_history.times import MINUTE
from ci_history.words import count, counts

FIELDS = (
    *("repo", "workflow", "job", "job_key", "path", "line", "limit_minutes"),
    *("green_runs", "median_seconds", "p95_seconds", "max_seconds", "timeouts", "suggested_limit_minutes", "verdict"),
    *("growth", "room_seconds", "effective_limit_minutes"),
)
_COLUMNS = ["Job", "Median", "p95", "Max", "Change", "Limit", "Room", "Timeouts", "Verdict", "Try"]
_NUMERIC = (1, 2, 3, 4, 5, 6, 7, 9)
_MOST_NOTICES = 8
_MEANINGS = {
    Verdict.ALWAYS: "it times out every time. `cihist report` says since which commit.",
    Verdict.HANGS: "a higher limit will not help. `cihist fix` limits the step, if known.",
    Verdict.TIGHT: "it has outgrown its limit. `cihist fix` raises it, if the runner allows.",
    Verdict.NEAR: "it is close to its limit. `cihist fix` raises it, if the runner allows.",
    Verdict.UNSET: "with no limit, a hang runs for hours. `cihist fix --kind unset` adds one.",
    Verdict.UNKNOWN: "its limit is not known (?), it has under 10 passing runs at that limit, or its timeouts fit no"
    " pattern. The files cannot tell the limit of a renamed job, another repository's, or some expressions.",
}


def write_limits(limits: JobLimits, output_format: RowsFormat, out: TextIO) -> None:
    match output_format:
        case RowsFormat.JSON:
            data.write_json_rows(FIELDS, map(_fields, limits.rows), out)
        case RowsFormat.CSV:
            data.write_csv(FIELDS, map(_fields, limits.rows), out)
        case RowsFormat.MARKDOWN:
            write_markdown(_outline(limits), out)
        case RowsFormat.TABLE:
            from ci_history.render.terminal import write_terminal

            write_terminal(_outline(limits), out)


def all_notices(limits: JobLimits) -> list[str]:
    report = limits.report
    lines = notices.all_notices(report)
    command = notices.sync_command(report)
    if limits.unfetched_greens and command:
        go_on = f"To go on: {command}"
        lines = [line for line in lines if line != go_on]
        lines.append(f"The jobs of {count(limits.unfetched_greens, 'passing run')} are not fetched. {go_on}")
    about_files = [
        f"{repo}: {notice}" if report.has_several_repos else notice
        for repo, missing in limits.missing_files.items()
        for notice in files_notices(missing)
    ]
    if len(about_files) > _MOST_NOTICES:
        about_files[_MOST_NOTICES:] = ["More workflow files are missing: see `cihist status`."]
    return lines + about_files


def _fields(row: LimitRow) -> list[object]:
    trace = row.trace
    place = [trace.job_key, trace.path, trace.limit_line or trace.line] if trace else [None, None, None]
    times = [row.green_runs, row.median_seconds, row.p95_seconds, row.max_seconds, row.timeouts]
    outlook = [None if row.growth is None else round(row.growth, 3), row.room_seconds, row.effective_minutes]
    return [
        row.repo,
        row.workflow,
        row.job,
        *place,
        row.limit_minutes,
        *times,
        row.suggested_minutes,
        row.verdict.value,
        *outlook,
    ]


def _outline(limits: JobLimits) -> Outline:
    report, rows = limits.report, limits.rows
    opening: list[Block] = [Line(notice, "notice") for notice in all_notices(limits)]
    opening += [Line(_headline(rows), "headline"), Line(report_outline.context(report), "quiet")]
    if not rows:
        return [opening]
    cells = [_cells(row, name_repo=report.has_several_repos) for row in rows]
    table = Table(_COLUMNS, cells, _NUMERIC, [row.url for row in rows])
    return [opening, [table], [Line(note, "quiet") for note in _notes(rows)]]


def _headline(rows: list[LimitRow]) -> str:
    if not rows:
        return "No jobs are fetched for this period."
    verdicts = [row.verdict for row in rows]
    parts = {
        "timing out": sum(map(verdicts.count, (Verdict.ALWAYS, Verdict.HANGS, Verdict.TIGHT))),
        "close to the limit": verdicts.count(Verdict.NEAR),
        "with no limit": verdicts.count(Verdict.UNSET),
        "not judged": verdicts.count(Verdict.UNKNOWN),
        "with enough room": verdicts.count(Verdict.OK),
    }
    return f"{count(len(rows), 'job')}: {counts(parts)}."


def _notes(rows: list[LimitRow]) -> list[str]:
    notes = [
        "Times are minutes, of passing runs; 19 in 20 end within p95. Change is how much slower the job got. Room is"
        " the time to spare in its last 20 runs. Try is the limit to set."
    ]
    if any(row.legs > 1 for row in rows):
        notes.append("+N: N more matrix legs or callers. Times are the slowest's; timeouts are of all.")
    if any(_is_not_from_file(row) for row in rows):
        notes.append("A limit in brackets is GitHub's default, or the most that the runner allows.")
    shown = {row.verdict for row in rows}
    return notes + [f"{verdict}: {meaning}" for verdict, meaning in _MEANINGS.items() if verdict in shown]


def _cells(row: LimitRow, *, name_repo: bool) -> list[str]:
    label = f"{row.workflow} / {row.job}" + (f" +{row.legs - 1}" if row.legs > 1 else "")
    limit = str(row.effective_minutes or "?")
    return [
        f"{row.repo} {label}" if name_repo else label,
        *map(_minutes, (row.median_seconds, row.p95_seconds, row.max_seconds)),
        "–" if row.growth is None else f"{round(100 * row.growth):+}%".replace("+0%", "0%"),
        f"({limit})" if _is_not_from_file(row) else limit,
        _minutes(row.room_seconds),
        f"{row.timeouts:,}",
        row.verdict,
        str(row.suggested_minutes or ""),
    ]


def _is_not_from_file(row: LimitRow) -> bool:
    return row.effective_minutes != row.limit_minutes


def _minutes(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    minutes = round(seconds / MINUTE, 1)
    return f"{minutes:.1f}" if abs(minutes) < 100 else f"{minutes:.0f}"
