"""The words of `cihist status`."""

from ci_history.app.status import Status
from ci_history.github.budget import Quota
from ci_history.queries.status import Contents, RepoStatus
from ci_history.render.blocks import Block, Line, Outline
from ci_history.render.files_notice import files_notices
from ci_history.render.spans import spans
from ci_history.words import about, ago, count, counts, date, span

MOST_FAILURES = 10


def outline(status: Status) -> Outline:
    return [_overview(status), *(_repository(repo, status.now) for repo in status.contents.repos)]


def _overview(status: Status) -> list[Block]:
    contents, now = status.contents, status.now
    server = f", from {contents.api_url}" if contents.api_url else ""
    lines: list[Block] = [Line(f"{status.path}, {status.size_bytes / 1e6:,.1f} MB{server}", "headline")]
    if quota := contents.quota:
        lines.append(Line(f"Quota at the last sync: {_left_of(quota, 'requests', now)}."))
    else:
        lines.append(Line("Quota: none seen."))
    lines += map(Line, _graphql(contents, now))
    if left := contents.time_left:
        waits = ", with waits for the hourly quota (`sync --wait` sits them out)" if left.waits_for_quota else ""
        lines.append(Line(f"Fetching all that is waiting takes {about(left.seconds)}{waits}."))
    for owner in contents.owners:
        error = f" Error: {owner.error}" if owner.error else ""
        lines.append(Line(f"Following every repository of {owner.name}.{error}", "notice" if error else "plain"))
    return lines + [Line(f"{name} is waiting for a sync to reach it.") for name in contents.unreached_repos]


def _left_of(quota: Quota, unit: str, now: int) -> str:
    reset = f"resets at {date(quota.reset_at, with_time=True)} UTC" if quota.reset_at > now else "has reset since"
    return f"{quota.remaining:,} of {quota.limit:,} {unit} left; it {reset}"


def _graphql(contents: Contents, now: int) -> list[str]:
    state, instead = contents.graphql, "REST fetches the same, with more requests."
    if state is None:
        return [f"GraphQL has not been used. {instead}"]
    lines = [f"GraphQL's own quota when last used: {_left_of(state.points, 'points', now)}."] if state.points else []
    if state.off_until and now < state.off_until:
        lines.append(f"GraphQL is not in use until {date(state.off_until, with_time=True)} UTC. {instead}")
    return lines or ["GraphQL's own quota: none seen."]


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
        "for causes": status.requests_for_causes,
        "for the other jobs": status.requests_for_jobs,
        "for workflow files": status.requests_for_files,
    }
    requests = counts(waiting)
    if repo.finished_at is not None:
        why = "archived" if repo.archived else "deleted or moved away"
        facts.append(f"Finished history since {date(repo.finished_at)}: it was {why}, so there is no more to fetch.")
    elif requests:
        how_near = "roughly" if status.requests.has_basis else "as far as is known"
        supposing = ", if what is not listed is as busy" if coverage.missing and status.requests.has_basis else ""
        facts.append(f"Requests still needed, {how_near}: {requests}{supposing}.")
    else:
        facts.append("Nothing is waiting to be fetched.")

    problems = [f"Error: {repo.error}"] if repo.error else []
    for failed in status.failed_fetches[:MOST_FAILURES]:
        retry = f"after {date(failed.retry_at, with_time=True)} UTC" if failed.retry_at > now else "at the next sync"
        problems.append(f"Failed {count(failed.failures, 'time')}, to be tried {retry}: {failed.key}: {failed.message}")
    if len(status.failed_fetches) > MOST_FAILURES:
        problems.append(f"{len(status.failed_fetches) - MOST_FAILURES} more failed.")
    problems += files_notices(status.missing_files)
    lines: list[Block] = [Line(f"{repo.name} ({'followed' if repo.is_followed else 'not followed'})", "heading")]
    lines += [Line(fact, indent=2) for fact in facts] + [Line(problem, "notice", indent=2) for problem in problems]
    if messages := status.jobs_by_unknown_message:
        lines.append(Line("Messages on jobs of unknown cause, which may be new wordings of GitHub's:", indent=2))
        lines += [Line(f"{jobs} × {message[:300]}", indent=4) for message, jobs in messages.items()]
    return lines
