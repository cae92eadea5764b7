"""Sets the limit of a job or a step. A file that needs no change comes back as it is."""

from enum import Enum, auto

from ci_history.workflows.calls import called_path
from ci_history.workflows.model import JobDefinition, Setting
from ci_history.workflows.parse import parse_workflow
from ci_history.workflows.patch import Declined, Editor, Place
from ci_history.workflows.steps import find_step

_KEY = "timeout-minutes"
_DEFAULT_MINUTES = 360


class Aim(Enum):
    """The file may have changed since the limit was worked out, so this says what would do instead."""

    AT_LEAST = auto()
    AT_MOST = auto()
    ANY_LIMIT = auto()


def set_job_limit(content: bytes, job_key: str, minutes: int, aim: Aim) -> bytes:
    job = _job(content, job_key)
    if _is_met(job.limit, minutes, aim):
        return content
    return _set(content, ("jobs", job_key, _KEY), job.limit, minutes, neighbours=("runs-on", "name", "needs", "if"))


def set_step_limit(content: bytes, job_key: str, step_name: str, minutes: int) -> bytes:
    """Never raises a limit. The step is named as the API names it."""
    step = find_step(_job(content, job_key), step_name)
    if step is None:
        raise Declined("no single step of the job has that name")
    if _is_met(step.limit, minutes, Aim.AT_MOST):
        return content
    place = ("jobs", job_key, "steps", step.index, _KEY)
    return _set(content, place, step.limit, minutes, neighbours=("name", "uses", "run", "id", "if"))


def _job(content: bytes, job_key: str) -> JobDefinition:
    job = parse_workflow(content).jobs.get(job_key)
    if job is None:
        raise Declined("this copy of the file has no such job")
    if called := called_path(job):
        raise Declined(f"the job calls {called}, and its limit belongs there")
    if job.uses:
        raise Declined(f"its limit belongs in another repository's file, {job.uses}")
    return job


def _is_met(limit: Setting | None, minutes: int, aim: Aim) -> bool:
    if aim is Aim.ANY_LIMIT:
        return limit is not None
    current = float(_DEFAULT_MINUTES) if limit is None else limit.value
    if isinstance(current, str) and "${{" in current:
        raise Declined("its limit is an expression")
    if not isinstance(current, float):
        raise Declined("its limit is not a plain number")
    return current >= minutes if aim is Aim.AT_LEAST else current <= minutes


def _set(content: bytes, place: Place, limit: Setting | None, minutes: int, neighbours: tuple[str, ...]) -> bytes:
    if limit is None:
        return Editor(content).add_after(neighbours, place, str(minutes), float(minutes))
    return Editor(content).replace(place, str(minutes), float(minutes))
