"""Estimates the requests that one repository still needs, by stage. It makes none, and loads no HTTP library."""

import math
import sqlite3
from collections import defaultdict
from dataclasses import dataclass, field

from ci_history.store import backlog, windows, workflow_files, workload
from ci_history.store.repositories import FilesProblem, Repository
from ci_history.store.workload import BacklogSize, Rates, UnreadJobs
from ci_history.sync import window_plan
from ci_history.sync.depth import STAGE_OF, Stage
from ci_history.times import DAY

RUNS_A_PAGE = 100
SUITES_A_QUERY = 20
JOBS_A_QUERY = 40


@dataclass
class RequestsLeft:
    rest: defaultdict[Stage, float] = field(default_factory=lambda: defaultdict(float))
    queries: defaultdict[Stage, float] = field(default_factory=lambda: defaultdict(float))
    has_basis: bool = True  # It is False where too little is known, and the counts are then only a floor.

    def of(self, *stages: Stage) -> int:
        return math.ceil(sum(self.rest[stage] + self.queries[stage] for stage in stages))


def requests_left(
    db: sqlite3.Connection, repo: Repository, stages: set[Stage], since: int, *, by_graphql: bool
) -> RequestsLeft:
    """Supposes that the spans that are not listed yet are like those that are."""
    left, tally = RequestsLeft(), workload.tally(db, repo.id, since)
    left.has_basis = repo.synced_at is not None
    if gaps := _unlisted(db, repo, since):
        first = max(since, windows.load(db, repo.id)[-1].starts_at)
        unlisted_seconds = sum(end - start for start, end in gaps)
        listed_seconds = max(1, (repo.synced_at or 0) - first - unlisted_seconds)
        # A few hours say little about a month, since nights are quiet.
        scale = unlisted_seconds / listed_seconds if listed_seconds >= min(DAY, unlisted_seconds) else 0
        listed = workload.tally(db, repo.id, since, as_listed=True)
        left.has_basis &= bool(scale and listed.runs)
        left.rest[Stage.NEW_RUNS] = max(len(gaps), scale * listed.runs / RUNS_A_PAGE)
        tally = BacklogSize(*(known + scale * alike for known, alike in zip(tally, listed, strict=True)))
    if Stage.CAUSES in stages:
        unread, rates = workload.unread_jobs(db, repo.id, since), workload.rates(db, repo.id)
        _add_job_lists(left, tally, by_graphql)
        _add_stopped_jobs(left, tally, unread, rates, by_graphql)
        if Stage.GREEN_ANNOTATIONS in stages:
            _add_green_annotations(left, tally, unread, rates, by_graphql)
        left.has_basis &= not repo.checks_forbidden
    left.rest[Stage.WORKFLOW_FILES] = requests_for_files(db, repo)
    for stage in set(Stage) - stages:
        left.rest[stage] = left.queries[stage] = 0
    return left


def requests_for_files(db: sqlite3.Connection, repo: Repository) -> int:
    """Gives the fewest requests that it can take, since only a file that is fetched shows which others it calls."""
    if repo.not_found or repo.files_problem in (FilesProblem.FORBIDDEN, FilesProblem.NOT_FOUND):
        return 0
    if repo.files_commit is None:
        blobs = len(workflow_files.paths_with_runs(db, repo.id))
        commit_and_folder = 1 if repo.files_latest_commit else 2
        return commit_and_folder + blobs if blobs else 0
    blobs = len({file.blob_sha for file in workflow_files.wanted(db, repo) if file.is_pending})
    return blobs + (repo.files_latest_commit != repo.files_commit)


def days_with_causes(db: sqlite3.Connection, repo: Repository, since: int, now: int) -> tuple[int, int]:
    """Gives the days that are listed and lack no cause, and the days of the period."""
    days = max(1, round((now - since) / DAY))

    def day_of(moment: int) -> int:
        return min(days - 1, max(0, (moment - since) * days // max(1, now - since)))

    if repo.synced_at is None:
        return 0, days
    lacking = {day for start, end in _unlisted(db, repo, since) for day in range(day_of(start), day_of(end - 1) + 1)}
    for missing, stage in STAGE_OF.items():
        if stage is Stage.CAUSES:
            lacking |= {day_of(pending.created_at) for pending in backlog.newest_first(db, repo.id, missing, since)}
    return days - len(lacking), days


def _unlisted(db: sqlite3.Connection, repo: Repository, since: int) -> list[tuple[int, int]]:
    closed = [window for window in windows.load(db, repo.id) if window.ends_at is not None]
    gaps = [(max(since, window.starts_at), window_plan.frontier(window)) for window in closed]
    return [(start, end) for start, end in gaps if start < end]


def _add_job_lists(left: RequestsLeft, tally: BacklogSize, by_graphql: bool) -> None:
    suites = tally.suites if by_graphql else 0
    left.queries[Stage.CAUSES] += suites / SUITES_A_QUERY
    left.rest[Stage.CAUSES] += tally.outcomes + tally.stopped_lists - suites
    left.rest[Stage.PREVIEWED_JOBS] += tally.previewed_lists + suites
    left.rest[Stage.GREEN_JOBS] += tally.green_lists


def _add_stopped_jobs(
    left: RequestsLeft, tally: BacklogSize, unread: UnreadJobs, rates: Rates, by_graphql: bool
) -> None:
    attempts = tally.stopped_attempts - (tally.suites if by_graphql else 0)  # A suite comes with its annotations.
    share, jobs_each = rates.share_with_stopped_jobs, rates.stopped_jobs_an_attempt
    if share is None or jobs_each is None:
        left.has_basis &= not attempts
        share = jobs_each = 1
    jobs = unread.stopped + attempts * jobs_each
    if by_graphql:
        left.queries[Stage.CAUSES] += (jobs - unread.stopped_for_rest) / JOBS_A_QUERY
        jobs = unread.stopped_for_rest
        telling = min(jobs, tally.telling_attempts)
    else:
        # As a rule, one job's annotations tell an attempt's cause.
        telling = min(jobs, tally.telling_attempts + attempts * share)
    left.rest[Stage.CAUSES] += telling
    left.rest[Stage.STOPPED_JOBS] += jobs - telling


def _add_green_annotations(
    left: RequestsLeft, tally: BacklogSize, unread: UnreadJobs, rates: Rates, by_graphql: bool
) -> None:
    left.has_basis &= rates.green_jobs_an_attempt is not None or not tally.attempts_without_list
    jobs = unread.green + tally.attempts_without_list * (rates.green_jobs_an_attempt or 0)
    if by_graphql:
        left.queries[Stage.GREEN_ANNOTATIONS] += jobs / JOBS_A_QUERY
        return
    # One request for each attempt shows which of its jobs have annotations.
    left.has_basis &= rates.share_of_green_annotated is not None or not jobs
    attempts = tally.green_annotation_attempts + tally.attempts_without_list
    left.rest[Stage.GREEN_ANNOTATIONS] += min(jobs, attempts + jobs * (rates.share_of_green_annotated or 0))
