"""Which step of a job a name from the API stands for."""

import re

from ci_history.workflows.expressions import render
from ci_history.workflows.model import JobDefinition, StepDefinition
from ci_history.workflows.patterns import Pattern
from ci_history.workflows.values import UNKNOWN, PartlyKnown, Unknown

_RUNNERS_OWN = {
    "Set up job",
    "Complete job",
    "Set up runner",
    "Complete runner",
    "Initialize containers",
    "Stop containers",
}
_IMAGE_STEP = re.compile(r"Pull \S+|Build [^\s@]+@\S+")
_HOOK = re.compile(r"(?:Pre|Post) (.+)")


def find_step(job: JobDefinition, step_name: str) -> StepDefinition | None:
    """Gives None if several steps fit, or if the runner may have added the step."""
    name = step_name.strip().replace("Run /./", "Run ./", 1)  # Older runners wrote a local action so.
    hook = _HOOK.fullmatch(name)
    if name in _RUNNERS_OWN or (hook and any(step.uses for step, _ in _fitting(job, hook[1]))):
        return None
    fitting = _fitting(job, name)
    exact = [step for step, pattern in fitting if pattern.is_exact]
    if exact:
        return exact[0] if len(exact) == 1 else None
    if _IMAGE_STEP.fullmatch(name):
        return None
    worded = [step for step, pattern in fitting if pattern.has_words]
    return worded[0] if len(worded) == 1 else None


def _fitting(job: JobDefinition, name: str) -> list[tuple[StepDefinition, Pattern]]:
    patterns = [(step, _pattern(step)) for step in job.steps]
    return [(step, pattern) for step, pattern in patterns if pattern.fit(name) is not None]


def _pattern(step: StepDefinition) -> Pattern:
    template = step.name or f"Run {(step.uses or step.run or '').lstrip()}"
    first_line: list[str | Unknown] = []
    for piece in render(template.lstrip(), PartlyKnown()):
        first_line.append(piece if piece is UNKNOWN else piece.partition("\n")[0])
        if piece is not UNKNOWN and "\n" in piece:
            break
    return Pattern.of(first_line)
