"""`cihist status` as JSON."""

from ci_history.app.status import Status
from ci_history.github.budget import Quota
from ci_history.queries.coverage import Span
from ci_history.queries.status import RepoStatus
from ci_history.render.status import problems
from ci_history.render.words.vocabulary import UNREAD_REASONS
from ci_history.times import iso


def status_json(status: Status) -> dict[str, object]:
    contents = status.contents
    return {
        "db": str(status.path),
        "size_bytes": status.size_bytes,
        "api_url": contents.api_url,
        "quota": _quota(contents.quota),
        "graphql_quota": _quota(contents.graphql.points if contents.graphql else None),
        "seconds_left": round(contents.time_left.seconds) if contents.time_left else None,
        "owners": [{"owner": owner.name, "error": owner.error} for owner in contents.owners],
        "unreached_repos": contents.unreached_repos,
        "repos": [_repository(repo, status.now) for repo in contents.repos],
    }


def _quota(quota: Quota | None) -> dict[str, object] | None:
    if quota is None:
        return None
    return {"remaining": quota.remaining, "limit": quota.limit, "reset_at": iso(quota.reset_at)}


def _repository(status: RepoStatus, now: int) -> dict[str, object]:
    coverage, repo = status.coverage, status.coverage.repo
    return {
        "repo": repo.name,
        "followed": repo.is_followed,
        "finished": coverage.is_finished,
        "runs": status.runs,
        "last_sync_at": iso(repo.synced_at) if repo.synced_at else None,
        "listed": [_span(span) for span in coverage.listed],
        "missing": [_span(span) for span in coverage.missing],
        "unread": {reason: status.unread_attempts[reason] for reason in UNREAD_REASONS},
        "requests_left": status.requests_left,
        "problems": problems(status, now),
        "graphql_disagreements": status.wrong_previews,
    }


def _span(span: Span) -> dict[str, str]:
    return {"since": iso(span.since), "until": iso(span.until)}
