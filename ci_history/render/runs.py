"""Writes a list of attempts. JSON and CSV have the columns of attempt_outcomes."""

from operator import attrgetter
from typing import TextIO

from ci_history.app.runs import RunList
from ci_history.causes.vocabulary import Basis, Cause
from ci_history.errors import UsageError
from ci_history.queries.attempt_list import VIEW_COLUMNS, ListedAttempt
from ci_history.render import notices, report_outline
from ci_history.render.blocks import Block, Line, Outline, Table
from ci_history.render.formats import RowsFormat
from ci_history.render.rows import MOST_TABLE_ROWS, write_outline, write_rows
from ci_history.words import count, counts

_SHORT_SHA = 7
_DAY = len("2026-03-04")
_DAY_AND_MINUTE = len("2026-03-04 12:00")
# The keys are conclusions, and the statuses of attempts that have none. Any other is shown as GitHub has it.
_OUTCOMES = {
    "success": "passed",
    "failure": "failed",
    "action_required": "needs approval",
    "startup_failure": "could not start",
    "in_progress": "running",
    "gone": "deleted by GitHub",
}


def write_runs(runs: RunList, output_format: RowsFormat, out: TextIO) -> None:
    if output_format in (RowsFormat.CSV, RowsFormat.JSON):
        write_rows(list(VIEW_COLUMNS), map(attrgetter(*VIEW_COLUMNS), runs.attempts), output_format, out)
    elif runs.shown > MOST_TABLE_ROWS:
        raise UsageError(
            f"{runs.shown:,} attempts are too many for a table; use --limit {MOST_TABLE_ROWS} or less, or --format csv"
        )
    else:
        write_outline(_outline(runs, output_format), output_format, out)


def all_notices(runs: RunList) -> list[str]:
    """Says what the rows of CSV or JSON cannot."""
    return notices.all_notices(runs.report) + ([] if runs.counts.total else [_headline(runs)]) + _next_steps(runs)


def outcome(attempt: ListedAttempt) -> str:
    """Gives the cause if there is one, or else how the attempt stands."""
    state = attempt.conclusion or attempt.status
    state = _OUTCOMES.get(state, state.replace("_", " "))
    if attempt.cause is None:
        return state
    if attempt.cause in (Cause.UNREAD, Cause.UNKNOWN):
        return f"{state}, cause {attempt.cause}"
    return attempt.cause.replace("_", " ") + (" (inferred)" if attempt.basis == Basis.INFERRED else "")


def _outline(runs: RunList, output_format: RowsFormat) -> Outline:
    context = report_outline.context(runs.report, with_runs=False)
    opening: list[Block] = [Line(notice, "notice") for notice in notices.all_notices(runs.report)]
    opening += [Line(_headline(runs), "headline"), Line(context, "quiet")]
    table: list[Block] = [_table(runs, output_format)] if runs.counts.total else []
    closing: list[Block] = [Line(step) for step in _cut_short(runs) + _next_steps(runs)]
    return [section for section in (opening, table, closing) if section]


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
    attempts = list(runs.attempts)
    columns = {
        "Created": [attempt.created_at[:_DAY_AND_MINUTE] for attempt in attempts],
        "Repository": [attempt.repo for attempt in attempts],
        "Workflow": [_workflow(attempt) for attempt in attempts],
        "Branch": [attempt.branch_label or "" for attempt in attempts],
        "Commit": [attempt.head_sha[:_SHORT_SHA] for attempt in attempts],
        "Outcome": [outcome(attempt) for attempt in attempts],
    }
    if not runs.report.has_several_repos:
        del columns["Repository"]
    urls = [attempt.url for attempt in attempts]
    if output_format is RowsFormat.TABLE:  # In Markdown, a row's first cell is its link.
        columns["Link"] = urls
    return Table(list(columns), [list(row) for row in zip(*columns.values(), strict=True)], (), urls)


def _workflow(attempt: ListedAttempt) -> str:
    return attempt.workflow if attempt.attempt == 1 else f"{attempt.workflow} (attempt {attempt.attempt})"


def _cut_short(runs: RunList) -> list[str]:
    total = runs.counts.total
    if runs.shown == total:
        return []
    remedy = f"--limit {total}" if total <= MOST_TABLE_ROWS else "--format csv and no --limit"
    return [f"Showing the newest {runs.shown:,} of {total:,}. For all of them, use {remedy}."]


def _next_steps(runs: RunList) -> list[str]:
    if runs.earliest_missed:
        return [f"There are matches from before this period. To see them, use --since {runs.earliest_missed[:_DAY]}."]
    if runs.counts.total or runs.report.slips:  # A mistyped filter has been named, with its remedy.
        return []
    request, filters = runs.request, runs.report.figures.selection.filters
    if (request.commit or request.pull_request) and not request.causes and not filters:
        named = f"--commit {request.commit}" if request.commit else f"--pr {request.pull_request}"
        repo = "OWNER/NAME" if runs.report.has_several_repos else runs.report.repos[0]
        return [f"To ask GitHub for its runs: cihist explain --repo {repo} {named}{runs.report.flags}"]
    options: dict[str, object] = {"cause": request.causes, "commit": request.commit, "pr": request.pull_request}
    options |= {"until": request.scope.until, **filters}
    used = [f"--{name}" for name, value in options.items() if value]
    if used:
        return [f"To see more, leave out {' or '.join(used)}."]
    command = notices.sync_command(runs.report)
    if command and not runs.report.figures.awaits_sync:  # Otherwise a notice has given the command.
        return [f"To fetch newer runs: {command}"]
    return []
