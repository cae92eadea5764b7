"""Which job of which file a name from the API stands for. No answer is better than a wrong one."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from ci_history.workflows.budget import Budget, TooMuchWork
from ci_history.workflows.calls import MAX_LEVELS, Inputs, own_inputs, passed_inputs
from ci_history.workflows.expressions import evaluate
from ci_history.workflows.files import called_path
from ci_history.workflows.model import LimitState, Setting, Trace, WorkflowFile
from ci_history.workflows.names import Fit, JobNames, Origin
from ci_history.workflows.values import PartlyKnown

MAX_NAME = 2_000
STEPS_FOR_A_FILE = 200_000
STEPS_FOR_A_NAME = 50_000
MAX_MINUTES = 2**31 - 1

Route = list[tuple[str, Fit]]  # This has each call that leads to a job, and then the job, each with its file.

_SEPARATOR = re.compile(r"(?= / )")


class _Reading(NamedTuple):
    """One way to read a name: a fit for each caller, and last for the job."""

    fits: tuple[Fit, ...]
    path: str | None  # This is None if the job is in no file that is at hand.

    @property
    def rank(self) -> tuple[int, ...]:
        """Today's legs come first, then the most literal text, then a job that ran, then the fewest gaps."""
        origins = [fit.origin for fit in self.fits]
        return (
            -origins.count(Origin.FORMER_LEG),
            sum(fit.literal_length for fit in self.fits) + len(" / ") * (len(self.fits) - 1),
            -origins.count(Origin.SKIPPED),
            self.fits[-1].job.uses is None,
            -sum(fit.has_gaps for fit in self.fits),
        )


class Tracer:
    """Expands each file once for each set of inputs, so keep one for all the names of a repository."""

    def __init__(self, files: Mapping[str, WorkflowFile], repo: str) -> None:
        self._files = files
        self._repo = repo
        self._names = lru_cache(maxsize=1024)(self._expand)
        self._routes: dict[tuple[str, str], Route | None] = {}

    def trace(self, workflow_path: str, job_name: str) -> Trace | None:
        return _agreed(set(map(_trace, self._best_readings(workflow_path, job_name))))

    def route(self, workflow_path: str, job_name: str) -> Route | None:
        if (workflow_path, job_name) not in self._routes:
            readings = self._best_readings(workflow_path, job_name)
            route = None
            if len({tuple(fit.job.key for fit in reading.fits) for reading in readings}) == 1:
                fits = readings[0].fits
                called = [called_path(fit.job.uses, self._repo) or "" for fit in fits[:-1]]
                route = list(zip([self._own_path(workflow_path), *called], fits, strict=True))
            self._routes[workflow_path, job_name] = route
        return self._routes[workflow_path, job_name]

    def _best_readings(self, workflow_path: str, job_name: str) -> list[_Reading]:
        path = self._own_path(workflow_path)
        if path not in self._files or len(job_name) > MAX_NAME:
            return []
        try:
            readings = list(self._read(job_name, path, own_inputs(self._files[path]), (), Budget(STEPS_FOR_A_NAME)))
        except TooMuchWork:
            return []
        best = max((reading.rank for reading in readings), default=None)
        return [reading for reading in readings if reading.rank == best]

    def _own_path(self, path: str) -> str:
        """The API may give OWNER/NAME/FILE@REF."""
        if path.lower().startswith(f"{self._repo.lower()}/"):
            path = path[len(self._repo) + 1 :]
        return path if path in self._files else path.partition("@")[0]

    def _expand(self, path: str, inputs: Inputs) -> JobNames | None:
        contexts = PartlyKnown(inputs=PartlyKnown(inputs), github=PartlyKnown(repository=self._repo))
        try:
            return JobNames(self._files[path], contexts, Budget(STEPS_FOR_A_FILE))
        except TooMuchWork:
            return None

    def _read(
        self, name: str, path: str, inputs: Inputs, callers: tuple[Fit, ...], budget: Budget
    ) -> Iterator[_Reading]:
        names = self._names(path, inputs)
        if names is None:
            raise TooMuchWork
        budget.spend(names.size)
        for fit in names.fits(name):
            # A name that is all expression proves nothing, unless its caller's name leaves no other job.
            is_only_choice = len(self._files[path].jobs) == 1 and not all(other.fits_anything for other in callers)
            is_shown = is_only_choice or not fit.fits_anything
            # A caller alone is a skipped one. It has no limit, but it keeps the name from other jobs.
            yield _Reading((*callers, fit), path if is_shown and fit.job.uses is None else None)

        # Names can hold the separator themselves, so each place is tried.
        for separator in _SEPARATOR.finditer(name):
            budget.spend(1 + names.pattern_count)
            head, rest = name[: separator.start()], name[separator.start() + len(" / ") :]
            for fit in names.fits(head):
                if fit.job.uses is None:
                    continue
                budget.spend(1 + len(fit.job.inputs))
                # The job may be in a file that is not at hand, or gone from the one that is.
                yield from self._read_call(rest, (*callers, fit), budget) or [_Reading((*callers, fit), None)]

    def _read_call(self, name: str, callers: tuple[Fit, ...], budget: Budget) -> list[_Reading]:
        caller = callers[-1]
        path = called_path(caller.job.uses, self._repo)
        if path is None or path not in self._files or len(callers) >= MAX_LEVELS:
            return []
        inputs = passed_inputs(caller.job, caller.contexts, self._files[path])
        budget.spend(len(inputs))
        return list(self._read(name, path, inputs, callers, budget))


def _trace(reading: _Reading) -> Trace | None:
    if reading.path is None:
        return None
    job, contexts = reading.fits[-1].job, reading.fits[-1].contexts
    leg = " / ".join(fit.name for fit in reading.fits if fit.job.matrix is not None)
    if job.limit is None:
        return Trace(reading.path, job.key, job.line, LimitState.UNSET, None, None, leg)
    minutes = limit_minutes(job.limit, contexts)
    state = LimitState.SET if minutes else LimitState.UNKNOWN
    return Trace(reading.path, job.key, job.line, state, job.limit.line, minutes, leg)


def limit_minutes(limit: Setting, contexts: PartlyKnown) -> int | None:
    """GitHub takes no string for a number, and cuts off a fraction."""
    minutes = evaluate(limit.value, contexts)
    return int(minutes) if isinstance(minutes, float) and 1 <= minutes <= MAX_MINUTES else None


def _agreed(traces: set[Trace | None]) -> Trace | None:
    """A tie between jobs has no answer. One between legs or callers of one job leaves only the limit open."""
    if len(traces) == 1:
        return traces.pop()
    jobs = {trace and replace(trace, leg=None) for trace in traces}
    if len(jobs) > 1:
        jobs = {trace and replace(trace, limit_state=LimitState.UNKNOWN, timeout_minutes=None) for trace in jobs}
    return jobs.pop() if len(jobs) == 1 else None
