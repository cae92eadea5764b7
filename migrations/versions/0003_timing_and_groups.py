"""Finds a job's runs by its name, and keeps when commits were made and files changed."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _number_job_names()
    op.add_column("repositories", sa.Column("files_latest_at", sa.Integer()))
    op.add_column("workflow_files", sa.Column("changed_at", sa.Integer()))
    # An unchanged reply would never be read again, and so would never date the files.
    op.execute("DELETE FROM etags WHERE key LIKE 'files/%'")
    op.add_column("runs", sa.Column("committed_at", sa.Integer()))
    op.add_column("attempts", sa.Column("replacement", sa.String()))
    op.add_column("attempts", sa.Column("first_job_at", sa.Integer()))
    op.add_column("attempts", sa.Column("awaits_files", sa.Boolean(), nullable=False, server_default="0"))
    op.create_index("attempts_awaiting_files", "attempts", ["repo_id"], sqlite_where=sa.text("awaits_files"))
    op.add_column("attempts", sa.Column("open_jobs", sa.String()))
    op.add_column("attempts", sa.Column("peeked_at", sa.Integer()))
    op.add_column("workflow_files", sa.Column("is_dated", sa.Boolean(), nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("inferred_cause", sa.String()))
    op.add_column("jobs", sa.Column("inferred_limit_seconds", sa.Integer()))
    op.create_index("jobs_inferred", "jobs", ["name_id"], sqlite_where=sa.text("inferred_cause IS NOT NULL"))
    # Two stages of a sync now come before these.
    op.execute("UPDATE failed_fetches SET stage = stage + CASE WHEN stage < 4 THEN 2 ELSE 1 END WHERE stage > 1")
    op.create_table(
        "told_alarms",
        sa.Column("repo_id", sa.Integer(), primary_key=True),
        sa.Column("key", sa.String(), primary_key=True),
        sa.Column("scope", sa.String(), nullable=False),
        sa.Column("seen_at", sa.Integer(), nullable=False),
    )


def _number_job_names() -> None:
    # Every name is in the jobs too, and is traced again after each migration, so nothing is lost with the table.
    op.drop_table("job_names")
    op.create_table(
        "job_names",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("repo_id", sa.Integer(), nullable=False),
        sa.Column("workflow_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("is_traced", sa.Boolean(), nullable=False, server_default="0"),
        sa.Column("path", sa.String()),
        sa.Column("job_key", sa.String()),
        sa.Column("line", sa.Integer()),
        sa.Column("limit_state", sa.String()),
        sa.Column("limit_line", sa.Integer()),
        sa.Column("timeout_minutes", sa.Integer()),
        sa.Column("leg", sa.String()),
        sa.ForeignKeyConstraint(["repo_id"], ["repositories.id"], ondelete="CASCADE"),
    )
    op.create_index("job_names_by_name", "job_names", ["repo_id", "workflow_id", "name"], unique=True)
    op.create_index("job_names_to_trace", "job_names", ["repo_id"], sqlite_where=sa.text("NOT is_traced"))
    op.execute(
        """
        INSERT INTO job_names (repo_id, workflow_id, name)
        SELECT DISTINCT repo_id, workflow_id, name FROM jobs JOIN runs ON runs.id = run_id
        """
    )
    op.add_column("jobs", sa.Column("name_id", sa.Integer()))
    op.execute(
        """
        UPDATE jobs SET name_id = (
            SELECT job_names.id FROM runs JOIN job_names USING (repo_id, workflow_id)
            WHERE runs.id = jobs.run_id AND job_names.name = jobs.name
        )
        """
    )
    columns = ["name_id", "conclusion", "completed_at", "run_seconds"]
    op.create_index("jobs_by_name", "jobs", columns, sqlite_where=sa.text("NOT is_copy AND started_at IS NOT NULL"))
