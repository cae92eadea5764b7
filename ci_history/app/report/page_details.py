"""What the HTML page shows beyond a report's own figures."""

import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass

from ci_history.analysis.advice import Advice
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.timing.rows import LimitRow, limit_row
from ci_history.app.report.costs import Ranked, rank_workflows
from ci_history.app.shared.patches import Patch
from ci_history.causes.model import AttemptKey
from ci_history.causes.vocabulary import Cause
from ci_history.queries import stored_names
from ci_history.queries.attempt_list import AttemptFilter, ListedAttempt, jobs_at_fault, newest_attempts
from ci_history.queries.breakdown import BreakdownRow, GroupId, break_down, stopped_attempts
from ci_history.queries.by import By
from ci_history.queries.explanation import RunSummary, find_runs
from ci_history.queries.figures import Figures
from ci_history.queries.workflow_files import MissingFiles
from ci_history.times import DAY

MOST_DAYS = 93  # A longer period is charted by week.
MOST_ATTEMPTS = 1500  # With everyday names, this keeps the page under 2 MB.


@dataclass(frozen=True)
class RepoDetails:
    name: str
    jobs: list[LimitRow]
    patches: dict[str, str]  # These are by the id of their finding.
    missing_files: MissingFiles | None  # This is None for a repository with no runs.


@dataclass(frozen=True)
class PageDetails:
    attempts: list[ListedAttempt]  # These were cut short. The newest comes first.
    jobs_at_fault: Mapping[AttemptKey, list[tuple[str, int | None]]]
    runs: Mapping[int, RunSummary]  # These are the attempts' own, and those that replaced them.
    calendar_by: By
    calendar: list[BreakdownRow]
    workflows: list[Ranked]
    stopped_in: dict[By, dict[GroupId, set[AttemptKey]]]  # This has the calendar's breakdown, and the report's own.
    jobs: list[LimitRow]  # The worst come first.
    patches: dict[str, str]
    missing_files: dict[str, MissingFiles]  # Each repository that has runs is here.
    latest_run_at: int | None  # This is read only for a period with nothing to count, and may lie outside it.


def repo_details(inputs: RuleInput, advice: Advice) -> RepoDetails:
    patches = {}
    for finding in advice.active:
        patch = Patch(inputs.files.parsed)
        if finding.change_for:
            patch.make_whole(finding, finding.change)
        else:
            patch.make_each([(finding, finding.change)])
        if patch.changed:
            patches[finding.id] = patch.diff().decode()
    jobs = list(filter(None, map(limit_row, inputs.judgements)))
    return RepoDetails(
        inputs.history.repo.name, jobs, patches, inputs.files.missing if inputs.history.attempts else None
    )


def read_details(db: sqlite3.Connection, figures: Figures, advice: Advice, repos: list[RepoDetails]) -> PageDetails:
    selection, coverage = figures.selection, figures.totals.coverage
    calendar_by = By.DAY if selection.until - selection.since <= MOST_DAYS * DAY else By.WEEK
    attempts = _cut_short(db, figures)
    run_ids = {attempt.run_id for attempt in attempts}
    return PageDetails(
        attempts=attempts,
        jobs_at_fault=jobs_at_fault(db, run_ids),
        runs=find_runs(db, run_ids | {attempt.replaced_by for attempt in attempts if attempt.replaced_by}),
        calendar_by=calendar_by,
        calendar=break_down(db, selection, calendar_by, coverage),
        workflows=rank_workflows(db, figures, advice),
        stopped_in={by: stopped_attempts(db, selection, by) for by in {calendar_by, figures.by} if by},
        jobs=sorted((row for repo in repos for row in repo.jobs), key=lambda row: row.rank),
        patches={key: patch for repo in repos for key, patch in repo.patches.items()},
        missing_files={repo.name: repo.missing_files for repo in repos if repo.missing_files},
        latest_run_at=None if figures.totals.attempts else stored_names.latest_run_at(db, selection),
    )


def _cut_short(db: sqlite3.Connection, figures: Figures) -> list[ListedAttempt]:
    """The attempts to list. Rare causes get their room first, so that routine cancels never crowd out a timeout."""
    rarest_first = sorted(filter(figures.totals.count, Cause), key=figures.totals.count)
    attempts: list[ListedAttempt] = []
    for done, cause in enumerate(rarest_first):
        room = (MOST_ATTEMPTS - len(attempts)) // (len(rarest_first) - done)
        attempts += newest_attempts(db, AttemptFilter(figures.selection, frozenset({cause})), room)
    return sorted(attempts, key=lambda attempt: (attempt.created_at, attempt.key), reverse=True)
