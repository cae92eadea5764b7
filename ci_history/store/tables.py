"""The tables. They are private, and change by migration; views.sql is what users are promised.

Times are Unix seconds by GitHub's clock. Readers never import this module: SQLModel is slow to load.
"""

from typing import Any

from sqlalchemy import ForeignKeyConstraint, Index, String, text
from sqlmodel import Field, SQLModel

_CLUSTERED = {"sqlite_with_rowid": False}


def _default(value: str) -> Any:
    return Field(sa_column_kwargs={"server_default": value})


def _name(**options: Any) -> Any:
    """GitHub's names match in any letter case."""
    any_case: Any = String(collation="NOCASE")
    return Field(sa_type=any_case, **options)


def _part_of(parent: str, **options: Any) -> Any:
    return Field(foreign_key=f"{parent}.id", ondelete="CASCADE", **options)


def _partial_index(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where))


class Server(SQLModel, table=True):
    """One row: the GitHub that this file mirrors, and its quota as last seen."""

    __tablename__ = "server"
    api_url: str = Field(primary_key=True)
    quota_limit: int | None
    quota_remaining: int | None
    quota_reset_at: int | None
    wait_until: int | None  # GitHub's Retry-After asked for no request before then.
    request_seconds: float | None  # A request took this long in the last sync that made enough to tell.
    points_limit: int | None  # GraphQL's quota is apart from REST's.
    points_remaining: int | None
    points_reset_at: int | None
    graphql_failures: int = _default("0")
    graphql_off_until: int | None


class Owner(SQLModel, table=True):
    """An organisation or user whose repositories are followed."""

    __tablename__ = "owners"
    name: str = _name(primary_key=True)
    since: int
    listing_path: str | None
    used_token: bool = _default("0")
    error: str | None


class RequestedRepo(SQLModel, table=True):
    """A repository named to a sync that has not reached it yet."""

    __tablename__ = "requested_repos"
    name: str = _name(primary_key=True)
    since: int


class Repository(SQLModel, table=True):
    __tablename__ = "repositories"
    id: int = Field(primary_key=True)
    name: str = _name(unique=True)
    url: str
    default_branch: str | None
    private: bool | None
    archived: bool = _default("0")
    finished_at: int | None  # It was archived, deleted or moved away, and all that could be read had been by then.
    following: str = _default("no")
    used_token: bool = _default("0")
    checks_forbidden: bool = _default("0")
    graphql_off_until: int | None  # GraphQL may not read this repository's checks, or was often wrong about them.
    files_commit: str | None  # Its stored workflow files are those of this commit.
    files_latest_commit: str | None  # It is ahead of files_commit until the folder is listed again.
    files_latest_at: int | None  # That commit was made then.
    files_problem: str | None  # This says why they cannot be fetched; see FilesProblem.
    files_checked_at: int | None
    files_due_at: int | None
    files_failures: int = _default("0")
    described_at: int
    synced_at: int | None  # Its newest runs were last listed then.
    swept_at: int | None
    lost_before: int | None  # GitHub may have deleted earlier runs before they were listed.
    backfill_from: int | None  # This span is being listed late, and is then to be judged for lost_before.
    backfill_to: int | None
    not_found: bool = _default("0")  # GitHub answers 404 for it.
    error: str | None


class FormerName(SQLModel, table=True):
    __tablename__ = "former_names"
    name: str = _name(primary_key=True)
    repo_id: int = _part_of("repositories")


class Window(SQLModel, table=True):
    """A span of creation times, both ends included, that is listed under one fixed URL."""

    __tablename__ = "windows"
    __table_args__ = (Index("windows_by_repo", "repo_id", "starts_at"),)
    id: int = Field(primary_key=True)
    repo_id: int = _part_of("repositories")
    query_from: int  # The URL starts here, which is before starts_at where the listing hit GitHub's cap.
    starts_at: int
    ends_at: int | None  # It is NULL in the newest window, which is open.
    listed_from: int | None
    next_page: int
    pages: int
    total_count: int
    missing_runs: int
    seen_at: int | None
    per_page: int = _default("100")
    repeats: int = _default("0")
    overcounted: bool = _default("0")
    grew_at: int | None


class WindowPage(SQLModel, table=True):
    """What a page of a window held when it was last read, so that a 304 can be counted too."""

    __tablename__ = "window_pages"
    window_id: int = Field(primary_key=True)
    number: int = Field(primary_key=True)
    repo_id: int = _part_of("repositories")
    etag: str | None
    has_next: bool
    total_count: int | None
    run_ids: str  # This is a JSON array.
    invalid_rows: int
    oldest_at: int | None


class ETag(SQLModel, table=True):
    __tablename__ = "etags"
    __table_args__ = (_CLUSTERED,)
    key: str = Field(primary_key=True)
    repo_id: int | None = _part_of("repositories")
    etag: str
    has_next: bool


class FailedFetch(SQLModel, table=True):
    """Something that could not be fetched, and will be tried again."""

    __tablename__ = "failed_fetches"
    repo_id: int = _part_of("repositories", primary_key=True)
    subject: str = Field(primary_key=True)
    subject_id: int = Field(primary_key=True)
    attempt: int = Field(primary_key=True)
    failures: int
    retry_at: int
    message: str
    stage: int = _default("0")
    first_failed_at: int | None
    told_at: int | None


class ToldAlarm(SQLModel, table=True):
    """An alarm that `check --new` has told, and that has not ended since."""

    __tablename__ = "told_alarms"
    repo_id: int = Field(primary_key=True)  # A repository that no sync has reached has an alarm, and no row.
    key: str = Field(primary_key=True)
    scope: str
    seen_at: int


class Workflow(SQLModel, table=True):
    __tablename__ = "workflows"
    repo_id: int = _part_of("repositories", primary_key=True)
    id: int = Field(primary_key=True)
    name: str
    path: str
    listed: bool = _default("0")  # The name of an unlisted workflow comes from its runs.
    looked_up: bool = _default("0")


class Blob(SQLModel, table=True):
    """A file's content, by git's hash of it, so that no content is fetched twice."""

    __tablename__ = "blobs"
    sha: str = Field(primary_key=True)
    content: bytes

    # workflow_files.py derives these.
    problem: str | None  # This says why it does not parse.
    calls: str | None  # This is a JSON array of the `uses` of its jobs.


class WorkflowFile(SQLModel, table=True):
    """A file in the default branch's .github/workflows. Its blob may not be fetched yet."""

    __tablename__ = "workflow_files"
    __table_args__ = (_CLUSTERED,)
    repo_id: int = _part_of("repositories", primary_key=True)
    path: str = Field(primary_key=True)
    blob_sha: str
    changed_at: int | None  # It has had this content since then, and perhaps for longer.
    is_dated: bool = _default("0")  # changed_at is its own last commit's, and not only the folder's.
    problem: str | None  # This says why it is not to be fetched.
    failures: int = _default("0")


class JobName(SQLModel, table=True):
    """A name that a workflow's jobs have had, and where the default branch's files define that job."""

    __tablename__ = "job_names"
    __table_args__ = (
        Index("job_names_by_name", "repo_id", "workflow_id", "name", unique=True),
        _partial_index("job_names_to_trace", "repo_id", where="NOT is_traced"),
    )
    id: int = Field(primary_key=True)
    repo_id: int = _part_of("repositories")
    workflow_id: int
    name: str
    is_traced: bool = _default("0")  # It has been looked for in the files as they are now.

    # These are the fields of a Trace, and are NULL where no file explains the name.
    path: str | None
    job_key: str | None
    line: int | None
    limit_state: str | None
    limit_line: int | None
    timeout_minutes: int | None
    leg: str | None


class PullRequest(SQLModel, table=True):
    """A pull request that someone asked about. A run seldom names its own, so it is matched by branch and time."""

    __tablename__ = "pull_requests"
    repo_id: int = _part_of("repositories", primary_key=True)
    number: int = Field(primary_key=True)
    title: str | None
    author: str | None
    branch: str
    from_fork: bool
    fork_owner: str | None
    head_sha: str
    opened_at: int
    closed_at: int | None
    checked_at: int


class Run(SQLModel, table=True):
    __tablename__ = "runs"
    __table_args__ = (
        ForeignKeyConstraint(["repo_id", "workflow_id"], ["workflows.repo_id", "workflows.id"], ondelete="CASCADE"),
        # It has the views' own expression, so that a filter on their created_at is a search, not a scan.
        Index("runs_by_time", "repo_id", text("datetime(created_at, 'unixepoch')")),
        Index("runs_by_commit", "repo_id", "head_sha"),
    )
    id: int = Field(primary_key=True)
    repo_id: int
    workflow_id: int
    title: str | None
    event: str
    branch: str | None
    from_fork: bool
    fork: str | None
    head_sha: str | None
    actor: str | None
    check_suite_id: int | None
    created_at: int
    attempts: int

    # A run that was stored in the first format lacks these until it is listed again.
    check_suite_node_id: str | None
    workflow_path: str | None  # The run's own may name another repository, and a ref.
    called_workflows: str | None  # This is GitHub's referenced_workflows, as JSON.
    pull_request: int | None
    number: int | None  # GitHub counts each workflow's runs from 1.
    committed_at: int | None  # Its head commit was made then. The second format lacks this too.


class Attempt(SQLModel, table=True):
    __tablename__ = "attempts"
    __table_args__ = (
        Index("attempts_by_start", "repo_id", "started_at"),
        Index("attempts_by_workflow", "workflow_id", "started_at"),
        Index("attempts_by_branch", "branch", "started_at"),
        _partial_index("attempts_missing_evidence", "repo_id", "missing", "created_at", where="missing IS NOT NULL"),
        _partial_index("attempts_by_stop", "repo_id", "stopped_at", where="stopped_at IS NOT NULL"),
        _partial_index("attempts_open_to_jobs", "repo_id", "open_to", "stopped_at", where="open_to IS NOT NULL"),
        Index(
            "attempts_by_group",
            text("concurrency_group COLLATE NOCASE"),
            "repo_id",
            "workflow_id",
            sqlite_where=text("concurrency_group IS NOT NULL"),
        ),
        _partial_index("attempts_awaiting_files", "repo_id", where="awaits_files"),
        _partial_index("attempts_unfinished", "repo_id", "checked_at", where="checked_at IS NOT NULL"),
        _CLUSTERED,
    )
    run_id: int = _part_of("runs", primary_key=True)
    number: int = Field(primary_key=True)
    repo_id: int  # This and the next three repeat the run's, for the indexes.
    created_at: int
    workflow_id: int | None
    branch: str | None
    status: str  # It is GitHub's, or else not_fetched or gone.
    conclusion: str | None
    started_at: int | None
    updated_at: int | None
    triggering_actor: str | None

    # These tell how far the fetching has got.
    jobs: str = _default("pending")
    jobs_page: int = _default("1")
    jobs_per_page: int = _default("100")
    jobs_counted: int = _default("0")  # It is the highest total_count in this pass over the job list.
    jobs_short: int | None  # The pass before was in doubt, and lacked this many jobs.
    preview: str | None  # This says what came of asking GraphQL for its stopped jobs; see Preview.
    annotations_counted: bool = _default("0")
    watched_from: int | None  # This and checked_at are set only while the attempt is unfinished.
    checked_at: int | None
    open_jobs: str | None  # This is JSON; see open_jobs.py.
    peeked_at: int | None

    # verdicts.py derives these from the columns above and the jobs.
    missing: str | None
    ended_at: int | None
    run_seconds: int | None
    cause: str | None
    basis: str | None
    unread_reason: str | None
    concurrency_group: str | None
    stopped_at: int | None  # It is set where a successor is to be looked for.
    replaced_by: int | None
    replacement: str | None
    first_job_at: int | None
    awaits_files: bool = _default("0")  # The workflow files may tell more; see from_files.py.
    open_to: str | None  # successions.py says what this is.


class Job(SQLModel, table=True):
    __tablename__ = "jobs"
    __table_args__ = (
        ForeignKeyConstraint(["run_id", "attempt"], ["attempts.run_id", "attempts.number"], ondelete="CASCADE"),
        Index("jobs_by_attempt", "run_id", "attempt"),
        _partial_index("jobs_with_cause", "run_id", "cause", "is_copy", "run_seconds", where="cause IS NOT NULL"),
        _partial_index("jobs_inferred", "name_id", where="inferred_cause IS NOT NULL"),
        _partial_index("jobs_to_recheck", "recheck_at", where="recheck_at IS NOT NULL"),
        _partial_index(
            "jobs_by_name",
            *("name_id", "conclusion", "completed_at", "run_seconds"),
            where="NOT is_copy AND started_at IS NOT NULL",
        ),
    )
    id: int = Field(primary_key=True)
    run_id: int
    attempt: int
    check_run_id: int
    node_id: str | None
    name: str
    name_id: int | None  # This is its row in job_names.
    runner: str
    runner_name: str | None
    conclusion: str | None
    created_at: int | None
    started_at: int | None  # It is NULL if the job never got a runner.
    completed_at: int | None
    run_seconds: int | None
    is_copy: bool
    is_preview: bool = _default("0")  # It is known only through GraphQL, so it has no runner or steps yet.

    annotations: str = _default("pending")
    needs_rest: bool = _default("0")  # GraphQL's answer about its annotations was in doubt.
    recheck_at: int | None  # It is set if the job was read so soon that GitHub's message may have been on its way.

    # The workflow files show these, for a job whose annotations cannot be read; see inferences.py.
    inferred_cause: str | None
    inferred_limit_seconds: int | None

    # verdicts.py derives these.
    cause: str | None
    basis: str | None
    unread_reason: str | None
    limit_seconds: int | None
    concurrency_group: str | None


class StepName(SQLModel, table=True):
    """A few hundred names serve millions of steps."""

    __tablename__ = "step_names"
    id: int = Field(primary_key=True)
    name: str = Field(unique=True)


class Step(SQLModel, table=True):
    __tablename__ = "steps"
    __table_args__ = (_CLUSTERED,)
    job_id: int = _part_of("jobs", primary_key=True)
    number: int = Field(primary_key=True)
    name_id: int = Field(foreign_key="step_names.id")
    conclusion: str | None
    started_at: int | None
    run_seconds: int | None


class Annotation(SQLModel, table=True):
    __tablename__ = "annotations"
    job_id: int = _part_of("jobs", primary_key=True)
    position: int = Field(primary_key=True)
    level: str | None
    path: str | None
    start_line: int | None
    end_line: int | None
    start_column: int | None
    end_column: int | None
    title: str | None
    message: str | None
    raw_details: str | None
