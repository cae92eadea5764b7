"""The words of `cihist status`."""

from ci_history.app.status import Status
from ci_history.queries.status import RepoStatus
from ci_history.render.blocks import Block, Line, Outline
from ci_history.render.spans import spans
from ci_history.words import ago, count, counts, date, span

MOST_FAILURES = 10


def outline(status: Status) -> Outline:
    return [_overview(status), *(_repository(repo, status.now) for repo in status.contents.repos)]


def _overview(status: Status) -> list[Block]:
    contents, now = status.contents, status.now
    server = f", from {contents.api_url}" if contents.api_url else ""
    lines: list[Block] = [Line(f"{status.path}, {status.size_bytes / 1e6:,.1f} MB{server}", "headline")]
    if quota := contents.quota:
        reset = f"resets at {date(quota.reset_at, with_time=True)} UTC" if quota.reset_at > now else "has reset since"
        lines.append(Line(f"Quota at the last sync: {quota.remaining:,} of {quota.limit:,} requests left; it {reset}."))
    else:
        lines.append(Line("Quota: none seen."))
    for owner in contents.owners:
        error = f" Error: {owner.error}" if owner.error else ""
        lines.append(Line(f"Following every repository of {owner.name}.{error}", "notice" if error else "plain"))
    return lines + [Line(f"{name} is waiting for a sync to reach it.") for name in contents.unreached_repos]


def _repository(status: RepoStatus, now: int) -> list[Block]:
    coverage, repo = status.coverage, status.coverage.repo
    covers = spans(coverage.listed) or "nothing yet"
    facts = [f"Covers {covers}: {count(status.runs, 'run')}."]
    not_listed = "Never listed" if coverage.is_finished else "Not listed yet"
    facts += [f"{not_listed}: {span(gap.since, gap.until)}." for gap in coverage.missing]
    facts.append(f"Last sync: {ago(repo.synced_at, now) if repo.synced_at else 'never'}.")
    if status.unread_attempts:
        facts.append(f"Unread attempts: {counts(status.unread_attempts)}.")
    waiting = {
        "to list the rest": status.requests_to_list,
        "for the causes of the runs listed": status.requests_for_causes,
        "for their other jobs": status.requests_for_jobs,
    }
    requests = counts(waiting)
    if repo.finished_at is not None:
        why = "archived" if repo.archived else "deleted or moved away"
        facts.append(f"Finished history since {date(repo.finished_at)}: it was {why}, so there is no more to fetch.")
    elif requests:
        facts.append(f"Requests still needed, roughly: {requests}.")
    else:
        facts.append("Nothing is waiting to be fetched.")

    problems = [f"Error: {repo.error}"] if repo.error else []
    for failed in status.failed_fetches[:MOST_FAILURES]:
        retry = f"after {date(failed.retry_at, with_time=True)} UTC" if failed.retry_at > now else "at the next sync"
        problems.append(f"Failed {count(failed.failures, 'time')}, to be tried {retry}: {failed.key}: {failed.message}")
    if len(status.failed_fetches) > MOST_FAILURES:
        problems.append(f"{len(status.failed_fetches) - MOST_FAILURES} more failed.")
    lines: list[Block] = [Line(f"{repo.name} ({'followed' if repo.is_followed else 'not followed'})", "heading")]
    lines += [Line(fact, indent=2) for fact in facts] + [Line(problem, "notice", indent=2) for problem in problems]
    if messages := status.jobs_by_unknown_message:
        lines.append(Line("Messages on jobs of unknown cause, which may be new wordings of GitHub's:", indent=2))
        lines += [Line(f"{jobs} × {message[:300]}", indent=4) for message, jobs in messages.items()]
    return lines
