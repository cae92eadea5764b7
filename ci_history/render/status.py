"""The words of `cihist status`."""

from ci_history.github.budget import Quota
from ci_history.queries.status import RepoStatus
from ci_history.render.blocks import Block, Line
from ci_history.store.follows import Owner
from ci_history.words import ago, count, counts, date, span

MOST_FAILURES = 10


def overview(place: str, quota: Quota | None, owners: list[Owner], requested_repos: list[str], now: int) -> list[Block]:
    lines: list[Block] = [Line(place, "headline")]
    if quota:
        reset = f"resets at {date(quota.reset_at, with_time=True)} UTC" if quota.reset_at > now else "has reset since"
        lines.append(Line(f"Quota at the last sync: {quota.remaining:,} of {quota.limit:,} requests left; it {reset}."))
    else:
        lines.append(Line("Quota: none seen."))
    for owner in owners:
        error = f" Error: {owner.error}" if owner.error else ""
        lines.append(Line(f"Following every repository of {owner.name}.{error}", "notice" if error else "plain"))
    return lines + [Line(f"{name} is waiting for a sync to reach it.") for name in requested_repos]


def repository(status: RepoStatus, now: int) -> list[Block]:
    coverage, repo = status.coverage, status.coverage.repo
    covers = " and ".join(span(*one) for one in coverage.listed) or "nothing yet"
    facts = [f"Covers {covers}: {count(status.runs, 'run')}."]
    facts += [f"Not listed yet: {span(*one)}." for one in coverage.missing]
    facts.append(f"Last sync: {ago(repo.synced_at, now) if repo.synced_at else 'never'}.")
    if status.unread:
        facts.append(f"Unread attempts: {counts(status.unread)}.")
    waiting = {
        "to list the rest": status.requests_to_list,
        "for the causes of the runs listed": status.requests_for_causes,
        "for their other jobs": status.requests_for_jobs,
    }
    requests = counts(waiting)
    facts.append(f"Requests still needed, roughly: {requests}." if requests else "Nothing is waiting to be fetched.")

    retries = [f"Error: {repo.error}"] if repo.error else []
    for one in status.failed_fetches[:MOST_FAILURES]:
        retry = f"after {date(one.retry_at, with_time=True)} UTC" if one.retry_at > now else "at the next sync"
        retries.append(f"Failed {count(one.failures, 'time')}, to be tried {retry}: {one.key}: {one.message}")
    if len(status.failed_fetches) > MOST_FAILURES:
        retries.append(f"{len(status.failed_fetches) - MOST_FAILURES} more failed.")
    lines: list[Block] = [Line(f"{repo.name} ({'followed' if repo.is_followed else 'not followed'})", "heading")]
    lines += [Line(fact, indent=2) for fact in facts] + [Line(trouble, "notice", 2) for trouble in retries]
    if status.unknown_messages:
        lines.append(Line("Messages on jobs of unknown cause, which may be new wordings of GitHub's:", indent=2))
        lines += [Line(f"{jobs} × {message[:300]}", indent=4) for message, jobs in status.unknown_messages]
    return lines
