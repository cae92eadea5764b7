"""The table of causes."""

from ci_history.analysis.replacements import Replacement
from ci_history.app.report import Report
from ci_history.causes.vocabulary import Cause
from ci_history.render.cost_words import cost_cell, prices_note
from ci_history.render.headline import left_out
from ci_history.render.page.parts import BLANK, CAUSE_NAMES, SERIES_OF, Cell, Grid, number_cell
from ci_history.render.page.plotting import sparkline
from ci_history.render.page.tags import Runs
from ci_history.render.report_tables import compares_like_with_like
from ci_history.times import MINUTE
from ci_history.words import percent

REPLACEMENT_NAMES = {
    Replacement.ROUTINE: "Routine: a newer commit came",
    Replacement.DEFAULT_BRANCH: "Lost a result on the default branch",
    Replacement.SAME_COMMIT: "Lost a result to a run of the same commit",
    Replacement.OTHER_RUN: "Lost a result to an unrelated run",
    Replacement.UNCLEAR: "Unclear what replaced it",
}
_MEANINGS = {
    Cause.JOB_TIMEOUT: "A job reached its time limit",
    Cause.STEP_TIMEOUT: "A step reached its own limit",
    Cause.CONCURRENCY: "A later run in its group replaced it",
    Cause.FAIL_FAST: "Another job of its matrix failed",
    Cause.MANUAL: "A person or a bot cancelled it",
    Cause.NO_RUNNER: "No runner took the job",
    Cause.RUNNER_LOST: "The runner went away mid-job",
    Cause.BLOCKED: "GitHub refused to start it",
    Cause.PLATFORM: "Something failed inside GitHub",
    Cause.UNKNOWN: "Cancelled, and GitHub gave no reason",
    Cause.UNREAD: "Cancelled or failed; the details are not read",
}


def cause_table(report: Report) -> Grid | None:
    """Gives None where nothing was cut short."""
    totals = report.figures.totals
    before = report.figures.before.totals if compares_like_with_like(report) else None
    rows = []
    for cause in CAUSE_NAMES:
        tally = totals.causes[cause]
        earlier = before.share(before.count(cause)) if before else None
        if tally.attempts or tally.jobs or earlier:
            rows.append(_row(report, cause, earlier))
        if cause is Cause.CONCURRENCY:
            rows += _replacement_rows(report)
    if not rows:
        return None
    if whole := totals.attempts - totals.count(*Cause):
        earlier = before.share(before.attempts - before.count(*Cause)) if before else None
        name = Cell("Ran to the end", "Passed, or failed in the usual way", swatch="whole")
        rows.append({"Cause": name, "Attempts": number_cell(whole), **_shares(totals.share(whole), earlier)})
    return Grid.of("Attempts by cause", rows)


def footnote(report: Report, table: Grid) -> str:
    totals = report.figures.totals
    sentences = [f"Not counted: {outside}."] if (outside := left_out(totals)) else []
    if any(cell.text.startswith("≥") for row in table.rows for cell in row):
        why = "some minutes have no price" if totals.jobs_complete else "some jobs are not fetched"
        sentences.append(f"≥ means that {why}.")
    return " ".join(filter(None, [*sentences, prices_note(report)]))


def _row(report: Report, cause: Cause, earlier: float | None) -> dict[str, Cell]:
    totals, name = report.figures.totals, CAUSE_NAMES[cause]
    tally, is_partial = totals.causes[cause], not totals.jobs_complete
    inferred = f"{tally.inferred:,} inferred" if tally.inferred else ""
    trend = None if cause is Cause.UNREAD else sparkline(report.figures.trend[cause], tally.attempts)
    # Fail-fast, for one, mostly stops jobs and not attempts.
    shares = _shares(totals.share(tally.attempts), earlier) if tally.attempts or earlier else _shares(None, None)

    def so_far(number: int) -> Cell:
        return Cell(f"{'≥' if is_partial else ''}{number:,}") if number else BLANK

    return {
        "Cause": Cell(name, _MEANINGS[cause], swatch=SERIES_OF[cause].name),
        "Attempts": number_cell(tally.attempts, runs=Runs(cause, name, tally.attempts), note=inferred),
        **shares,
        "Jobs": so_far(tally.jobs),
        "Runner min": so_far(round(tally.seconds / MINUTE)),
        "Cost": Cell(cost_cell(report.costs.by_cause[cause], is_partial=is_partial)),
        "Trend": Cell(sparkline=trend, swatch=SERIES_OF[cause].name),
    }


def _shares(now: float | None, earlier: float | None) -> dict[str, Cell]:
    shares = {"Share": now, "Period before": earlier}
    return {column: BLANK if share is None else Cell(percent(share)) for column, share in shares.items()}


def _replacement_rows(report: Report) -> list[dict[str, Cell]]:
    replacements = report.advice.replacements
    return [
        {
            "Cause": Cell(name, is_part=True),
            "Attempts": number_cell(replacements[kind], runs=Runs(kind, name, replacements[kind])),
            "Share": Cell(percent(report.figures.totals.share(replacements[kind]))),
        }
        for kind, name in REPLACEMENT_NAMES.items()
        if replacements[kind]
    ]
