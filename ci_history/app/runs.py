"""Lists the attempts behind a count."""

import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ci_history.app.report.build import Report, ReportRequest, read_after_fetching, read_report
from ci_history.app.shared.feedback import Feedback
from ci_history.app.shared.pull_requests import find_pull_request
from ci_history.app.shared.reading import snapshot
from ci_history.app.shared.scope import Scope
from ci_history.app.shared.settings import Settings
from ci_history.causes.vocabulary import Cause
from ci_history.clock import Clock
from ci_history.errors import UsageError
from ci_history.queries import attempt_list
from ci_history.queries.attempt_list import AttemptCounts, AttemptFilter, ListedAttempt


@dataclass(frozen=True)
class RunsRequest:
    scope: Scope
    causes: frozenset[Cause] = frozenset()
    commit: str | None = None
    pull_request: int | None = None
    limit: int | None = None


@dataclass(frozen=True)
class RunList:
    request: RunsRequest
    attempts: Iterable[ListedAttempt]  # They are read as they are asked for, and only once.
    counts: AttemptCounts  # The limit plays no part in these.
    earliest_missed: str | None  # When the first match was created, if the period may have left it out by mistake.
    report: Report  # It says how much of the period is fetched.

    @property
    def shown(self) -> int:
        return min(self.counts.total, self.request.limit or self.counts.total)


def list_runs(
    settings: Settings, request: RunsRequest, clock: Clock, feedback: Feedback, show: Callable[[RunList], None]
) -> None:
    """Hands the list to `show`. Its attempts can be read only there, so that any length needs little memory."""
    report_request = ReportRequest(request.scope)
    pull_request = None
    if request.pull_request:
        repo = _sole_repo(settings, request.scope)
        pull_request = find_pull_request(settings, repo, request.pull_request, clock, feedback)

    def read(db: sqlite3.Connection) -> None:
        report = read_report(db, settings, report_request, clock, with_advice=False)
        wanted = AttemptFilter(report.figures.selection, request.causes, request.commit, pull_request)
        counts = attempt_list.count_listed(db, wanted)
        # Whoever names a commit or a pull request, and no period, expects all of its runs.
        expects_all = (request.commit or request.pull_request) and not request.scope.since
        earliest = None
        if expects_all or not counts.total:
            earliest = attempt_list.first_created_at(db, wanted.before_period())
        show(RunList(request, attempt_list.newest_attempts(db, wanted, request.limit), counts, earliest, report))

    read_after_fetching(settings, report_request, clock, feedback, read)


def _sole_repo(settings: Settings, scope: Scope) -> str:
    """The one repository that --pr is about, since each numbers its own pull requests."""
    names = scope.repos
    if settings.path.exists():
        with snapshot(settings) as db:
            names = scope.repo_names(db)
    if len(names) != 1:
        raise UsageError("--pr needs one repository; name it with --repo OWNER/NAME, or give the pull request's URL")
    return names[0]
