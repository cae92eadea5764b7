"""Which runs a report is about."""

import json
import sqlite3
from dataclasses import dataclass, replace

from ci_history.errors import UsageError
from ci_history.times import sql_time

# This also leaves out what has not ended, since a NULL conclusion passes no comparison.
RAN = "conclusion NOT IN ('skipped', 'action_required')"
TIMED_OUT = "cause IN ('job_timeout', 'step_timeout')"
# When a runner stops reporting, GitHub closes its steps without an end time; they tell nothing.
STEP_IS_TIMED = "started_at NOT NULL AND (run_seconds NOT NULL OR conclusion IS NULL)"

_WORKFLOW = """(
    workflow = :workflow COLLATE NOCASE
    OR substr('/' || workflow_path, -length(:workflow) - 1) = '/' || :workflow COLLATE NOCASE
)"""
# A fork's branch goes by OWNER:BRANCH, as on GitHub; a plain name means the repository's own.
BRANCH_LABEL = """
    CASE WHEN head_repo = repo THEN branch
    ELSE coalesce(substr(head_repo, 1, instr(head_repo, '/') - 1), '(deleted fork)') || ':' || branch END
"""


@dataclass(frozen=True)
class Selection:
    repos: tuple[str, ...]
    since: int
    until: int  # The end is exclusive.
    workflow: str | None = None
    branch: str | None = None
    event: str | None = None

    @property
    def filters(self) -> dict[str, str]:
        given = {"workflow": self.workflow, "branch": self.branch, "event": self.event}
        return {name: value for name, value in given.items() if value is not None}

    @property
    def filter_conditions(self) -> list[str]:
        conditions = {
            "workflow": _WORKFLOW,
            "branch": f"{BRANCH_LABEL} = :branch COLLATE NOCASE",
            "event": "event = :event COLLATE NOCASE",
        }
        return [conditions[name] for name in self.filters]

    @property
    def where(self) -> str:
        """A condition on attempt_outcomes, run_outcomes or job_outcomes, for use with `params`."""
        always = "repo IN (SELECT value FROM json_each(:repos)) AND created_at >= :since AND created_at < :until"
        return " AND ".join([always, *self.filter_conditions])

    @property
    def params(self) -> dict[str, object]:
        span = {"since": sql_time(self.since), "until": sql_time(self.until)}
        return {"repos": json.dumps(self.repos), **span, **self.filters}

    def period_before(self) -> "Selection":
        return replace(self, since=max(0, 2 * self.since - self.until), until=self.since)

    def only(self, repo: str) -> "Selection":
        return replace(self, repos=(repo,))


def refuse_unknown_workflow(db: sqlite3.Connection, selection: Selection) -> None:
    """A mistyped name must not pass for a workflow that never fails."""
    if selection.workflow is None:
        return
    query = f"""
        SELECT workflow, {_WORKFLOW} FROM (
            SELECT workflows.name AS workflow, path AS workflow_path
            FROM workflows JOIN repositories ON repositories.id = repo_id
            WHERE repositories.name IN (SELECT value FROM json_each(:repos))
        )
    """
    rows = db.execute(query, selection.params).fetchall()
    if rows and not any(matches for _, matches in rows):
        names = sorted({name for name, _ in rows})
        listed = ", ".join(names[:10]) + (", …" if len(names) > 10 else "")
        raise UsageError(f"--workflow '{selection.workflow}' is none of the stored workflows: {listed}")
