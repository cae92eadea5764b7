"""The tables of a report."""

import math

from ci_history.analysis.time_limits import Diagnosis, TimeLimit
from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.queries.by import By
from ci_history.queries.figures import Figures
from ci_history.queries.groups import OTHER_CAUSES, Group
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
    totals, before = figures.totals, figures.before.totals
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
    def label(group: Group) -> str:
        repo = f"{group.repo} " if name_repos and group.repo and by is not By.REPO else ""
        return repo + (group.key or "(none)")

    shown = groups[:most]
    rows = [_group_row(label(group), [group]) for group in shown]
    if rest := groups[len(shown) :]:
        rows.append(_group_row(f"{len(rest):,} more (--all)", rest))
    counted = "Jobs" if by.counts_jobs else "Attempts"
    columns = [by.capitalize(), counted, "Concurrency", "%", "Timed out", "%", "Other"]
    if any(group.count(Cause.UNREAD) for group in groups):
        return Table([*columns, "Unread"], rows, range(1, 8))
    return Table(columns, [cells[:-1] for cells in rows], range(1, 7))


def _group_row(label: str, groups: list[Group]) -> list[str]:
    """Adds the groups up into one row."""
    total = sum(group.total for group in groups)

    def number(*causes: Cause) -> int:
        return sum(group.count(*causes) for group in groups)

    cells = [label, f"{total:,}"]
    for stopped in (number(Cause.CONCURRENCY), number(*TIMEOUTS)):
        cells += [f"{stopped:,}", percent(stopped / total if total else None)]
    return [*cells, f"{number(*OTHER_CAUSES):,}", f"{number(Cause.UNREAD):,}"]


def limits_table(limits: list[TimeLimit], *, name_repos: bool) -> Table:
    def row(limit: TimeLimit) -> list[str]:
        return [
            limit_label(limit, name_repos=name_repos),
            _duration_or_dash(limit.limit_seconds),
            f"{len(limit.timeouts):,}",
            f"{len(limit.greens):,}",
            _duration_or_dash(limit.median_seconds),
            _duration_or_dash(limit.p95_seconds),
            _DIAGNOSES[limit.diagnosis] if limit.active else "no longer",
        ]

    columns = ["Job", "Limit", "Timeouts", "Green", "Median", "p95", "Verdict"]
    return Table(columns, [row(limit) for limit in limits], range(1, 6), [limit.url for limit in limits])


def _duration_or_dash(seconds: float | None) -> str:
    return "–" if seconds is None else duration(seconds)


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
