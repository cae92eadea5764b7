"""The runs of one job of a workflow file, leg by leg."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from ci_history.analysis.files import Files
from ci_history.analysis.history import History
from ci_history.queries.executions import Execution, JobKey, Steps, UnfetchedAttempt
from ci_history.times import DAY
from ci_history.workflows.model import JobDefinition, StepDefinition, Trace

REVIEWED_SECONDS = 30 * DAY  # A new limit must serve this much history, however short the period is.


@dataclass(frozen=True)
class Leg:
    """One matrix leg, with the runs of all its callers in order of starting."""

    keys: tuple[JobKey, ...]
    trace: Trace | None
    runs: Sequence[Execution]
    unfetched: Sequence[UnfetchedAttempt] = ()

    @cached_property
    def greens(self) -> list[Execution]:
        return [run for run in self.runs if run.passed]


@dataclass(frozen=True)
class JobSeries:
    """One job of a file, or one name that no file explains."""

    legs: Sequence[Leg]
    steps: Steps
    history: History
    files: Files

    @property
    def trace(self) -> Trace | None:
        return self.legs[0].trace

    @property
    def in_file(self) -> JobDefinition | None:
        """The job's definition. Asking for it parses the file."""
        return self.files.job(self.trace)

    @cached_property
    def step_in_file(self) -> Callable[[str | None], StepDefinition | None]:
        """Finds a step by its name, and remembers it."""
        from ci_history.workflows.steps import find_step  # A healthy history need not load the expression language.

        return cache(lambda name: find_step(self.in_file, name) if name and self.in_file else None)

    def counted(self, runs: Iterable[Execution]) -> list[Execution]:
        return [run for run in runs if self.history.counts(run.run_id, run.created_at)]

    def is_on_default_branch(self, run: Execution) -> bool:
        is_own = not run.is_fork and not run.event.startswith("pull_request")
        return is_own and run.branch == self.history.repo.default_branch

    def side_branch(self, run: Execution) -> str | None:
        """Names the branch whose own file a run used. A pull request uses the default branch's, as a rule."""
        is_own_file = run.event in ("push", "workflow_dispatch") and not self.is_on_default_branch(run)
        return run.branch if is_own_file else None


def sizing_since(history: History) -> int:
    return min(history.period.since, history.period.until - REVIEWED_SECONDS)


def legs_by_job(keys: Iterable[JobKey], traces: Mapping[JobKey, Trace]) -> list[list[tuple[JobKey, ...]]]:
    """Sorts job names into jobs, and each job's into legs. Callers that give a leg one limit are pooled."""
    jobs: dict[object, dict[object, list[JobKey]]] = defaultdict(lambda: defaultdict(list))
    for key in sorted(keys):
        trace = traces.get(key)
        leg = (trace.leg, trace.timeout_minutes) if trace and trace.leg is not None else key
        jobs[(trace.path, trace.job_key) if trace else key][leg].append(key)
    return [[tuple(callers) for callers in legs.values()] for legs in jobs.values()]
