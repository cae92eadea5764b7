"""The inputs that a reusable workflow gets."""

from ci_history.workflows.expressions import evaluate
from ci_history.workflows.model import JobDefinition, Value, WorkflowFile
from ci_history.workflows.values import UNKNOWN, PartlyKnown, Result, Unknown, to_text

MAX_LEVELS = 10  # This is GitHub's own limit.

Scalar = str | float | bool | Unknown
Inputs = tuple[tuple[str, Scalar], ...]  # This can be a cache's key.

_EMPTY: dict[str, Value] = {"string": "", "number": 0.0, "boolean": False}


def own_inputs(file: WorkflowFile) -> Inputs:
    """Gives the inputs of a run of the file itself. Whoever starts it may override any default."""
    names = [*file.inputs("workflow_dispatch"), *file.inputs("workflow_call")]
    return tuple((name, UNKNOWN) for name in names)


def passed_inputs(caller: JobDefinition, contexts: PartlyKnown, callee: WorkflowFile) -> Inputs:
    given = {name.lower(): value for name, value in caller.inputs.items()}
    inputs = []
    for name, declaration in callee.inputs("workflow_call").items():
        settings = declaration if isinstance(declaration, dict) else {}
        kind = str(settings.get("type"))
        if name.lower() in given:
            value = evaluate(given[name.lower()], contexts)
        else:
            value = evaluate(settings.get("default", _EMPTY.get(kind)), PartlyKnown())
        inputs.append((name, _as_kind(value, kind)))
    return tuple(inputs)


def _as_kind(value: Result, kind: str) -> Scalar:
    if kind == "string":
        return to_text(value)
    if kind == "number" and isinstance(value, float):
        return value
    return value if kind == "boolean" and isinstance(value, bool) else UNKNOWN
