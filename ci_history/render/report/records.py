"""A report as JSON and CSV. These names are public, and docs/output.md describes each."""

from collections.abc import Iterator
from typing import Any

from ci_history.analysis.finding import Finding, Unjudged
from ci_history.analysis.prices import LIST_PRICES_DATE, Cost, Prices
from ci_history.analysis.timing.judge import LimitVerdict
from ci_history.analysis.timing.rows import HitLimit
from ci_history.analysis.unexplained import Unexplained
from ci_history.app.report.build import Report
from ci_history.causes.replacements import Replacement
from ci_history.causes.vocabulary import Cause
from ci_history.queries.breakdown import BreakdownRow
from ci_history.queries.coverage import Coverage
from ci_history.queries.totals import Tally, Totals
from ci_history.render.words.vocabulary import UNREAD_REASONS
from ci_history.times import iso

Json = dict[str, Any]

CSV_COLUMNS = ["repo", "key", "cause", "attempts", "inferred", "jobs", "minutes", "share", "complete"]
CSV_COLUMNS += ["cost_usd", "unpriced_minutes"]
# `time_limits` was released with its own spellings of the verdicts.
_VERDICTS = {LimitVerdict.TIGHT: "outgrown", LimitVerdict.HANGS: "hangs"}


def report_json(report: Report) -> Json:
    figures, advice = report.figures, report.advice
    selection, totals, before = figures.selection, figures.totals, figures.before.totals
    prices = report.prices
    return {
        "since": iso(selection.since),
        "until": iso(selection.until),
        "runs": figures.runs,
        "attempts": totals.attempts,
        "not_run": totals.not_run,
        "running": totals.running,
        "causes": {cause: _tally(tally, prices) for cause, tally in totals.causes.items()},
        "timeouts": {
            "attempts": totals.timeouts,
            "shown_as_cancelled": totals.timeouts_shown_as_cancelled,
            "hidden_by_rerun": figures.hidden_timeouts,
        },
        "replacements": {kind: advice.replacements[kind] for kind in Replacement},
        "before": _before(before) if before else None,
        "coverage": {
            "complete": totals.complete,
            "jobs_complete": totals.jobs_complete,
            "unread": {reason: totals.unread[reason] for reason in UNREAD_REASONS},
            "unfetched_attempts": totals.unfetched.total(),
            "repos": [_coverage(coverage, report) for coverage in totals.coverage],
        },
        "by": figures.by,
        "groups": [_group(group, prices) for group in figures.groups],
        "findings": [_finding(finding) for finding in advice.findings],
        "not_judged": [_unjudged(unjudged) for unjudged in advice.unjudged if not unjudged.is_quiet],
        "time_limits": [_time_limit(limit) for limit in advice.hit_limits],
        "list_prices_date": LIST_PRICES_DATE,
        "unexplained": [_unexplained(one) for one in advice.unexplained],
    }


def report_rows(report: Report) -> Iterator[list[object]]:
    """Yields one row for each cause, and a `none` row for the rest, so that the rows of a key add up."""
    totals = report.figures.totals
    for group in _csv_groups(report):
        complete = totals.jobs_complete if group.counts_jobs else totals.complete
        for cause in Cause:
            if cause in group.causes:
                tally = _tally(group.causes[cause], report.prices)
                yield _row(group, cause.value, group.count(cause), tally, complete=complete)
        yield _row(group, "none", group.total - group.count(*Cause), {}, complete=complete)


def _csv_groups(report: Report) -> list[BreakdownRow]:
    """With no breakdown, the whole report is one group. A period that was never listed has none."""
    figures, totals = report.figures, report.figures.totals
    if figures.by:
        return figures.groups
    if not totals.attempts and not any(coverage.listed for coverage in totals.coverage):
        return []
    repo = None if report.has_several_repos else report.repos[0]
    return [BreakdownRow(repo, key=None, counts_jobs=False, total=totals.attempts, causes=totals.causes)]


def _row(group: BreakdownRow, cause: str, number: int, tally: Json, *, complete: bool) -> list[object]:
    cells = tally | {
        "repo": group.repo,
        "key": group.key,
        "cause": cause,
        "attempts": None if group.counts_jobs else number,
        "jobs": number if group.counts_jobs else tally.get("jobs"),
        "share": round(number / group.total, 6) if group.total else None,
        "complete": "true" if complete else "false",
    }
    return [cells.get(column) for column in CSV_COLUMNS]


def _before(before: Totals) -> Json:
    causes = {cause: {"attempts": tally.attempts} for cause, tally in before.causes.items()}
    return {"attempts": before.attempts, "causes": causes}


def _tally(tally: Tally, prices: Prices) -> Json:
    return {
        "attempts": tally.attempts,
        "inferred": tally.inferred,
        "jobs": tally.jobs,
        "minutes": round(tally.seconds / 60, 1),
        **_cost(prices.cost(tally.usage)),
    }


def _cost(cost: Cost) -> Json:
    """A minute costs parts of a cent, and rounding them away would skew a sum over many groups."""
    return {"cost_usd": round(cost.usd, 4), "unpriced_minutes": cost.unpriced_minutes}


def _group(group: BreakdownRow, prices: Prices) -> Json:
    no_attempts = {"attempts": None} if group.counts_jobs else {}
    return {
        "repo": group.repo,
        "key": group.key,
        "attempts": None if group.counts_jobs else group.total,
        "jobs": group.total if group.counts_jobs else None,
        "causes": {cause: _tally(group.causes.get(cause, Tally()), prices) | no_attempts for cause in Cause},
    }


def _coverage(coverage: Coverage, report: Report) -> Json:
    synced_at = coverage.repo.synced_at
    return {
        "repo": coverage.repo.name,
        "last_sync_at": synced_at and iso(synced_at),
        "stale": coverage.is_stale(report.now),
        "missing": [{"since": iso(span.since), "until": iso(span.until)} for span in coverage.missing],
        "missing_runs": coverage.missing_runs,
        "maybe_deleted_before": coverage.lost_before and iso(coverage.lost_before),
    }


def _finding(finding: Finding) -> Json:
    about, life = finding.about, finding.life
    changes = f" What changed: {finding.changes_url}" if finding.changes_url else ""
    return {
        "kind": finding.kind,
        "active": finding.is_active,
        "repo": about.repo,
        **({"runner": about.runner} if about.runner else {"workflow": about.workflow}),
        **finding.fields,
        "sightings": len(finding.sightings),
        "last_seen_at": iso(life.last_seen_at),
        "summary": f"{finding.title}. {finding.figures}{changes}",
        "fix": f"Fixed: {life.change or 'it has stopped'}." if finding.is_fixed else finding.fix,
        "yaml": None if finding.is_fixed else finding.yaml,
        "url": finding.url,
        "path": finding.place.path if finding.place else None,
        "line": finding.place.line if finding.place else None,
        "fixed": finding.is_fixed,
        "clean_runs": life.clean_runs,
        "clean_runs_needed": life.clean_runs_needed,
        **_cost(finding.cost or Cost()),
        "id": finding.id,
        "state": life.state,
        "first_seen_at": iso(life.first_seen_at),
    }


def _unjudged(unjudged: Unjudged) -> Json:
    about = unjudged.about
    return {"kinds": list(unjudged.kinds), "repo": about.repo, "workflow": about.workflow, "reason": unjudged.reason}


def _unexplained(one: Unexplained) -> Json:
    return {
        "repo": one.about.repo,
        "workflow": one.about.workflow,
        "job": one.about.job,
        "cause": one.cause,
        "attempts": one.attempts,
        "last_seen_at": iso(one.last_seen_at),
        "url": one.url,
    }


def _time_limit(limit: HitLimit) -> Json:
    normal = limit.normal
    return {
        "repo": limit.repo,
        "workflow": limit.workflow,
        "job": limit.job,
        "cause": limit.cause,
        "step": limit.step,
        "limit_seconds": limit.limit_seconds,
        "timeouts": limit.timeouts,
        "green_runs": len(normal),
        "median_seconds": normal.median if normal.is_enough else None,
        "p95_seconds": normal.p95 if normal.is_enough else None,
        "verdict": _VERDICTS.get(limit.verdict, "unclear" if limit.has_enough_greens else "too_few_green_runs"),
        "active": limit.is_active,
        "url": limit.url,
    }
