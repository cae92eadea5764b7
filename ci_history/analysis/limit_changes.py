"""The changes to workflow files that the findings and the missing limits call for."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from ci_history.analysis.finding import Finding
from ci_history.analysis.kinds import Kind
from ci_history.analysis.limit_rows import LimitRow, suggested_minutes
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.rules.hang import Hang

UNSET = "unset"
LIMIT_KINDS = (Kind.TIGHT_LIMIT, Kind.NEAR_LIMIT, Kind.HANG)
GROUP_KINDS = (Kind.NO_CANCEL, Kind.STARVED_BRANCH)


@dataclass(frozen=True)
class LimitChange:
    """New limits for one job of a file, sized for its slowest leg and caller. None leaves a limit as it is."""

    kind: str  # This is tight_limit, near_limit, hang or unset.
    repo: str
    path: str
    job_key: str
    job_minutes: int | None
    step: str | None = None  # This is the step's name as the API gives it.
    step_minutes: int | None = None


@dataclass(frozen=True)
class WantedChanges:
    limits: list[LimitChange] = field(default_factory=list)  # A job has one at most.
    groups: list[tuple[Kind, str]] = field(default_factory=list)  # Each has its workflow's path.
    declined: list[str] = field(default_factory=list)  # Each is a sentence about a finding that no patch can mend.


def add_changes(
    wanted: WantedChanges, inputs: RuleInput, findings: list[Finding], rows: list[LimitRow], kinds: Collection[str]
) -> None:
    """Adds those of one repository."""
    by_job: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        key = finding.key
        if not finding.active or key.kind not in kinds or key.workflow_id is None:
            continue
        if not finding.has_file:
            wanted.declined.append(f"{finding.wording.title}, but GitHub runs that workflow itself, with no file.")
        elif key.kind in GROUP_KINDS:
            wanted.groups.append((key.kind, inputs.history.workflows[key.workflow_id].path))
        elif trace := inputs.files.traces.get((key.workflow_id, key.job or "")):
            by_job[trace.path, trace.job_key].append(finding)
        else:
            wanted.declined.append(f"{finding.wording.title}, but {_why_untraced(inputs, key.workflow_id)}.")
    changes = {}
    for (path, job_key), of_job in by_job.items():
        change = _change(path, job_key, of_job)
        if change.job_minutes or change.step_minutes:
            changes[path, job_key] = change
        else:
            wording = of_job[0].wording
            wanted.declined.append(f"{path}: {wording.title}, but no new limit would help. {wording.fix}")
    for row in rows:
        if UNSET in kinds and row.trace and row.unset_minutes:
            where = row.trace.path, row.trace.job_key
            change = changes.get(where, LimitChange(UNSET, row.repo, *where, job_minutes=None))
            changes[where] = replace(change, job_minutes=change.job_minutes or row.unset_minutes)
    wanted.limits.extend(changes.values())


def _change(path: str, job_key: str, findings: list[Finding]) -> LimitChange:
    step = step_minutes = None
    for finding in findings:
        facts = finding.facts
        if isinstance(facts, Hang) and facts.limit.hung_step and facts.step_minutes:
            step, step_minutes = facts.limit.hung_step.name, facts.step_minutes
            break
    # If one leg needs more room, the change is a raise, even though another hangs.
    key = next((finding.key for finding in findings if finding.key.kind is not Kind.HANG), findings[0].key)
    return LimitChange(key.kind, key.repo, path, job_key, suggested_minutes(findings), step, step_minutes)


def _why_untraced(inputs: RuleInput, workflow_id: int) -> str:
    missing, path = inputs.files.missing, inputs.history.workflows[workflow_id].path
    if missing.problem or missing.awaits_sync:
        return "the workflow files are not fetched; see `cihist status`"
    if path in missing.unreadable:
        return f"{path} cannot be read: {missing.unreadable[path]}"
    return f"{path} has no such job on the default branch. It may be renamed, or in another repository's file"
