"""What a report must say first when it is partial or stale."""

from ci_history.app.report import Report
from ci_history.queries.coverage import Coverage
from ci_history.queries.totals import Totals
from ci_history.render.spans import spans
from ci_history.times import DAY, utc
from ci_history.words import ago, count, date, span

_MOST_NAMED = 3
_MOST_UNREACHED = 20

_UNREAD = {
    "pending": "not fetched yet",
    "forbidden": "the token may not read annotations; a classic token or a GitHub App may",
    "gone": "GitHub has deleted the details",
}


def all_notices(report: Report, *, with_dates: bool = False) -> list[str]:
    retention = retention_notice(report.figures.totals)
    return notices(report, with_dates=with_dates) + ([retention] if retention else [])


def notices(report: Report, *, with_dates: bool = False) -> list[str]:
    """Dates are for what may be read much later, when "2 days ago" would no longer be true."""
    totals = report.figures.totals
    behind = [coverage for coverage in totals.coverage if not coverage.is_listed or coverage.is_stale(report.now)]
    lines = [slip.message for slip in report.slips]
    lines += _unreached([coverage.repo.name for coverage in behind if coverage.repo.synced_at is None])
    for owner in report.unlisted_owners:
        lines.append(
            f"Not fetched: no sync has listed all the repositories of {owner}. To go on: cihist sync{report.flags}"
        )
    reached = [coverage for coverage in behind if coverage.repo.synced_at is not None]
    lines += [_behind(coverage, report, with_dates) for coverage in reached[:_MOST_NAMED]]
    if len(reached) > _MOST_NAMED:
        lines.append(f"Not wholly fetched either: {len(reached) - _MOST_NAMED} more. See `cihist status`.")
    if not behind and not totals.complete:
        listed = totals.coverage[0].listed
        whole = span(listed[0].since, listed[-1].until)
        lines.append(f"Partial: all runs from {whole} are listed, but some causes are missing.")
    for reason, attempts in sorted(totals.unread.items()):
        lines.append(f"Unread: {count(attempts, 'cancelled or failed attempt')} ({_UNREAD[reason]}).")
    for status, attempts in sorted(totals.unfetched.items()):
        why = _UNREAD["gone" if status == "gone" else "pending"]
        lines.append(f"Not counted: {count(attempts, 'attempt')} of unknown outcome ({why}).")
    if report.figures.awaits_sync or any(coverage.is_stale(report.now) for coverage in behind):
        lines.append(f"To go on: {sync_command(report)}")
    return lines


def retention_notice(totals: Totals) -> str | None:
    lost_before = max((coverage.lost_before or 0 for coverage in totals.coverage), default=0)
    if not lost_before:
        return None
    return (
        f"Runs from before {date(lost_before)} may be missing: GitHub deletes old runs,"
        " and may have done so before cihist listed them."
    )


def sync_command(report: Report, *, with_period_before: bool = False) -> str | None:
    """Gives None if every repository is finished history, which no sync can add to."""
    selection = report.figures.selection
    start = selection.period_before().since if with_period_before else selection.since
    since = f" --since {utc(start):%Y-%m-%d}"
    repos = [coverage.repo for coverage in report.figures.totals.coverage if not coverage.is_finished]
    if not repos:
        return None
    if len(repos) > 1 and all(repo.is_followed for repo in repos):
        return f"cihist sync{since}{report.flags}"
    names = "".join(f" --repo {repo.name}" for repo in repos)
    needs_since = with_period_before or report.starts_before_default_sync
    return f"cihist sync{names}{since if needs_since else ''}{report.flags}"


def _unreached(names: list[str]) -> list[str]:
    if not names:
        return []
    more = len(names) - _MOST_UNREACHED
    rest = f" and {more:,} more (see `cihist status`)" if more > 0 else ""
    return [f"Not fetched: no sync has reached {', '.join(names[:_MOST_UNREACHED])}{rest}."]


def _behind(coverage: Coverage, report: Report, with_dates: bool) -> str:
    subject = coverage.repo.name if len(report.figures.totals.coverage) > 1 else "it"
    if days := _latest_days(coverage, report.now):
        return f"Partial: only {days} are fetched{'' if subject == 'it' else f' for {subject}'}."
    sentence = f"{subject} covers {spans(coverage.listed) or 'none of the period'}"
    if coverage.missing and coverage.listed:
        sentence += f"; {spans(coverage.missing)} is not fetched"
    if coverage.missing_runs:
        sentence += f"; {count(coverage.missing_runs, 'run')} could not be listed"
    if coverage.is_stale(report.now):
        synced_at = coverage.repo.synced_at or 0
        when = f"on {date(synced_at, with_time=True)}" if with_dates else ago(synced_at, report.now)
        return f"Stale: {sentence}; the last sync was {when}."
    return f"Partial: {sentence}."


def _latest_days(coverage: Coverage, now: int) -> str | None:
    """Words the usual gap, which a sync leaves at the start of the period when it stops early."""
    if len(coverage.listed) != 1 or len(coverage.missing) != 1 or coverage.missing_runs or coverage.is_stale(now):
        return None
    [listed], [missing] = coverage.listed, coverage.missing
    days, of_days = round(listed.seconds / DAY), round(coverage.period.seconds / DAY)
    return f"the last {days} of {of_days} days" if missing.until <= listed.since and 1 < days < of_days else None
