"""The tables of a report."""

import math

from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.findings.finding import Finding
from ci_history.queries.by import By
from ci_history.queries.groups import OTHER_CAUSES, Group
from ci_history.queries.report import Figures
from ci_history.queries.time_limits import Diagnosis, TimeLimit
from ci_history.queries.totals import Totals
from ci_history.render.blocks import Table
from ci_history.words import duration, percent

_BARS = "▁▂▃▄▅▆▇█"
_ALWAYS_SHOWN = (Cause.CONCURRENCY, Cause.JOB_TIMEOUT)
_DIAGNOSES = {
    Diagnosis.OUTGROWN: "outgrown",
    Diagnosis.HANGS: "hangs",
    Diagnosis.UNCLEAR: "unclear",
    Diagnosis.TOO_FEW_GREEN_RUNS: "too few",
}


def cause_table(figures: Figures) -> Table:
    totals, before = figures.totals, figures.before
    at_least = "" if totals.jobs_complete else "≥"

    def share_before(attempts: int) -> str:
        return percent(before.share(attempts)) if before else "missing"

    rows = []
    for cause, tally in totals.causes.items():
        earlier = before.causes[cause].attempts if before else 0
        if tally.attempts or tally.jobs or earlier or cause in _ALWAYS_SHOWN:
            rows.append(
                [
                    cause.replace("_", " "),
                    f"{tally.attempts:,}",
                    percent(totals.share(tally.attempts)),
                    share_before(earlier),
                    f"{at_least}{tally.jobs:,}",
                    f"{at_least}{tally.seconds / 60:,.0f}",
                    _sparkline(figures.trend[cause]),
                ]
            )
    whole = _ran_to_the_end(totals)
    shares = [percent(totals.share(whole)), share_before(_ran_to_the_end(before) if before else 0)]
    rows.append(["passed or failed", f"{whole:,}", *shares, "", "", ""])
    return Table(["Cause", "Attempts", "Share", "Before", "Jobs", "Runner min", "Trend"], rows, range(1, 6))


def group_table(by: By, groups: list[Group], most: int | None, *, name_repos: bool) -> Table:
    def row(label: str, some: list[Group]) -> list[str]:
        total = sum(one.total for one in some)
        cells = [label, f"{total:,}"]
        for causes in ([Cause.CONCURRENCY], TIMEOUTS):
            number = sum(one.count(*causes) for one in some)
            cells += [f"{number:,}", percent(number / total if total else None)]
        cells += [f"{sum(one.count(*causes) for one in some):,}" for causes in (OTHER_CAUSES, [Cause.UNREAD])]
        return cells

    shown = groups[:most]
    rows = [
        row(
            (f"{one.repo} " if name_repos and one.repo and by is not By.REPO else "") + (one.key or "(none)"),
            [one],
        )
        for one in shown
    ]
    if rest := groups[len(shown) :]:
        rows.append(row(f"{len(rest):,} more (--all)", rest))
    columns = [
        by.capitalize(),
        "Jobs" if by.counts_jobs else "Attempts",
        "Concurrency",
        "%",
        "Timed out",
        "%",
        "Other",
    ]
    if any(one.count(Cause.UNREAD) for one in groups):
        return Table([*columns, "Unread"], rows, range(1, 8))
    return Table(columns, [cells[:-1] for cells in rows], range(1, 7))


def limits_table(limits: list[TimeLimit], findings: list[Finding], *, name_repos: bool) -> Table:
    over = {(one.repo, one.workflow, one.details.get("job")) for one in findings if not one.active}

    def row(one: TimeLimit) -> list[str]:
        is_over = one.cause is Cause.JOB_TIMEOUT and (one.repo, one.workflow, one.job) in over
        limit, median, p95 = (
            "–" if seconds is None else duration(seconds)
            for seconds in (one.limit_seconds, one.median_seconds, one.p95_seconds)
        )
        counts = f"{len(one.timeouts):,}", f"{len(one.greens):,}"
        verdict = "no longer" if is_over else _DIAGNOSES[one.diagnosis]
        return [limit_label(one, name_repos=name_repos), limit, *counts, median, p95, verdict]

    rows = [row(one) for one in limits]
    columns = ["Job", "Limit", "Timeouts", "Green", "Median", "p95", "Verdict"]
    return Table(columns, rows, range(1, 6), [one.url for one in limits])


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
