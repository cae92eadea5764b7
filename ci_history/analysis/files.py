"""What the rules know of a repository's workflow files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import median

from ci_history.analysis import sizing
from ci_history.analysis.headroom import Growth, Headroom
from ci_history.queries.job_runs import Green
from ci_history.queries.workflow_files import JobKey, MissingFiles
from ci_history.workflows.model import JobDefinition, Trace, WorkflowFile


@dataclass(frozen=True)
class Files:
    traces: Mapping[JobKey, Trace]
    parsed: Mapping[str, WorkflowFile]  # A file may be parsed only on being asked for, so never ask for them all.
    missing: MissingFiles

    def job(self, trace: Trace) -> JobDefinition | None:
        file = self.parsed.get(trace.path)
        return file.jobs.get(trace.job_key) if file else None

    def sharing_limit(self, trace: Trace) -> list[JobKey]:
        """Names every matrix leg and caller that has the same limit from the same line."""
        return [key for key, other in self.traces.items() if other == trace]


@dataclass(frozen=True)
class Needs:
    """What the slowest of the legs and callers that share a limit take."""

    p95_seconds: int = 0
    longest_seconds: int = 0


@dataclass(frozen=True)
class NearJob:
    workflow_id: int
    name: str
    trace: Trace
    headroom: Headroom
    growth: Growth | None
    needs: Needs


def needs_of(legs: Iterable[list[Green]]) -> Needs:
    times = [[green.seconds for green in greens] for greens in legs if greens]
    return Needs(max(map(usual_high, times), default=0), max(map(max, times), default=0))


def usual_high(seconds: list[int]) -> int:
    """Gives the p95. With too few runs for one, the median stands in, so that a new slow leg still counts."""
    return sizing.p95(seconds) or round(median(seconds or [0]))
