"""Calls to reusable workflows: which file is meant, and which inputs it gets."""

from ci_history.workflows.expressions import evaluate
from ci_history.workflows.model import JobDefinition, Value, WorkflowFile
from ci_history.workflows.values import UNKNOWN, PartlyKnown, Result, Unknown, to_text

MAX_LEVELS = 10  # This is GitHub's own limit.

Scalar = str | float | bool | Unknown
Inputs = tuple[tuple[str, Scalar], ...]  # This can be a cache's key.

_EMPTY: dict[str, Value] = {"string": "", "number": 0.0, "boolean": False}


def called_path(job: JobDefinition) -> str | None:
    """Gives None for OWNER/NAME/FILE@REF, even in this repository, as the file at that ref may differ."""
    uses = (job.uses or "").strip()
    return uses[2:] if uses.startswith(("./", "$/")) else None


def own_inputs(file: WorkflowFile) -> Inputs:
    """Gives the inputs of a run of the file itself. Whoever starts it may override any default."""
    names = [*_declared(file, "workflow_dispatch"), *_declared(file, "workflow_call")]
    return tuple((name, UNKNOWN) for name in names)


def passed_inputs(caller: JobDefinition, contexts: PartlyKnown, callee: WorkflowFile) -> Inputs:
    given = {name.lower(): value for name, value in caller.inputs.items()}
    inputs = []
    for name, declaration in _declared(callee, "workflow_call").items():
        settings = declaration if isinstance(declaration, dict) else {}
        kind = str(settings.get("type"))
        if name.lower() in given:
            value = evaluate(given[name.lower()], contexts)
        else:
            value = evaluate(settings.get("default", _EMPTY.get(kind)), PartlyKnown())
        inputs.append((name, _as_kind(value, kind)))
    return tuple(inputs)


def _declared(file: WorkflowFile, event: str) -> dict[str, Value]:
    settings = file.triggers.get(event)
    inputs = settings.get("inputs") if isinstance(settings, dict) else None
    return inputs if isinstance(inputs, dict) else {}


def _as_kind(value: Result, kind: str) -> Scalar:
    if kind == "string":
        return to_text(value)
    if kind == "number" and isinstance(value, float):
        return value
    return value if kind == "boolean" and isinstance(value, bool) else UNKNOWN
