"""What a report must say first when it is partial or stale."""

from ci_history.app.report import Report
from ci_history.queries.coverage import Coverage
from ci_history.queries.totals import Totals
from ci_history.render.spans import spans
from ci_history.times import DAY, HOUR, utc
from ci_history.words import ago, count, date, span

STALE_SECONDS = DAY + HOUR  # The extra hour keeps a daily cron job from looking stale.
_MOST_NAMED = 3

_UNREAD = {
    "pending": "not fetched yet",
    "forbidden": "the token may not read annotations; a classic token or a GitHub App may",
    "gone": "GitHub has deleted the evidence",
}


def is_stale(coverage: Coverage, report: Report) -> bool:
    synced_at = coverage.repo.synced_at
    return synced_at is not None and min(report.now, report.figures.selection.until) - synced_at > STALE_SECONDS


def all_notices(report: Report) -> list[str]:
    retention = retention_notice(report.figures.totals)
    return notices(report) + ([retention] if retention else [])


def notices(report: Report) -> list[str]:
    totals = report.figures.totals
    behind = [coverage for coverage in totals.coverage if not coverage.is_listed or is_stale(coverage, report)]
    lines = [_behind(coverage, report) for coverage in behind[:_MOST_NAMED]]
    if len(behind) > _MOST_NAMED:
        lines.append(f"So are {len(behind) - _MOST_NAMED} more repositories: see `cihist status`.")
    if not behind and not totals.complete:
        listed = totals.coverage[0].listed
        whole = span(listed[0].since, listed[-1].until)
        lines.append(f"Partial: runs are listed from {whole}, but some causes are missing.")
    for reason, attempts in sorted(totals.unread.items()):
        lines.append(f"Unread: {count(attempts, 'cancelled or failed attempt')} ({_UNREAD[reason]}).")
    for status, attempts in sorted(totals.unfetched.items()):
        why = _UNREAD["gone" if status == "gone" else "pending"]
        lines.append(f"Not counted: {count(attempts, 'attempt')} of unknown outcome ({why}).")
    if behind or totals.awaits_sync:
        lines.append(f"To go on: {sync_command(report)}")
    return lines


def retention_notice(totals: Totals) -> str | None:
    lost_before = max((coverage.lost_before or 0 for coverage in totals.coverage), default=0)
    if not lost_before:
        return None
    return (
        f"Runs from before {date(lost_before)} may be missing: by default GitHub deletes them after 90 days,"
        " and cihist had not listed them by then."
    )


def sync_command(report: Report) -> str:
    coverages = report.figures.totals.coverage
    since = f" --since {utc(report.figures.selection.since):%Y-%m-%d}"
    if len(coverages) > 1 and all(coverage.repo.is_followed for coverage in coverages):
        return f"cihist sync{since}{report.flags}"
    repos = "".join(f" --repo {name}" for name in report.repos)
    return f"cihist sync{repos}{since if report.starts_before_default_sync else ''}{report.flags}"


def _behind(coverage: Coverage, report: Report) -> str:
    subject = coverage.repo.name if len(report.figures.totals.coverage) > 1 else "it"
    sentence = f"{subject} covers {spans(coverage.listed) or 'none of the period'}"
    if coverage.missing and coverage.listed:
        sentence += f"; {spans(coverage.missing)} is missing, not zero"
    if coverage.missing_runs:
        sentence += f"; {count(coverage.missing_runs, 'run')} could not be listed"
    if is_stale(coverage, report):
        return f"Stale: {sentence}; the last sync was {ago(coverage.repo.synced_at or 0, report.now)}."
    return f"Partial: {sentence}."
