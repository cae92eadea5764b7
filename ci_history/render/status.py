"""Writes `cihist status`, as words or as JSON. A repository with nothing wrong gets one line."""

from dataclasses import replace
from typing import TextIO

from ci_history.app.status import Status
from ci_history.github.budget import Quota
from ci_history.links import shortened
from ci_history.queries.coverage import STALE_SECONDS, Span
from ci_history.queries.status import RepoStatus
from ci_history.render.formats import StatusFormat
from ci_history.render.words.notices import files_notices
from ci_history.render.words.vocabulary import UNREAD_REASONS
from ci_history.render.writers.blocks import Block, Line, Outline
from ci_history.render.writers.data import write_json
from ci_history.render.writers.terminal import write_terminal
from ci_history.times import iso, utc
from ci_history.words import about, ago, count, counts, date, span

MOST_FAILURES = 10
_LONGEST_MESSAGE = 300


def write_status(status: Status, output_format: StatusFormat, out: TextIO) -> None:
    if output_format is StatusFormat.JSON:
        write_json(_status_json(status), out)
    else:
        write_terminal(_outline(status), out)


def _outline(status: Status) -> Outline:
    contents = status.contents
    if not (contents.repos or contents.owners or contents.unreached_repos):
        return [[Line(f"Nothing is stored in {status.path} yet.", command=f"{_sync(status)} --repo OWNER/NAME")]]
    repos = [line for repo in contents.repos for line in _repository(repo, status.now)]
    repos += [Line(f"{name} is waiting for a sync to reach it.") for name in contents.unreached_repos]
    return [_overview(status), repos, _next_step(status)]


def _overview(status: Status) -> list[Block]:
    contents, now = status.contents, status.now
    server = f", from {contents.api_url}" if contents.api_url else ""
    lines: list[Block] = [Line(f"{status.path}, {status.size_bytes / 1e6:,.1f} MB{server}", "headline")]
    lines += _quota(contents.quota, "Quota at the last sync", "requests", now)
    if graphql := contents.graphql:
        lines += _quota(graphql.points, "GraphQL's own quota", "points", now)
        if graphql.off_until and now < graphql.off_until:
            until = date(graphql.off_until, with_time=True)
            lines.append(Line(f"GraphQL is not in use until {until} UTC, so a sync takes more requests."))
    for owner in contents.owners:
        error = f" Error: {owner.error}" if owner.error else ""
        lines.append(Line(f"Following every repository of {owner.name}.{error}", "notice" if error else "plain"))
    return lines


def _quota(quota: Quota | None, title: str, unit: str, now: int) -> list[Block]:
    """Gives no line for a quota that has been reset since, as it says nothing about now."""
    if quota is None or quota.reset_at <= now:
        return []
    return [
        Line(f"{title}: {quota.remaining:,} of {quota.limit:,} {unit} left, until {utc(quota.reset_at):%H:%M} UTC.")
    ]


def _next_step(status: Status) -> list[Block]:
    contents = status.contents
    behind = [repo.coverage.repo for repo in contents.repos if _is_behind(repo, status.now)]
    lines: list[Block] = []
    if left := contents.time_left:
        waits = ", with waits for the hourly quota (add --wait)" if left.waits_for_quota else ""
        lines.append(Line(f"Fetching the rest takes {about(left.seconds)}{waits}."))
    if contents.unreached_repos or any(repo.is_followed for repo in behind):
        lines.append(Line("There is more to fetch.", command=_sync(status)))
    elif behind:
        lines.append(Line("There is more to fetch.", command=f"{_sync(status)} --repo {behind[0].name}"))
    return lines


def _is_behind(status: RepoStatus, now: int) -> bool:
    repo = status.coverage.repo
    is_stale = repo.is_followed and now - (repo.synced_at or 0) > STALE_SECONDS
    return not status.coverage.is_finished and (is_stale or status.requests_left > 0)


def _sync(status: Status) -> str:
    return f"cihist sync{status.flags}"


def _repository(status: RepoStatus, now: int) -> list[Block]:
    lines: list[Block] = [Line(_summary(status, now))]
    lines += [Line(fact, indent=2) for fact in _what_is_missing(status)]
    lines += [Line(problem, "notice", indent=2) for problem in _problems(status, now)]
    if status.wrong_previews:
        text = f"GraphQL disagreed with REST on {status.wrong_previews:,} of {count(status.checked_previews, 'run')}."
        is_distrusted = now < (status.coverage.repo.graphql_off_until or 0)
        lines.append(Line(f"{text} {'It is off for a day.' if is_distrusted else 'REST was kept.'}", indent=2))
    if messages := status.jobs_by_unknown_message:
        lines.append(Line("Some jobs stopped with a message that cihist does not know:", indent=2))
        lines += [
            Line(f"{jobs} × {shortened(message, _LONGEST_MESSAGE)}", indent=4) for message, jobs in messages.items()
        ]
    return lines


def _summary(status: RepoStatus, now: int) -> str:
    repo, listed = status.coverage.repo, status.coverage.listed
    name = repo.name if repo.is_followed else f"{repo.name} (not followed)"
    if not repo.synced_at:
        return f"{name}: never synced."
    since = f" since {date(listed[0].since)}" if listed else ""
    return f"{name}: {count(status.runs, 'run')}{since}, synced {ago(repo.synced_at, now)}."


def _what_is_missing(status: RepoStatus) -> list[str]:
    coverage, repo = status.coverage, status.coverage.repo
    not_listed = "Never listed" if coverage.is_finished else "Not listed yet"
    facts = [f"{not_listed}: {span(gap.since, gap.until)}." for gap in coverage.missing]
    if unread := status.unread_attempts:
        facts += [f"{count(number, 'stopped attempt')} {UNREAD_REASONS[why]}." for why, number in unread.items()]
    if repo.finished_at is not None:
        why = "archived" if repo.archived else "deleted or moved away"
        facts.append(f"Finished history since {date(repo.finished_at)}: it was {why}, so there is no more to fetch.")
    elif status.requests_left:
        waiting = {
            "to list the rest": status.requests_to_list,
            "for causes": status.requests_for_causes,
            "for the other jobs": status.requests_for_jobs,
            "for workflow files": status.requests_for_files,
        }
        facts.append(
            f"Requests still needed, {'roughly' if status.requests.has_basis else 'at least'}: {counts(waiting)}."
        )
    return facts


def _problems(status: RepoStatus, now: int) -> list[str]:
    if status.coverage.is_finished and status.coverage.repo.not_found:  # Nothing of it will be fetched again.
        return [f"Error: {status.coverage.repo.error}"] if status.coverage.repo.following == "by_name" else []
    error = status.coverage.repo.error
    told_below = [f"{failed.key}: {failed.message}" for failed in status.failed_fetches[:MOST_FAILURES]]
    found = [f"Error: {error}"] if error and error not in told_below else []
    for failed in status.failed_fetches[:MOST_FAILURES]:
        retry = f"after {date(failed.retry_at, with_time=True)} UTC" if failed.retry_at > now else "at the next sync"
        times, why = count(failed.failures, "time"), failed.message.removesuffix(".")
        found.append(f"Failed {times} to fetch {failed.key}: {why}. It is tried again {retry}.")
    if len(status.failed_fetches) > MOST_FAILURES:
        found.append(f"{len(status.failed_fetches) - MOST_FAILURES} more failed.")
    # Files that only wait for a sync are no problem, and are counted among the requests.
    return found + files_notices(replace(status.missing_files, awaits_sync=False))


def _status_json(status: Status) -> dict[str, object]:
    contents = status.contents
    return {
        "db": str(status.path),
        "size_bytes": status.size_bytes,
        "api_url": contents.api_url,
        "quota": _quota_json(contents.quota),
        "graphql_quota": _quota_json(contents.graphql.points if contents.graphql else None),
        "seconds_left": round(contents.time_left.seconds) if contents.time_left else None,
        "owners": [{"owner": owner.name, "error": owner.error} for owner in contents.owners],
        "unreached_repos": contents.unreached_repos,
        "repos": [_repository_json(repo, status.now) for repo in contents.repos],
    }


def _quota_json(quota: Quota | None) -> dict[str, object] | None:
    if quota is None:
        return None
    return {"remaining": quota.remaining, "limit": quota.limit, "reset_at": iso(quota.reset_at)}


def _repository_json(status: RepoStatus, now: int) -> dict[str, object]:
    coverage, repo = status.coverage, status.coverage.repo
    return {
        "repo": repo.name,
        "followed": repo.is_followed,
        "finished": coverage.is_finished,
        "runs": status.runs,
        "last_sync_at": iso(repo.synced_at) if repo.synced_at else None,
        "listed": [_span_json(part) for part in coverage.listed],
        "missing": [_span_json(part) for part in coverage.missing],
        "unread": {reason: status.unread_attempts[reason] for reason in UNREAD_REASONS},
        "requests_left": status.requests_left,
        "problems": _problems(status, now),
        "graphql_disagreements": status.wrong_previews,
    }


def _span_json(part: Span) -> dict[str, str]:
    return {"since": iso(part.since), "until": iso(part.until)}
