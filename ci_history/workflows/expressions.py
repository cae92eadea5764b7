"""Evaluates `${{ }}` as far as the files allow. Whatever depends on the unknown is unknown too."""

import operator

from ci_history.workflows.functions import call, concatenate
from ci_history.workflows.model import Value
from ci_history.workflows.syntax import MAX_DEPTH, Constant, Context, Expression, parse_template
from ci_history.workflows.values import (
    UNKNOWN,
    PartlyKnown,
    Result,
    Unknown,
    equal,
    is_truthy,
    member,
    to_number,
    to_text,
)

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def evaluate(value: Value, contexts: PartlyKnown) -> Result:
    """Fills in a value from a file. A string that is one expression takes that expression's type."""
    if isinstance(value, str) and "${{" in value:
        parts = parse_template(value.strip())
        if len(parts) == 1 and not isinstance(parts[0], str):
            return _evaluate(parts[0], contexts, depth=0)
        return concatenate(render(value, contexts))
    if isinstance(value, list):
        items: list[Result] = []
        for item in value:
            result = evaluate(item, contexts)
            # GitHub splices in a list that an expression gives.
            items += result if isinstance(item, str) and isinstance(result, list) else [result]
        return items
    if isinstance(value, dict):
        if any("${{" in key for key in value):
            return UNKNOWN
        return {key: evaluate(item, contexts) for key, item in value.items()}
    return value


def render(template: str, contexts: PartlyKnown) -> list[str | Unknown]:
    """Gives text in pieces, so that an unknown expression hides only itself."""
    return [
        part if isinstance(part, str) else to_text(_evaluate(part, contexts, depth=0))
        for part in parse_template(template)
    ]


def _evaluate(expression: Expression, contexts: PartlyKnown, depth: int) -> Result:
    if isinstance(expression, Constant):
        return expression.value
    if isinstance(expression, Context):
        return member(contexts, expression.name)
    if depth > MAX_DEPTH:
        return UNKNOWN
    name = expression.name
    if name == "[]" and isinstance(key := expression.operands[1], Constant):  # A replay does this most of all.
        return member(_evaluate(expression.operands[0], contexts, depth + 1), key.value)
    operands = [_evaluate(operand, contexts, depth + 1) for operand in expression.operands]
    if name.isidentifier():
        return call(name, operands)
    match name, operands:
        case _, [Unknown.UNKNOWN, *_]:
            return UNKNOWN
        case "!", [value]:
            return not is_truthy(value)
        case "&&", [left, right]:
            return right if is_truthy(left) else left
        case "||", [left, right]:
            return left if is_truthy(left) else right
        case _, [_, Unknown.UNKNOWN]:
            return UNKNOWN
        case "[]", [container, index]:
            return member(container, index)
        case "==" | "!=", [left, right]:
            same = equal(left, right)
            return UNKNOWN if same is UNKNOWN else same == (name == "==")
        case _, [str(first), str(second)] if name in _ORDERINGS:
            return bool(_ORDERINGS[name](first.upper(), second.upper()))
        case _, [left, right] if name in _ORDERINGS:
            return bool(_ORDERINGS[name](to_number(left), to_number(right)))
    return UNKNOWN
