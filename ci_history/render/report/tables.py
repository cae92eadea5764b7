"""The tables of a report, which every format shares."""

from collections.abc import Sequence

from ci_history.analysis.advice import Harm
from ci_history.app.report.build import Report
from ci_history.app.report.costs import Ranked
from ci_history.causes.vocabulary import Cause
from ci_history.queries.breakdown import BreakdownRow
from ci_history.queries.by import By
from ci_history.queries.totals import Totals
from ci_history.render.report.views import AVOIDABLE, SERIES, SERIES_OF, tag, view, workflow_tag
from ci_history.render.words.vocabulary import CAUSES, HARMS
from ci_history.render.writers.blocks import BLANK, Cell, Table, number_cell
from ci_history.words import percent, runner_time


def cause_table(report: Report) -> Table | None:
    """The attempts by cause, or None where nothing was cut short."""
    totals = report.figures.totals
    before = report.figures.before.totals if report.compares_like_with_like else None

    def row(name: Cell, attempts: int, url: str | None, earlier: int | None) -> dict[str, Cell]:
        return {
            "Cause": name,
            "Attempts": number_cell(attempts, url),
            "Share": Cell(percent(totals.share(attempts))),
            "Before": Cell(percent(before.share(earlier))) if before and earlier is not None else BLANK,
        }

    rows = []
    for cause in filter(totals.count, map(Cause, CAUSES)):
        tally = totals.causes[cause]
        note = f"{tally.inferred:,} inferred" if tally.inferred else ""
        name = Cell(CAUSES[cause].label, note, swatch=SERIES_OF[cause].name)
        counted = row(name, tally.attempts, view(cause=cause), before.count(cause) if before else None)
        rows.append(counted | {"Runner time": _time(tally.seconds, totals)})
        for harm in Harm if cause is Cause.CONCURRENCY else ():
            if number := len(report.advice.cancelled(harm)):
                rows.append(row(Cell(HARMS[harm], is_part=True), number, view(cause=harm), None))
    if rows and (whole := totals.attempts - totals.count(*Cause)):
        earlier = before.attempts - before.count(*Cause) if before else None
        rows.append(row(Cell("Passed or failed", swatch="whole"), whole, None, earlier))
    return Table.of(rows) if rows else None


def ranking_table(report: Report, ranking: Sequence[Ranked], *, with_causes: bool = False) -> Table:
    rows = []
    for one in ranking:
        totals = report.figures.by_repo[one.repo]
        if one.workflow:
            where = {"workflow": workflow_tag(one.repo, one.workflow.id)}
            row = {"Workflow": Cell(one.workflow.label, one.repo if report.has_several_repos else "")}
        else:
            where = {"repo": one.repo}
            row = {"Repository": Cell(one.repo, _how_complete(totals, report.now))}
        row["Attempts"] = number_cell(one.attempts)
        row["Went wrong"] = _share(one.avoidable_attempts, one.attempts, view("attempts", cause=AVOIDABLE, **where))
        row["Time wasted"] = _time(one.wasted.seconds, totals)
        row["To fix"] = number_cell(one.active_findings, view("fix", **where))
        rows.append(row | _by_series([one.counts], one.attempts, where) if with_causes else row)
    return Table.of(rows)


def group_table(report: Report, by: By, shown: Sequence[BreakdownRow], rest: Sequence[BreakdownRow] = ()) -> Table:
    """A row for each group that is shown, and a last row that adds up the rest."""
    rows = []
    for groups in filter(None, [*([group] for group in shown), rest]):
        total = sum(group.total for group in groups)
        label = group_label(report, by, groups[0]) if len(groups) == 1 else f"{len(groups):,} more"
        # A count of jobs would not match the attempts that its link showed.
        where = {"only": group_tag(by, groups[0])} if len(groups) == 1 and not by.counts_jobs else None
        row = {by.capitalize(): Cell(label), "Jobs" if by.counts_jobs else "Attempts": Cell(f"{total:,}")}
        rows.append(row | _by_series(groups, total, where))
    return Table.of(rows)


def group_label(report: Report, by: By, group: BreakdownRow) -> str:
    repo = f"{group.repo} " if report.has_several_repos and group.repo and by is not By.REPO else ""
    return repo + (group.key or "(none)") + (f" ({len(group.ids):,} groups)" if len(group.ids) > 1 else "")


def group_tag(by: By, group: BreakdownRow) -> str:
    return tag(by.value, *group.ids)


def _by_series(parts: Sequence[Totals | BreakdownRow], total: int, where: dict[str, str] | None) -> dict[str, Cell]:
    cells = {}
    for series in SERIES:
        url = view("attempts", cause=series.name, **where) if where else None
        cells[series.label] = _share(sum(part.count(*series.causes) for part in parts), total, url)
    return cells


def _share(number: int, total: int, url: str | None) -> Cell:
    return number_cell(number, url, percent(number / total)) if number else BLANK


def _time(seconds: int, totals: Totals) -> Cell:
    return Cell(("" if totals.jobs_complete else "at least ") + runner_time(seconds)) if seconds else BLANK


def _how_complete(totals: Totals, now: int) -> str:
    [coverage] = totals.coverage
    if coverage.repo.synced_at is None:
        return "not fetched"
    if not totals.complete or coverage.is_stale(now):
        return "partly fetched"
    return "" if totals.attempts else "no finished runs"
