"""Which runs a report is about."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ci_history.times import sql_time

# This also leaves out what has not ended, since a NULL conclusion passes no comparison.
RAN = "conclusion NOT IN ('skipped', 'action_required')"
TIMED_OUT = "cause IN ('job_timeout', 'step_timeout')"
# When a runner stops reporting, GitHub closes its steps without an end time; they tell nothing.
STEP_IS_TIMED = "started_at NOT NULL AND (run_seconds NOT NULL OR conclusion IS NULL)"

# A fork's branch goes by OWNER:BRANCH, as on GitHub; a plain name means the repository's own.
BRANCH_LABEL = """
    CASE WHEN head_repo = repo THEN branch
    ELSE coalesce(substr(head_repo, 1, instr(head_repo, '/') - 1), '(deleted fork)') || ':' || branch END
"""
SKIP_WORKFLOW = "skip-workflow"  # Unlike the other filters, this one leaves out what it matches.
# In each condition, {value} stands for the parameter that holds one of the filter's values.
_IS_WORKFLOW = """
    workflow = {value} COLLATE NOCASE
    OR substr('/' || repo || '/' || workflow_path, -length({value}) - 1) = '/' || {value} COLLATE NOCASE
    OR {value} LIKE '% (%)' AND workflow || ' (' || replace(workflow_path, '.github/workflows/', '') || ')'
        = {value} COLLATE NOCASE
"""
_CONDITIONS = {
    "workflow": _IS_WORKFLOW,
    SKIP_WORKFLOW: _IS_WORKFLOW,
    # A fork's owner matches in any letter case, but to git `fix` and `Fix` are two branches.
    "branch": BRANCH_LABEL + " = {value} COLLATE NOCASE AND substr({value}, -length(branch)) = branch",
    "event": "event = {value} COLLATE NOCASE",
}
IN_REPOS = "repo IN (SELECT value FROM json_each(:repos))"


@dataclass(frozen=True)
class Selection:
    repos: tuple[str, ...]
    since: int
    until: int  # The end is exclusive.
    # A run must pass each filter, and does so by matching any of its values. The keys are those of _CONDITIONS.
    filters: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def filter_conditions(self) -> list[str]:
        conditions = []
        for name, values in self.filters.items():
            choices = [_CONDITIONS[name].format(value=f":{_parameter(name, number)}") for number in range(len(values))]
            conditions.append(f"{'NOT ' if name == SKIP_WORKFLOW else ''}({' OR '.join(choices)})")
        return conditions

    @property
    def where(self) -> str:
        """A condition on attempt_outcomes, run_outcomes or job_outcomes, for use with `params`."""
        return " AND ".join([IN_REPOS, "created_at >= :since AND created_at < :until", *self.filter_conditions])

    @property
    def params(self) -> dict[str, object]:
        params: dict[str, object] = {"since": sql_time(self.since), "until": sql_time(self.until)}
        for name, values in self.filters.items():
            params |= {_parameter(name, number): value for number, value in enumerate(values)}
        return params | {"repos": json.dumps(self.repos)}

    def without(self, unwanted: str) -> "Selection":
        return replace(self, filters={name: values for name, values in self.filters.items() if name != unwanted})

    def period_before(self) -> "Selection":
        return replace(self, since=max(0, 2 * self.since - self.until), until=self.since)

    def only(self, repo: str) -> "Selection":
        return replace(self, repos=(repo,))


def _parameter(filter_name: str, number: int) -> str:
    return f"{filter_name.replace('-', '_')}_{number}"
