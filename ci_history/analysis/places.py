"""Points a finding at the line that it is about, and notes what the file says about which advice is safe."""

from dataclasses import replace

from ci_history.analysis.finding import Finding, Place
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.analysis.rules.hang import Hang
from ci_history.analysis.rules.same_commit import SameCommit
from ci_history.analysis.rules.stuck_group import StuckGroup
from ci_history.workflows.model import Setting, Trace, WorkflowFile


def placed(inputs: RuleInput, finding: Finding) -> Finding:
    workflow_id, job = finding.key.workflow_id, finding.key.job
    if workflow_id is None:
        return finding
    if job is not None and finding.key.kind is not Kind.STUCK_GROUP:
        trace = inputs.files.traces.get((workflow_id, job))
        return replace(finding, place=_of_limit(inputs, finding, trace)) if trace else finding
    path = inputs.history.workflows[workflow_id].path
    file = inputs.files.parsed.get(path)
    if file is None:
        return finding
    from ci_history.workflows.deploys import deploys  # A report that parses no file need not load YAML.

    return replace(
        finding,
        place=_of_group(inputs, finding, path, file),
        deploys=deploys(inputs.files.parsed, path) if finding.facts.wording().caveat else None,
        is_callable="workflow_call" in file.triggers,
    )


def _of_limit(inputs: RuleInput, finding: Finding, trace: Trace) -> Place:
    if isinstance(finding.facts, Hang) and (step := finding.facts.limit.step_in_file):
        return _place(inputs, trace.path, step.limit, step.line)
    job = inputs.files.job(trace)
    return _place(inputs, trace.path, job.limit if job else None, trace.line)


def _of_group(inputs: RuleInput, finding: Finding, path: str, file: WorkflowFile) -> Place:
    facts = finding.facts
    if isinstance(facts, SameCommit) and facts.has_extra_push:
        return _place(inputs, path, file.on)
    if isinstance(facts, StuckGroup) and facts.job:
        trace = inputs.files.traces.get((facts.waiter.workflow_id, facts.job))
        job = inputs.files.job(trace) if trace else None
        if trace and job and job.concurrency:
            return _place(inputs, trace.path, job.concurrency)
    # Among several groups of jobs, there is no telling which is at fault.
    of_jobs = [job.concurrency for job in file.jobs.values() if job.concurrency]
    is_sole_group = len(of_jobs) == 1 and finding.key.kind is not Kind.NO_CANCEL
    return _place(inputs, path, file.concurrency or (of_jobs[0] if is_sole_group else None))


def _place(inputs: RuleInput, path: str, setting: Setting | None, otherwise: int = 1) -> Place:
    line = setting.line if setting else otherwise
    return Place(path, line, inputs.history.file_url(path, line), setting.text if setting else None)
