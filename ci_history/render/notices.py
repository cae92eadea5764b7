"""What a report must say first when it is partial or stale."""

from ci_history.queries.coverage import Coverage
from ci_history.queries.selection import Selection
from ci_history.queries.totals import Totals
from ci_history.sync.window_plan import RETENTION_SECONDS
from ci_history.times import DAY, HOUR, utc
from ci_history.words import ago, count, date, span

STALE_SECONDS = DAY + HOUR  # a daily cron job is not stale
_MOST_NAMED = 3

_UNREAD = {
    "pending": "not fetched yet",
    "forbidden": "the token may not read annotations; a classic token or a GitHub App may",
    "gone": "GitHub has deleted the evidence",
}


def is_stale(coverage: Coverage, selection: Selection, now: int) -> bool:
    synced_at = coverage.repo.synced_at
    return synced_at is not None and min(now, selection.until) - synced_at > STALE_SECONDS


def notices(selection: Selection, totals: Totals, now: int, options: str) -> list[str]:
    """`options` are those that a sync needs in order to reach the same database."""
    behind = [one for one in totals.coverage if not one.is_listed or is_stale(one, selection, now)]
    several = len(totals.coverage) > 1
    lines = [_behind(one, selection, now, f"{one.repo.name} " if several else "it ") for one in behind[:_MOST_NAMED]]
    if len(behind) > _MOST_NAMED:
        lines.append(f"So are {len(behind) - _MOST_NAMED} more repositories: see `cihist status`.")
    if not behind and not totals.complete:
        listed = totals.coverage[0].listed
        lines.append(f"Partial: runs are listed from {span(listed[0][0], listed[-1][1])}, but some causes are missing.")
    for reason, attempts in sorted(totals.unread.items()):
        lines.append(f"Unread: {count(attempts, 'cancelled or failed attempt')} ({_UNREAD[reason]}).")
    for status, attempts in sorted(totals.unfetched.items()):
        why = _UNREAD["gone" if status == "gone" else "pending"]
        lines.append(f"Not counted: {count(attempts, 'attempt')} of unknown outcome ({why}).")
    if behind or totals.awaits_sync:
        lines.append(f"To go on: {sync_command(selection, totals.coverage, now, options)}")
    return lines


def retention_notice(totals: Totals) -> str | None:
    lost_before = max((one.lost_before or 0 for one in totals.coverage), default=0)
    if not lost_before:
        return None
    return (
        f"Runs from before {date(lost_before)} may be missing: by default GitHub deletes them after 90 days,"
        " and cihist had not listed them by then."
    )


def sync_command(selection: Selection, coverage: list[Coverage], now: int, options: str) -> str:
    since = f" --since {utc(selection.since):%Y-%m-%d}"
    if len(coverage) > 1 and all(one.repo.is_followed for one in coverage):
        return f"cihist sync{since}{options}"
    repos = "".join(f" --repo {name}" for name in selection.repos)
    beyond_the_default = selection.since < now - RETENTION_SECONDS
    return f"cihist sync{repos}{since if beyond_the_default else ''}{options}"


def _behind(coverage: Coverage, selection: Selection, now: int, subject: str) -> str:
    covers = " and ".join(span(*one) for one in coverage.listed)
    sentence = f"{subject}covers {covers}" if covers else f"{subject}covers none of the period"
    if coverage.missing and covers:
        sentence += f"; {' and '.join(span(*one) for one in coverage.missing)} is missing, not zero"
    if coverage.missing_runs:
        sentence += f"; {count(coverage.missing_runs, 'run')} could not be listed"
    if is_stale(coverage, selection, now):
        return f"Stale: {sentence}; the last sync was {ago(coverage.repo.synced_at or 0, now)}."
    return f"Partial: {sentence}."
