"""What the HTML page shows beyond a report's own figures."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass

from ci_history.analysis.advice import Advice
from ci_history.analysis.finding import Finding, FindingKey
from ci_history.analysis.kinds import Kind
from ci_history.analysis.limit_changes import LIMIT_KINDS, WantedChanges, add_changes
from ci_history.analysis.prices import Prices
from ci_history.analysis.rule_input import RuleInput
from ci_history.app.cut_short import CutShort, read_cut_short
from ci_history.app.durations import JobDurations, read_durations
from ci_history.app.patches import Patch, StoredFiles
from ci_history.app.ranking import RankedWorkflow, rank_workflows
from ci_history.app.rule_inputs import read_rule_inputs
from ci_history.queries import stored_names, workflow_files
from ci_history.queries.attempts import AttemptKey
from ci_history.queries.by import By
from ci_history.queries.figures import Figures
from ci_history.queries.groups import Group, GroupId, break_down, stopped_attempts
from ci_history.queries.workflow_files import MissingFiles
from ci_history.times import DAY

MOST_DAYS = 93  # A longer period is charted by week.
# The patch for starved_branch makes only half of its advice, so that finding shows its YAML instead.
_PATCHED_KINDS = (*LIMIT_KINDS, Kind.NO_CANCEL)


@dataclass(frozen=True)
class PageDetails:
    cut_short: list[CutShort]
    calendar_by: By
    calendar: list[Group]
    workflows: list[RankedWorkflow]
    stopped_in: dict[By, dict[GroupId, set[AttemptKey]]]  # This has the calendar's breakdown, and the report's own.
    jobs: list[JobDurations]  # The worst come first.
    patches: dict[FindingKey, str]
    missing_files: dict[str, MissingFiles]  # Each repository that has runs is here.
    latest_run_at: int | None  # This is read only for a period with nothing to count, and may lie outside it.


def read_details(db: sqlite3.Connection, figures: Figures, advice: Advice, prices: Prices) -> PageDetails:
    selection, coverage = figures.selection, figures.totals.coverage
    jobs, missing_files = [], {}
    patches: dict[FindingKey, str] = {}
    for inputs in read_rule_inputs(db, selection, coverage):
        repo = inputs.history.repo.name
        findings = [finding for finding in advice.findings if finding.key.repo == repo]
        # A job whose finding is muted is still not in good health.
        muted = [one.finding for one in advice.muted if one.finding.key.repo == repo]
        jobs += read_durations(db, selection, inputs, findings + muted)
        patches |= _patches(db, inputs, findings)
        if inputs.history.attempts:
            missing_files[repo] = inputs.files.missing
    calendar_by = By.DAY if selection.until - selection.since <= MOST_DAYS * DAY else By.WEEK
    return PageDetails(
        cut_short=read_cut_short(db, figures),
        calendar_by=calendar_by,
        calendar=break_down(db, selection, calendar_by, coverage),
        workflows=rank_workflows(db, figures, advice, prices),
        stopped_in={by: stopped_attempts(db, selection, by) for by in {calendar_by, figures.by} if by},
        jobs=sorted(jobs, key=lambda job: job.row.rank),
        patches=patches,
        missing_files=missing_files,
        latest_run_at=None if figures.totals.attempts else stored_names.latest_run_at(db, selection),
    )


def _patches(db: sqlite3.Connection, inputs: RuleInput, findings: list[Finding]) -> dict[FindingKey, str]:
    """The findings of one job's legs share a patch, so that each shows what `cihist fix` would write."""
    together = defaultdict(list)
    for finding in findings:
        key = finding.key
        if finding.active and key.kind in _PATCHED_KINDS and key.workflow_id is not None:
            trace = inputs.files.traces.get((key.workflow_id, key.job or ""))
            together[(trace.path, trace.job_key) if trace else key].append(finding)
    files = StoredFiles(workflow_files.contents(db, inputs.history.repo.id) if together else {})
    patches: dict[FindingKey, str] = {}
    for of_job in together.values():
        wanted, patch = WantedChanges(), Patch(files)
        add_changes(wanted, inputs, of_job, [], _PATCHED_KINDS)
        patch.make(wanted)
        if patch.changed:
            patches |= {finding.key: patch.diff().decode() for finding in of_job}
    return patches
