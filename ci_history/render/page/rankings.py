"""Every repository and workflow, worst first; and the breakdown that --by asked for."""

from urllib.parse import quote

from ci_history.app.page_details import PageDetails
from ci_history.app.ranking import RankedRepo, RankedWorkflow
from ci_history.app.report import Report
from ci_history.causes.vocabulary import Cause
from ci_history.queries.by import By
from ci_history.queries.groups import Group
from ci_history.queries.totals import Totals
from ci_history.render.cost_words import cost_cell
from ci_history.render.page.glance import AVOIDABLE
from ci_history.render.page.parts import SERIES, Cell, Grid, number_cell
from ci_history.render.page.tags import Runs, Tags, any_of
from ci_history.render.report_tables import group_label
from ci_history.words import percent

MOST_GROUPS = 300


def repo_table(report: Report, tags: Tags) -> Grid | None:
    if not report.has_several_repos:
        return None
    rows = []
    for repo in report.ranking:
        totals, tag = repo.totals, tags.repo(repo.name)
        url = totals.coverage[0].repo.url
        name = Cell(repo.name, _how_complete(totals, report.now), _all_stops(totals, tag, repo.name))
        attempts = Cell(f"{totals.attempts:,}", url=f"{url}/actions") if totals.attempts else Cell()
        row = {"Repository": name, **_harm(repo, repo.name, tag, is_partial=not totals.jobs_complete)}
        rows.append(row | {"Attempts": attempts} | _by_series(totals, totals.attempts, repo.name, tag))
    return Grid.of("Repositories, worst first", rows)


def workflow_table(report: Report, details: PageDetails, tags: Tags) -> Grid | None:
    rows = []
    for ranked in details.workflows:
        workflow, group, tag = ranked.workflow, ranked.group, tags.workflow(ranked.repo, ranked.workflow.id)
        totals = report.figures.by_repo[ranked.repo]
        repo = ranked.repo if report.has_several_repos else ""
        label = f"{repo} {workflow.label}".lstrip()
        url = f"{totals.coverage[0].repo.url}/actions/workflows/{quote(workflow.file_name)}"
        row = {"Workflow": Cell(workflow.label, repo, _all_stops(group, tag, label))}
        row |= _harm(ranked, label, tag, is_partial=not totals.jobs_complete)
        row["Attempts"] = Cell(f"{group.total:,}", url=url if workflow.has_file else None)
        rows.append(row | _by_series(group, group.total, label, tag))
    return Grid.of("Workflows, worst first", rows) if rows else None


def breakdown(report: Report, details: PageDetails, tags: Tags) -> tuple[Grid, int] | None:
    """Gives the table, and how many rows it leaves out. Gives None if the page has that breakdown anyway."""
    by = report.figures.by
    groups = [group for group in report.figures.folded_groups if group.total]
    if by is None or by in (By.REPO, By.WORKFLOW, details.calendar_by) or not groups:
        return None
    rows = []
    for group in groups[:MOST_GROUPS]:
        label = group_label(by, group, name_repos=report.has_several_repos)
        attempts = {key for group_id in group.ids for key in details.stopped_in[by].get(group_id, ())}
        tag = tags.new(attempts)
        row = {by.capitalize(): Cell(label, runs=Runs(tag, label, len(attempts)) if attempts else None)}
        row["Jobs" if by.counts_jobs else "Attempts"] = number_cell(group.total)
        # A count of jobs would not match the attempts that its link showed.
        rows.append(row | _by_series(group, group.total, label, None if by.counts_jobs else tag))
    return Grid.of(f"By {by}", rows), len(groups) - len(rows)


def _how_complete(totals: Totals, now: int) -> str:
    [coverage] = totals.coverage
    if coverage.repo.synced_at is None:
        return "not fetched"
    if not totals.complete or coverage.is_stale(now):
        return "partly fetched"
    return "" if totals.attempts else "no finished runs"


def _all_stops(counts: Totals | Group, tag: str, label: str) -> Runs | None:
    stopped = counts.count(*Cause)
    return Runs(tag, label, stopped) if stopped else None


def _harm(ranked: RankedRepo | RankedWorkflow, label: str, tag: str, *, is_partial: bool) -> dict[str, Cell]:
    runs = Runs(f"{tag} {AVOIDABLE}", f"Avoidable stops in {label}", ranked.avoidable_attempts)
    return {
        "Avoidable stops": number_cell(ranked.avoidable_attempts, runs=runs),
        "Their cost": Cell(cost_cell(ranked.avoidable_cost, is_partial=is_partial)),
        "To fix": Cell(f"{ranked.active_findings:,}", url="#fix") if ranked.active_findings else Cell(),
    }


def _by_series(counts: Totals | Group, total: int, label: str, tag: str | None) -> dict[str, Cell]:
    cells, bar = {}, []
    for series in SERIES:
        number = counts.count(*series.causes)
        runs = Runs(f"{tag} {any_of(*series.causes)}", f"{series.label} in {label}", number) if tag else None
        cells[series.label] = number_cell(number, runs=runs, note=percent(number / total) if number else "")
        if number:
            bar.append((series.name, 100 * number / total))
    return cells | {"Share cut short": Cell(bar=bar)}
