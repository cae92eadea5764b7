"""Tries the clone's edit of the workflow files on the stored runs."""

import sqlite3
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from ci_history.analysis.files import Files
from ci_history.analysis.groups.groups import Groups
from ci_history.analysis.history import History
from ci_history.analysis.review.change import ReviewedChange, ReviewVerdict
from ci_history.analysis.review.groups import review_groups
from ci_history.analysis.review.limit_trial import StoredJobs
from ci_history.analysis.review.limits import review_limits
from ci_history.app.report.build import Report, ReportRequest, read_after_fetching, read_report
from ci_history.app.shared.clone import Clone, demo_clone
from ci_history.app.shared.default_repo import locate
from ci_history.app.shared.feedback import SILENT, Feedback
from ci_history.app.shared.reading import is_demo
from ci_history.app.shared.rule_inputs import judge_jobs, read_history
from ci_history.app.shared.scope import Scope
from ci_history.app.shared.settings import Settings
from ci_history.clock import Clock
from ci_history.errors import CihistError, UsageError
from ci_history.queries import executions
from ci_history.queries.workflows import workflows_by_repo
from ci_history.store import workflow_files
from ci_history.store.repositories import Repository
from ci_history.workflows.comparison import FileComparison
from ci_history.workflows.files import ParsedFiles
from ci_history.workflows.model import FOLDER, Unreadable, blob_sha


@dataclass(frozen=True)
class Review:
    base: str | None  # None stands for the default branch as last synced.
    folder: Path  # The edited files are here.
    changes: list[ReviewedChange]  # The worst come first.
    deleted: list[str]
    broken_before: list[str]  # The base's copy of these does not parse, so all that they hold counts as new.
    is_behind: bool  # The base has commits that this clone lacks.
    report: Report  # It says how much of the period is fetched.

    @property
    def does_harm(self) -> bool:
        return any(change.verdict is ReviewVerdict.HARM for change in self.changes)


def run_review(settings: Settings, scope: Scope, base: str | None, clock: Clock, feedback: Feedback = SILENT) -> Review:
    repo, clone = _locate(settings, scope)
    after = clone.files()
    at_base = clone.files_at(base) if base is not None else None  # A wrong ref must cost no requests.
    request = ReportRequest(replace(scope, repos=(repo,)))

    def read(db: sqlite3.Connection) -> Review:
        report = read_report(db, settings, request, clock, with_advice=False)
        [coverage] = report.figures.totals.coverage
        workflows = workflows_by_repo(db).get(coverage.repo.name, {})
        history, files = read_history(db, report.figures.selection, coverage, workflows)
        before = _as_last_synced(db, coverage.repo, files, clone) if at_base is None else at_base
        edit = _compare(before, after, coverage.repo.name)
        changes = [
            *review_limits(edit, history, _stored_jobs(db, history, files)),
            *review_groups(edit, Groups(history, before, partial(executions.jobs_of, db))),
        ]
        changes.sort(key=lambda change: (list(ReviewVerdict).index(change.verdict), change.path, change.line))
        deleted = [path for path in edit.old_files if path not in edit.paths]
        broken_before = [path for path in edit.edited if path in before.problems]
        is_behind = base is not None and clone.is_behind(base)
        return Review(base, clone.root / FOLDER, changes, deleted, broken_before, is_behind, report)

    return read_after_fetching(settings, request, clock, feedback, read)


def _locate(settings: Settings, scope: Scope) -> tuple[str, Clone]:
    if len(scope.repos) > 1:
        raise UsageError("a review is of one repository; give --repo once")
    checkout = locate(settings, scope.repos)
    if is_demo(settings):
        return checkout.repo, demo_clone(settings.path)
    if checkout.clone is None:
        raise UsageError(f"review needs a clone of {checkout.repo}, but {checkout.why_no_clone}. Run it in one")
    return checkout.repo, checkout.clone


def _stored_jobs(db: sqlite3.Connection, history: History, files: Files) -> StoredJobs:
    name_ids, period = executions.name_ids(db, history.repo.id), history.period
    return StoredJobs(
        keys=name_ids,
        runs_of=cache(lambda key: executions.ended_since(db, name_ids[key], period.since, period.until)),
        steps=executions.StoredSteps(db),
        judgements=cache(lambda: judge_jobs(db, history, files)),
    )


def _as_last_synced(db: sqlite3.Connection, repo: Repository, files: Files, clone: Clone) -> ParsedFiles:
    """A file without runs is listed but never fetched. The clone has it, as a rule."""
    listed = workflow_files.listed(db, repo)
    unfetched = {path: file.blob_sha for path, file in listed.items() if not file.is_fetched}
    contents = {}
    for path, sha in unfetched.items():
        with suppress(Unreadable):
            contents[path] = _version_in(clone, path, sha)
    if unfetched.keys() - contents.keys() or not listed:
        branch = repo.default_branch or "main"
        raise CihistError(
            f"the workflow files of {branch} are not all stored. Name what to compare with, as in"
            f" `cihist review origin/{branch}`"
        )
    return files.parsed.with_contents(contents)


def _version_in(clone: Clone, path: str, sha: str) -> bytes:
    """Git is asked only if the working copy is another version. Raises Unreadable if neither has it."""
    with suppress(Unreadable):
        own = clone.read(path)
        if blob_sha(own) == sha:
            return own
    return clone.blob(sha)


def _compare(before: ParsedFiles, after: ParsedFiles, repo: str) -> FileComparison:
    edited = before.differing(after)
    for path in edited:
        if path in after.changed_at and path not in after:
            raise CihistError(f"{path} cannot be reviewed: {after.problems[path]}. Mend it, and review again")
    try:
        return FileComparison(before, after, edited, repo)
    except Unreadable as reason:
        raise CihistError(f"nothing was reviewed: {reason}") from None
