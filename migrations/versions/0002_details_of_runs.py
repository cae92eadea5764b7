"""Keeps more of what GitHub will delete, and more of how far a sync has got."""

import re
from datetime import datetime

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_PLAIN_SUBJECTS = {"the repository": "repository", "the workflows": "workflows", "the newest runs": "newest_runs"}


def upgrade() -> None:
    op.rename_table("wishes", "requested_repos")
    _extend_repositories()
    _extend_windows()
    _extend_server()
    op.add_column("jobs", sa.Column("node_id", sa.String()))
    for name in ("is_preview", "needs_rest"):
        op.add_column("jobs", _flag(name))
    _extend_runs()
    _rebuild_attempts()
    _key_failed_fetches()
    _add_workflow_files()
    _add_pull_requests()
    # An unchanged page would never be read again, and so its rows would never gain the new columns.
    op.execute("DELETE FROM etags WHERE key LIKE 'window/%' OR key LIKE 'repository/%' OR key LIKE 'owner/%'")


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default="0")


def _counter(name: str, default: int = 0) -> sa.Column[int]:
    return sa.Column(name, sa.Integer(), nullable=False, server_default=str(default))


def _extend_server() -> None:
    for name in ("wait_until", "points_limit", "points_remaining", "points_reset_at", "graphql_off_until"):
        op.add_column("server", sa.Column(name, sa.Integer()))
    op.add_column("server", _counter("graphql_failures"))
    op.add_column("server", sa.Column("request_seconds", sa.Float()))


def _extend_repositories() -> None:
    op.add_column("repositories", sa.Column("private", sa.Boolean()))
    for name in ("archived", "not_found"):
        op.add_column("repositories", _flag(name))
    for name in ("finished_at", "backfill_from", "backfill_to", "graphql_off_until"):
        op.add_column("repositories", sa.Column(name, sa.Integer()))


def _extend_windows() -> None:
    """The first format trusted one pass. With no `grew_at`, each of its windows is listed again."""
    op.add_column("windows", _counter("per_page", 100))
    op.add_column("windows", _counter("repeats"))
    op.add_column("windows", _flag("overcounted"))
    op.add_column("windows", sa.Column("grew_at", sa.Integer()))
    op.execute("UPDATE windows SET next_page = 1")
    op.create_table(
        "window_pages",
        sa.Column("window_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("repo_id", sa.Integer(), nullable=False),
        sa.Column("etag", sa.String()),
        sa.Column("has_next", sa.Boolean(), nullable=False),
        sa.Column("total_count", sa.Integer()),
        sa.Column("run_ids", sa.String(), nullable=False),
        sa.Column("invalid_rows", sa.Integer(), nullable=False),
        sa.Column("oldest_at", sa.Integer()),
        sa.ForeignKeyConstraint(["repo_id"], ["repositories.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("window_id", "number"),
    )


def _extend_runs() -> None:
    for name in ("check_suite_node_id", "workflow_path", "called_workflows"):
        op.add_column("runs", sa.Column(name, sa.String()))
    for name in ("pull_request", "number"):
        op.add_column("runs", sa.Column(name, sa.Integer()))
    op.create_index("runs_by_commit", "runs", ["repo_id", "head_sha"])


def _rebuild_attempts() -> None:
    """The dropped columns are derived ones. `missing` is filled when the rules are applied, after migrating."""
    op.drop_index("attempts_in_need")
    with op.batch_alter_table(
        "attempts",
        recreate="always",
        table_kwargs={"sqlite_with_rowid": False},
        reflect_kwargs={"resolve_fks": False},  # Reading `runs` too would warn of its expression index.
    ) as attempts:
        attempts.drop_column("need")
        attempts.drop_column("next_job_id")
        attempts.add_column(sa.Column("triggering_actor", sa.String()))
        attempts.add_column(sa.Column("missing", sa.String()))
        attempts.add_column(sa.Column("workflow_id", sa.Integer()))
        attempts.add_column(sa.Column("branch", sa.String()))
        attempts.add_column(sa.Column("open_to", sa.String()))
        attempts.add_column(sa.Column("preview", sa.String()))
        attempts.add_column(_counter("jobs_counted"))
        attempts.add_column(sa.Column("jobs_short", sa.Integer()))
    op.execute("UPDATE attempts SET (workflow_id, branch) = (SELECT workflow_id, branch FROM runs WHERE id = run_id)")
    op.create_index("attempts_by_workflow", "attempts", ["workflow_id", "started_at"])
    op.create_index("attempts_by_branch", "attempts", ["branch", "started_at"])
    op.create_index(
        "attempts_open_to_jobs",
        "attempts",
        ["repo_id", "open_to", "stopped_at"],
        sqlite_where=sa.text("open_to IS NOT NULL"),
    )
    op.create_index(
        "attempts_by_group",
        "attempts",
        [sa.text("concurrency_group COLLATE NOCASE"), "repo_id", "workflow_id"],
        sqlite_where=sa.text("concurrency_group IS NOT NULL"),
    )
    op.create_index(
        "attempts_missing_evidence",
        "attempts",
        ["repo_id", "missing", "created_at"],
        sqlite_where=sa.text("missing IS NOT NULL"),
    )


def _add_pull_requests() -> None:
    op.create_table(
        "pull_requests",
        sa.Column("repo_id", sa.Integer(), primary_key=True),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("title", sa.String()),
        sa.Column("author", sa.String()),
        sa.Column("branch", sa.String(), nullable=False),
        sa.Column("from_fork", sa.Boolean(), nullable=False),
        sa.Column("fork_owner", sa.String()),
        sa.Column("head_sha", sa.String(), nullable=False),
        sa.Column("opened_at", sa.Integer(), nullable=False),
        sa.Column("closed_at", sa.Integer()),
        sa.Column("checked_at", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["repo_id"], ["repositories.id"], ondelete="CASCADE"),
    )


def _add_workflow_files() -> None:
    op.add_column("repositories", sa.Column("files_commit", sa.String()))
    op.add_column("repositories", sa.Column("files_problem", sa.String()))
    op.add_column("repositories", sa.Column("files_checked_at", sa.Integer()))
    op.add_column("repositories", sa.Column("files_latest_commit", sa.String()))
    op.add_column("repositories", sa.Column("files_due_at", sa.Integer()))
    op.add_column("repositories", _counter("files_failures"))
    op.create_table(
        "blobs",
        sa.Column("sha", sa.String(), primary_key=True),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.Column("problem", sa.String()),
        sa.Column("calls", sa.String()),
    )
    op.create_table(
        "workflow_files",
        sa.Column("repo_id", sa.Integer(), primary_key=True),
        sa.Column("path", sa.String(), primary_key=True),
        sa.Column("blob_sha", sa.String(), nullable=False),
        sa.Column("problem", sa.String()),
        _counter("failures"),
        sa.ForeignKeyConstraint(["repo_id"], ["repositories.id"], ondelete="CASCADE"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "job_names",
        sa.Column("repo_id", sa.Integer(), primary_key=True),
        sa.Column("workflow_id", sa.Integer(), primary_key=True),
        sa.Column("name", sa.String(), primary_key=True),
        _flag("is_traced"),
        sa.Column("path", sa.String()),
        sa.Column("job_key", sa.String()),
        sa.Column("line", sa.Integer()),
        sa.Column("limit_state", sa.String()),
        sa.Column("limit_line", sa.Integer()),
        sa.Column("timeout_minutes", sa.Integer()),
        sa.ForeignKeyConstraint(["repo_id"], ["repositories.id"], ondelete="CASCADE"),
        sqlite_with_rowid=False,
    )
    op.create_index("job_names_to_trace", "job_names", ["repo_id"], sqlite_where=sa.text("NOT is_traced"))
    op.execute(
        """
        INSERT INTO job_names (repo_id, workflow_id, name)
        SELECT DISTINCT repo_id, workflow_id, name FROM jobs JOIN runs ON runs.id = run_id
        """
    )


def _key_failed_fetches() -> None:
    table = op.create_table(
        "failed_fetches",
        sa.Column("repo_id", sa.Integer(), nullable=False),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("subject_id", sa.Integer(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("retry_at", sa.Integer(), nullable=False),
        sa.Column("message", sa.String(), nullable=False),
        _counter("stage"),
        sa.Column("first_failed_at", sa.Integer()),
        sa.Column("told_at", sa.Integer()),
        sa.ForeignKeyConstraint(["repo_id"], ["repositories.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("repo_id", "subject", "subject_id", "attempt"),
    )
    rows = []
    for stored in op.get_bind().execute(sa.text("SELECT * FROM setbacks")).mappings():
        row = dict(stored)
        row["subject"], row["subject_id"], row["attempt"] = _key_of(row.pop("item"))
        rows.append(row)
    op.bulk_insert(table, rows)
    op.drop_table("setbacks")


def _key_of(item: str) -> tuple[str, int, int]:
    """The first format named a fetch in words."""
    if match := re.fullmatch(r"run (-?\d+) attempt (\d+)", item):
        return "attempt", int(match[1]), int(match[2])
    if match := re.fullmatch(r"(run|job) (-?\d+)", item):
        return match[1], int(match[2]), 0
    if match := re.fullmatch(r"the runs up to (.*)", item):
        return "window", int(datetime.fromisoformat(match[1]).timestamp()), 0
    return _PLAIN_SUBJECTS[item], 0, 0
