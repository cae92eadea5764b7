"""Changes a workflow's concurrency. A file that needs no change comes back as it is.

`others` holds the repository's readable workflow files by path, since groups are shared across all of them.
"""

from collections.abc import Mapping

from ci_history.workflows.calls import called_path
from ci_history.workflows.deploys import deploys
from ci_history.workflows.model import Value, WorkflowFile
from ci_history.workflows.parse import parse_workflow
from ci_history.workflows.patch import Declined, Editor

_CANCEL = "cancel-in-progress"
# A run that belongs to no pull request has a group to itself, so it neither waits nor is cancelled.
_GROUP = "${{ github.workflow }}-${{ github.event.pull_request.number || github.run_id }}"
_ON_PULL_REQUEST = "${{ github.event_name == 'pull_request' }}"
_ON_ANY_PULL_REQUEST_EVENT = "${{ startsWith(github.event_name, 'pull_request') }}"


def add_group(content: bytes, path: str, others: Mapping[str, WorkflowFile]) -> bytes:
    """Makes a pull request's new run cancel its older ones."""
    workflow = parse_workflow(content)
    files = {**others, path: workflow}
    wanted: Value = {"group": _GROUP, _CANCEL: True}
    if workflow.concurrency and workflow.concurrency.value == wanted:
        return content
    _refuse_risk(files, path)
    # The same group in a caller and a callee is a deadlock, and a job's group may be a lock.
    for reached_path, reached in _reached(files, path).items():
        if reached.concurrency or any(job.concurrency for job in reached.jobs.values()):
            holder = "it" if reached_path == path else f"{reached_path}, which it calls,"
            raise Declined(f"{holder} already has a concurrency group")
    for other_path, other in files.items():
        if other_path != path and (other.name or other_path).lower() == (workflow.name or path).lower():
            raise Declined(f"{other_path} has the same name, so the two could cancel each other")
    return Editor(content).add_above_jobs("concurrency", {"group": _GROUP, _CANCEL: "true"}, wanted)


def cancel_only_pull_requests(content: bytes, path: str, others: Mapping[str, WorkflowFile]) -> bytes:
    """Lets a push's run finish once it has started."""
    workflow = parse_workflow(content)
    settings = workflow.concurrency.value if workflow.concurrency else None
    cancels = settings.get(_CANCEL) if isinstance(settings, dict) else None
    if cancels in (_ON_PULL_REQUEST, _ON_ANY_PULL_REQUEST_EVENT):
        return content
    _refuse_risk({**others, path: workflow}, path)
    if workflow.concurrency is None:
        raise Declined("the workflow has no group of its own; look at those of its jobs")
    if isinstance(cancels, str) and "${{" in cancels:
        raise Declined(f"its {_CANCEL} is an expression")
    if cancels is not True:
        raise Declined(f"its {_CANCEL} is not true; to test every push, put github.sha in the group")
    has_other_events = any(event.startswith("pull_request_") for event in workflow.triggers)
    condition = _ON_ANY_PULL_REQUEST_EVENT if has_other_events else _ON_PULL_REQUEST
    return Editor(content).replace(("concurrency", _CANCEL), condition, condition)


def _refuse_risk(files: Mapping[str, WorkflowFile], path: str) -> None:
    workflow = files[path]
    if "workflow_call" in workflow.triggers:
        raise Declined("it has workflow_call, so its group would act on the workflows that call it")
    for job in workflow.jobs.values():
        if job.has_environment:
            raise Declined(f"the job {job.key} has an environment, and a deployment must not be cut short")
    does_deploy = deploys(files, path)
    if does_deploy is None:
        raise Declined("it may deploy, publish or share state. If it does not, copy the YAML from `cihist report`")
    if does_deploy:
        raise Declined("a workflow that it calls deploys, and a deployment must not be cut short")


def _reached(files: Mapping[str, WorkflowFile], path: str) -> dict[str, WorkflowFile]:
    """Gives the file, and those that it calls at any depth."""
    reached: dict[str, WorkflowFile] = {}
    waiting = [path]
    while waiting:
        next_path = waiting.pop()
        if next_path in files and next_path not in reached:
            reached[next_path] = files[next_path]
            waiting += filter(None, map(called_path, files[next_path].jobs.values()))
    return reached
