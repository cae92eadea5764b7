"""Lists every job that a workflow file would run: each matrix leg, through each call."""

from collections.abc import Iterator, Mapping

from ci_history.workflows.budget import Budget
from ci_history.workflows.calls import MAX_LEVELS, Inputs, own_inputs, passed_inputs
from ci_history.workflows.expressions import evaluate
from ci_history.workflows.files import called_path
from ci_history.workflows.matrix import expand
from ci_history.workflows.model import JobDefinition, WorkflowFile
from ci_history.workflows.names import Fit, Origin, leg_contexts
from ci_history.workflows.tracing import STEPS_FOR_A_FILE, Route
from ci_history.workflows.values import PartlyKnown

_STEPS_FOR_A_LEG = 50  # Legs are compared in pairs, so this holds a file to 4,000 of them.


def routes_from(files: Mapping[str, WorkflowFile], top: str, repo: str) -> list[Route]:
    """A route ends at a caller whose file is not at hand. Raises TooMuchWork."""
    budget = Budget(STEPS_FOR_A_FILE)

    def walk(path: str, inputs: Inputs, callers: Route) -> Iterator[Route]:
        contexts = PartlyKnown(inputs=PartlyKnown(inputs), github=PartlyKnown(repository=repo))
        for job in files[path].jobs.values():
            callee = called_path(job.uses, repo)
            for number, leg in enumerate(_legs(job, contexts, budget)):
                budget.spend(_STEPS_FOR_A_LEG + len(job.inputs) + len(job.steps))
                route = [*callers, (path, Fit(f"{job.key} {number}", job, leg, Origin.CURRENT, 0))]
                if callee and callee in files and len(route) < MAX_LEVELS:
                    yield from walk(callee, passed_inputs(job, leg, files[callee]), route)
                else:
                    yield route

    return list(walk(top, own_inputs(files[top]), [])) if top in files else []


def _legs(job: JobDefinition, contexts: PartlyKnown, budget: Budget) -> list[PartlyKnown]:
    """A matrix that is made at run time counts as one leg, with unknown values."""
    if job.matrix is None:
        return [PartlyKnown(contexts, matrix=None)]
    legs = expand(evaluate(job.matrix, contexts), budget)
    return leg_contexts(legs, contexts) if legs else [contexts]
