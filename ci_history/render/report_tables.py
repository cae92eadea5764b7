"""The tables of a report."""

import math
from functools import partial

from ci_history.analysis.time_limits import Diagnosis, TimeLimit
from ci_history.app.ranking import RankedRepo
from ci_history.app.report import Report
from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.queries.by import By
from ci_history.queries.groups import OTHER_CAUSES, Group
from ci_history.queries.totals import Totals
from ci_history.render.blocks import Table
from ci_history.render.cost_words import cost_cell
from ci_history.words import duration, percent

FEWEST_FOR_A_TREND = 5
_BARS = "▁▂▃▄▅▆▇█"
_DIAGNOSES = {
    Diagnosis.OUTGROWN: "outgrown",
    Diagnosis.HANGS: "hangs",
    Diagnosis.UNCLEAR: "unclear",
    Diagnosis.TOO_FEW_GREEN_RUNS: "too few passes",
}


def cause_table(report: Report) -> Table | None:
    """Gives None where nothing was cut short."""
    figures = report.figures
    totals, before = figures.totals, figures.before.totals if compares_like_with_like(report) else None
    is_partial = not totals.jobs_complete

    def share_before(attempts: int) -> str:
        return percent(before.share(attempts)) if before and before.attempts else ""

    def so_far(number: int) -> str:
        return f"{'≥' if is_partial else ''}{number:,}" if number else ""

    rows = []
    for cause, tally in totals.causes.items():
        earlier = before.count(cause) if before else 0
        if not (tally.attempts or tally.jobs or earlier):
            continue
        counts_attempts = tally.attempts or earlier  # Fail-fast, for one, mostly stops jobs and not attempts.
        has_trend = tally.attempts >= FEWEST_FOR_A_TREND and cause is not Cause.UNREAD
        shares = [f"{tally.attempts:,}", percent(totals.share(tally.attempts)), share_before(earlier)]
        rows.append(
            [
                cause.replace("_", " "),
                *(shares if counts_attempts else ["", "", ""]),
                so_far(tally.jobs),
                so_far(round(tally.seconds / 60)),
                cost_cell(report.costs.by_cause[cause], is_partial=is_partial)
                if report.costs.total.priced_minutes
                else "",
                _sparkline(figures.trend[cause]) if has_trend else "",
            ]
        )
    if not rows:
        return None
    if whole := _ran_to_the_end(totals):
        shares = [percent(totals.share(whole)), share_before(_ran_to_the_end(before) if before else 0)]
        rows.append(["passed or failed", f"{whole:,}", *shares, "", "", "", ""])
    columns = ["Cause", "Attempts", "Share", "Before", "Jobs", "Runner min", "Cost", "Trend"]
    return _without_blank_columns(Table(columns, rows, range(1, 7)))


def compares_like_with_like(report: Report) -> bool:
    """A repository that is in only one of the periods would move the shares by itself."""
    if report.comparison is None:
        return False
    now, before = report.figures.by_repo, report.figures.before.by_repo
    left_out = now.keys() - report.comparison.repos
    return all(
        now[name].coverage[0].is_finished or not (now[name].attempts or before[name].attempts) for name in left_out
    )


def ranking_table(repos: list[RankedRepo]) -> Table:
    def row(repo: RankedRepo) -> list[str]:
        totals, cost = repo.totals, repo.avoidable_cost
        return [
            repo.name if totals.complete else f"{repo.name} (partial)",
            f"{totals.attempts:,}",
            *_count_and_share(repo.avoidable_attempts, totals.attempts),
            cost_cell(cost, is_partial=not totals.jobs_complete),
            _number(repo.active_findings),
        ]

    columns = ["Worst first", "Attempts", "Avoidable stops", "%", "Their cost", "Findings"]
    return _without_blank_columns(Table(columns, [row(repo) for repo in repos], range(1, 6)))


def group_label(by: By, group: Group, *, name_repos: bool) -> str:
    repo = f"{group.repo} " if name_repos and group.repo and by is not By.REPO else ""
    members = f" ({group.members:,} groups)" if group.members > 1 else ""
    return repo + (group.key or "(none)") + members


def group_table(by: By, shown: list[Group], rest: list[Group], *, name_repos: bool) -> Table:
    label = partial(group_label, by, name_repos=name_repos)
    rows = [_group_row(label(group), [group]) for group in shown]
    if rest:
        rows.append(_group_row(label(rest[0]) if len(rest) == 1 else f"{len(rest):,} more (--all)", rest))
    counted = "Jobs" if by.counts_jobs else "Attempts"
    columns = [by.capitalize(), counted, "Concurrency", "%", "Timed out", "%", "Other", "Unread"]
    return _without_blank_columns(Table(columns, rows, range(1, 8)))


def _without_blank_columns(table: Table) -> Table:
    kept = [column for column in range(len(table.columns)) if any(row[column] for row in table.rows)]
    return Table(
        columns=[table.columns[column] for column in kept],
        rows=[[row[column] for column in kept] for row in table.rows],
        numeric=[position for position, column in enumerate(kept) if column in table.numeric],
        urls=table.urls,
    )


def _number(number: int) -> str:
    return f"{number:,}" if number else ""


def _count_and_share(number: int, total: int) -> list[str]:
    return [f"{number:,}", percent(number / total)] if number else ["", ""]


def _group_row(label: str, groups: list[Group]) -> list[str]:
    """Adds the groups up into one row."""
    total = sum(group.total for group in groups)

    def number(*causes: Cause) -> int:
        return sum(group.count(*causes) for group in groups)

    cells = [label, f"{total:,}"]
    for stopped in (number(Cause.CONCURRENCY), number(*TIMEOUTS)):
        cells += _count_and_share(stopped, total)
    return [*cells, _number(number(*OTHER_CAUSES)), _number(number(Cause.UNREAD))]


def limits_table(limits: list[TimeLimit], *, name_repos: bool) -> Table:
    def row(limit: TimeLimit) -> list[str]:
        return [
            limit_label(limit, name_repos=name_repos),
            _duration_if_known(limit.limit_seconds),
            f"{len(limit.timeouts):,}",
            f"{len(limit.greens):,}",
            _duration_if_known(limit.median_seconds),
            _duration_if_known(limit.p95_seconds),
            _DIAGNOSES[limit.diagnosis] if limit.active else "ended",
        ]

    columns = ["Job", "Limit", "Timeouts", "Passes", "Normally", "p95", "Verdict"]
    urls = [limit.url for limit in limits]
    return _without_blank_columns(Table(columns, [row(limit) for limit in limits], range(1, 6), urls))


def _duration_if_known(seconds: float | None) -> str:
    return "" if seconds is None else duration(seconds)


def limit_label(limit: TimeLimit, *, name_repos: bool) -> str:
    label = (f"{limit.repo} " if name_repos else "") + f"{limit.workflow} / {limit.job}"
    if limit.cause is Cause.STEP_TIMEOUT:
        return f'{label}, step "{limit.step}"' if limit.step else f"{label}, a step"
    return label


def _ran_to_the_end(totals: Totals) -> int:
    return totals.attempts - sum(tally.attempts for tally in totals.causes.values())


def _sparkline(shares: list[float | None]) -> str:
    top = max((share for share in shares if share), default=1)
    return "".join("·" if share is None else _BARS[math.ceil(share / top * (len(_BARS) - 1))] for share in shares)
