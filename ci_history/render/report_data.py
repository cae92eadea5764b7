"""A report as JSON and CSV. These names are public, and docs/output.md describes each."""

from collections.abc import Iterator
from typing import Any

from ci_history.causes.vocabulary import Cause
from ci_history.findings.finding import Finding
from ci_history.queries.coverage import Coverage, Span
from ci_history.queries.groups import Group
from ci_history.queries.replacements import Replacement
from ci_history.queries.time_limits import TimeLimit
from ci_history.queries.totals import Tally
from ci_history.render.notices import is_stale
from ci_history.render.report import Report
from ci_history.times import iso

Json = dict[str, Any]

CSV_COLUMNS = ["repo", "key", "cause", "attempts", "inferred", "jobs", "minutes", "share", "complete"]


def report_json(report: Report) -> Json:
    figures, advice = report.figures, report.advice
    selection, totals, before = figures.selection, figures.totals, figures.before
    return {
        "since": iso(selection.since),
        "until": iso(selection.until),
        "runs": figures.runs,
        "attempts": totals.attempts,
        "not_run": totals.not_run,
        "running": totals.running,
        "causes": {cause: _tally(tally) for cause, tally in totals.causes.items()},
        "timeouts": {
            "attempts": totals.timeouts,
            "shown_as_cancelled": totals.timeouts_shown_as_cancelled,
            "hidden_by_rerun": figures.hidden_timeouts,
        },
        "replacements": {kind: advice.replacements[kind] for kind in Replacement},
        "before": before
        and {
            "attempts": before.attempts,
            "causes": {cause: {"attempts": t.attempts} for cause, t in before.causes.items()},
        },
        "coverage": {
            "complete": totals.complete,
            "jobs_complete": totals.jobs_complete,
            "unread": {reason: totals.unread[reason] for reason in ("pending", "forbidden", "gone")},
            "unfetched_attempts": totals.unfetched.total(),
            "repos": [_coverage(one, report) for one in totals.coverage],
        },
        "by": figures.by,
        "groups": [_group(group) for group in figures.groups],
        "findings": [_finding(finding) for finding in advice.findings],
        "not_judged": [
            {"kinds": list(one.kinds), "repo": one.repo, "workflow": one.workflow, "reason": one.reason}
            for one in advice.unjudged
        ],
        "time_limits": [_time_limit(limit) for limit in advice.time_limits],
    }


def report_rows(report: Report) -> Iterator[list[object]]:
    """One row for each cause, and a `none` row for the rest, so that the rows of a key add up."""
    figures, totals = report.figures, report.figures.totals
    repos = figures.selection.repos
    whole = Group(repos[0] if len(repos) == 1 else None, None, False, totals.attempts, totals.causes)
    listed = any(one.listed for one in totals.coverage)
    for group in figures.groups if figures.by else [whole] if listed or totals.attempts else []:
        complete = totals.jobs_complete if group.counts_jobs else totals.complete
        counts = {cause.value: group.count(cause) for cause in Cause if cause in group.causes}
        for cause, number in (counts | {"none": group.total - sum(counts.values())}).items():
            cells = _tally(group.causes[Cause(cause)]) if cause != "none" else {}
            cells |= {"attempts": None, "jobs": number} if group.counts_jobs else {"attempts": number}
            cells |= {"repo": group.repo, "key": group.key, "cause": cause, "complete": str(complete).lower()}
            cells["share"] = round(number / group.total, 6) if group.total else None
            yield [cells.get(column) for column in CSV_COLUMNS]


def _tally(tally: Tally) -> Json:
    minutes = round(tally.seconds / 60, 1)
    return {"attempts": tally.attempts, "inferred": tally.inferred, "jobs": tally.jobs, "minutes": minutes}


def _group(group: Group) -> Json:
    no_attempts = {"attempts": None} if group.counts_jobs else {}
    return {
        "repo": group.repo,
        "key": group.key,
        "attempts": None if group.counts_jobs else group.total,
        "jobs": group.total if group.counts_jobs else None,
        "causes": {cause: _tally(group.causes.get(cause, Tally())) | no_attempts for cause in Cause},
    }


def _coverage(coverage: Coverage, report: Report) -> Json:
    def spans(some: tuple[Span, ...]) -> list[Json]:
        return [{"since": iso(first), "until": iso(end)} for first, end in some]

    synced_at = coverage.repo.synced_at
    return {
        "repo": coverage.repo.name,
        "last_sync_at": synced_at and iso(synced_at),
        "stale": is_stale(coverage, report.figures.selection, report.now),
        "missing": spans(coverage.missing),
        "missing_runs": coverage.missing_runs,
        "maybe_deleted_before": coverage.lost_before and iso(coverage.lost_before),
    }


def _finding(finding: Finding) -> Json:
    return {
        "kind": finding.kind,
        "active": finding.active,
        "repo": finding.repo,
        **({"runner": finding.runner} if finding.runner else {"workflow": finding.workflow}),
        **finding.details,
        "sightings": finding.sightings,
        "last_seen_at": iso(finding.last_seen_at),
        "summary": f"{finding.title}. {finding.figures}",
        "fix": " ".join(filter(None, (finding.fix, finding.caveat))),
        "yaml": finding.yaml,
        "url": finding.url,
    }


def _time_limit(limit: TimeLimit) -> Json:
    return {
        "repo": limit.repo,
        "workflow": limit.workflow,
        "job": limit.job,
        "cause": limit.cause,
        "step": limit.step,
        "limit_seconds": limit.limit_seconds,
        "timeouts": len(limit.timeouts),
        "green_runs": len(limit.greens),
        "median_seconds": limit.median_seconds,
        "p95_seconds": limit.p95_seconds,
        "verdict": limit.diagnosis,
        "url": limit.url,
    }
