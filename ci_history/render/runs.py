"""Writes a list of attempts. JSON and CSV have the columns of attempt_outcomes."""

from operator import attrgetter
from typing import TextIO

from ci_history.app.runs import RunList
from ci_history.causes.vocabulary import Basis, Cause
from ci_history.errors import UsageError
from ci_history.queries.attempt_list import VIEW_COLUMNS, ListedAttempt
from ci_history.render.formats import RowsFormat
from ci_history.render.sql import MOST_TABLE_ROWS, write_rows
from ci_history.render.words import notices
from ci_history.render.words.vocabulary import CAUSES, state
from ci_history.render.writers.blocks import BLANK, Block, Cell, Line, Outline, Table
from ci_history.render.writers.outlines import write_outline
from ci_history.words import count, counts, short_sha

_DAY = len("2026-03-04")
_DAY_AND_MINUTE = len("2026-03-04 12:00")


def write_runs(runs: RunList, output_format: RowsFormat, out: TextIO) -> None:
    if output_format in (RowsFormat.CSV, RowsFormat.JSON):
        write_rows(list(VIEW_COLUMNS), map(attrgetter(*VIEW_COLUMNS), runs.attempts), output_format, out)
    elif runs.shown > MOST_TABLE_ROWS:
        raise UsageError(
            f"{runs.shown:,} attempts are too many for a table; use --limit {MOST_TABLE_ROWS} or less, or --format csv"
        )
    else:
        write_outline(_outline(runs, output_format), output_format, out)


def runs_notices(runs: RunList) -> list[Line]:
    """Says what the rows of CSV or JSON cannot."""
    return notices.notices(runs.report) + ([] if runs.counts.total else [Line(_headline(runs))]) + _next_steps(runs)


def outcome(attempt: ListedAttempt) -> str:
    """Gives the cause if there is one, or else how the attempt stands."""
    if attempt.cause is None:
        return state(attempt.conclusion, attempt.status).capitalize()
    label = CAUSES[attempt.cause].label
    if attempt.cause in (Cause.UNREAD, Cause.UNKNOWN):
        return f"{state(attempt.conclusion).capitalize()}, {label.lower()}"
    return f"{label} (inferred)" if attempt.basis == Basis.INFERRED else label


def created(attempt: ListedAttempt) -> Cell:
    return Cell(
        attempt.created_at[:_DAY_AND_MINUTE], f"attempt {attempt.attempt}" if attempt.attempt > 1 else "", attempt.url
    )


def _outline(runs: RunList, output_format: RowsFormat) -> Outline:
    opening: list[Block] = [*notices.notices(runs.report), Line(_headline(runs), "headline")]
    table: list[Block] = [_table(runs, output_format)] if runs.counts.total else []
    return [[*opening, Line(notices.context(runs.report), "quiet")], table, [*_cut_short(runs), *_next_steps(runs)]]


def _headline(runs: RunList) -> str:
    request, tally = runs.request, runs.counts
    narrowed = [f"with the cause {' or '.join(sorted(request.causes))}"] if request.causes else []
    narrowed += [f"on commit {request.commit}"] if request.commit else []
    narrowed += [f"of pull request #{request.pull_request}"] if request.pull_request else []
    if not tally.total:
        return " ".join(["No attempts", *narrowed, "were found in this period."])
    sentence = " ".join([count(tally.total, "attempt"), *narrowed])
    if tally.finished == tally.total:
        return f"{sentence}."
    # A report counts only the finished ones, so that figure is given for the two to be compared.
    parts = {
        "finished": tally.finished,
        "never ran": tally.never_ran,
        "not finished": tally.running,
        "not fetched": tally.unfetched,
    }
    return f"{sentence}: {counts(parts)}."


def _table(runs: RunList, output_format: RowsFormat) -> Table:
    rows = [
        {
            "Created": created(attempt),
            "Repository": Cell(attempt.repo) if runs.report.has_several_repos else BLANK,
            "Workflow": Cell(attempt.workflow),
            "Branch": Cell(attempt.branch_label or ""),
            "Commit": Cell(short_sha(attempt.head_sha)),
            "Outcome": Cell(outcome(attempt)),
            "Link": Cell(attempt.url) if output_format is RowsFormat.TABLE else BLANK,
        }
        for attempt in runs.attempts
    ]
    return Table.of(rows, words=rows[0] if rows else ())


def _cut_short(runs: RunList) -> list[Line]:
    total = runs.counts.total
    if runs.shown == total:
        return []
    remedy = f"--limit {total}" if total <= MOST_TABLE_ROWS else "--format csv and no --limit"
    return [Line(f"Showing the newest {runs.shown:,} of {total:,}. For all of them, use {remedy}.")]


def _next_steps(runs: RunList) -> list[Line]:
    report, request, earliest = runs.report, runs.request, runs.earliest_missed
    if earliest:
        return [Line(f"There are matches from before this period. To see them, use --since {earliest[:_DAY]}.")]
    if runs.counts.total or report.unmatched:  # A mistyped filter has been named, with its remedy.
        return []
    filters = report.figures.selection.filters
    if (request.commit or request.pull_request) and not request.causes and not filters:
        named = f"--commit {request.commit}" if request.commit else f"--pr {request.pull_request}"
        repo = "OWNER/NAME" if report.has_several_repos else report.repos[0]
        return [Line("GitHub may have its runs.", command=f"cihist explain --repo {repo} {named}{report.flags}")]
    options: dict[str, object] = {"cause": request.causes, "commit": request.commit, "pr": request.pull_request}
    options |= {"until": request.scope.until, **filters}
    if used := [f"--{name}" for name, value in options.items() if value]:
        return [Line(f"To see more, leave out {' or '.join(used)}.")]
    command = notices.sync_command(report)
    # If the report awaits a sync, a notice has given the command.
    return [Line("There may be newer runs.", command=command)] if command and not report.figures.awaits_sync else []
