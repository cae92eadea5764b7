"""Turns an edit into splices of a file's text. A file that has the edit already needs none."""

from ci_history.workflows.editor import Declined, Editor, Route, Splice
from ci_history.workflows.edits import Edit, GroupEdit, JobLimitEdit, StepLimitEdit
from ci_history.workflows.model import DEFAULT_MINUTES, Group, JobDefinition, Setting, as_yaml
from ci_history.workflows.steps import find_step

_LIMIT = "timeout-minutes"
_JOB_NEIGHBOURS = ("runs-on", "name", "needs", "if")


def splices_for(editor: Editor, edit: Edit) -> list[Splice]:
    """Raises Declined, with the reason."""
    match edit:
        case JobLimitEdit():
            return _job_limit(editor, edit)
        case StepLimitEdit():
            return _step_limit(editor, edit)
        case GroupEdit():
            return _group(editor, edit)


def _job_limit(editor: Editor, edit: JobLimitEdit) -> list[Splice]:
    job = _job_with_steps(editor, edit.job_key)
    is_raise = edit.minutes > (edit.was_minutes or DEFAULT_MINUTES)
    if not _needs_change(job.limit, edit.minutes, edit.was_minutes, is_raise=is_raise):
        return []
    if not is_raise and edit.step_count is not None and len(job.steps) > edit.step_count:
        raise Declined("the job has gained a step here, and no run shows how long that takes")
    return [_limit(editor, ("jobs", job.key, _LIMIT), job.limit, edit.minutes, _JOB_NEIGHBOURS)]


def _step_limit(editor: Editor, edit: StepLimitEdit) -> list[Splice]:
    job = _job_with_steps(editor, edit.job_key)
    step = find_step(job, edit.step)
    if step is None:
        raise Declined("no single step of the job has that name")
    if not step.does_work:
        raise Declined("GitHub allows a limit only on a step that has `run` or `uses`")
    is_raise = edit.was_minutes is not None and edit.minutes > edit.was_minutes
    if not _needs_change(step.limit, edit.minutes, edit.was_minutes, is_raise=is_raise):
        return []
    if job.limit and isinstance(job.limit.value, float) and max(job.limit.value, edit.job_minutes or 0) <= edit.minutes:
        raise Declined("the job's own limit would stop it first")
    route = ("jobs", job.key, "steps", step.index, _LIMIT)
    return [_limit(editor, route, step.limit, edit.minutes, ("name", "uses", "run", "id", "if"))]


def _needs_change(limit: Setting | None, minutes: int, was_minutes: int | None, *, is_raise: bool) -> bool:
    if limit is None:
        return not is_raise or minutes > DEFAULT_MINUTES
    if was_minutes is None and not is_raise:  # It was to get a first limit, and someone has given it one.
        return False
    if isinstance(limit.value, str) and "${{" in limit.value:
        raise Declined("its limit is an expression")
    if not isinstance(limit.value, float):
        raise Declined("its limit is not a plain number")
    if is_raise:
        return limit.value < minutes
    if limit.value > minutes and int(limit.value) != was_minutes:
        raise Declined(f"its limit has changed here from {was_minutes} to {limit.value:g} min, so it is not lowered")
    return limit.value > minutes


def _limit(editor: Editor, route: Route, limit: Setting | None, minutes: int, neighbours: tuple[str, ...]) -> Splice:
    if limit is None:
        return editor.add_after(neighbours, route, [f"{_LIMIT}: {minutes}"], float(minutes))
    return editor.replace(route, str(minutes), float(minutes))


def _job(editor: Editor, job_key: str) -> JobDefinition:
    job = editor.workflow.jobs.get(job_key)
    if job is None:
        raise Declined("this copy of the file has no such job")
    return job


def _job_with_steps(editor: Editor, job_key: str) -> JobDefinition:
    job = _job(editor, job_key)
    if job.uses:
        raise Declined(f"the job calls {job.uses}, and its limit belongs in that file")
    return job


def _group(editor: Editor, edit: GroupEdit) -> list[Splice]:
    route: Route = ("jobs", edit.job_key, "concurrency") if edit.job_key else ("concurrency",)
    setting = (_job(editor, edit.job_key) if edit.job_key else editor.workflow).concurrency
    new = edit.group
    if new == Group.of(setting):
        return []
    if new is None:
        return [editor.remove(route)]
    if setting is None:
        block = editor.block("concurrency", new.lines)
        if edit.job_key:
            return [editor.add_after(_JOB_NEIGHBOURS, route, block, new.settings)]
        return [editor.add_above_jobs("concurrency", block, new.settings)]
    if isinstance(setting.value, dict):
        return _changed_settings(editor, route, Group.of(setting) or Group(""), new)
    if new == Group(new.key):
        return [editor.replace(route, as_yaml(new.key), new.key)]
    return [editor.replace_with_block(route, new.lines, new.settings)]


def _changed_settings(editor: Editor, route: Route, old: Group, new: Group) -> list[Splice]:
    splices = []
    for name, value in new.settings.items():
        if name not in old.settings:
            line = f"{name}: {as_yaml(value)}"
            splices.append(editor.add_after(("cancel-in-progress", "group"), (*route, name), [line], value))
        elif value != old.settings[name]:
            splices.append(editor.replace((*route, name), as_yaml(value), value))
    return splices
