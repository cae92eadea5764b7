"""One repository's attempts around a period. The period and the filters decide only which of them are counted."""

from collections.abc import Container, Iterable, Mapping
from functools import cached_property
from operator import attrgetter
from urllib.parse import quote

from ci_history.analysis.finding import About, Place, Sighting
from ci_history.analysis.grouping import grouped
from ci_history.causes.model import Attempt, WorkflowBranch, started_between
from ci_history.links import run_url
from ci_history.queries.coverage import Coverage
from ci_history.queries.workflows import Workflow
from ci_history.workflows.events import Events
from ci_history.workflows.model import Setting


class History:
    def __init__(
        self,
        coverage: Coverage,
        workflows: Mapping[int, Workflow],
        attempts: list[Attempt],
        matching_runs: Container[int] | None = None,
    ) -> None:
        """`attempts` are in order of starting. `matching_runs` pass the filters, if there are any."""
        self.coverage, self.repo, self.period = coverage, coverage.repo, coverage.period
        until = self.period.until
        # A finished repository is known to have been quiet since its last sync, so its findings run out.
        self.as_of = until if coverage.is_finished else min(until, self.repo.synced_at or until)
        self.workflows = workflows
        self.events = Events(attempts, self.repo.name, self.repo.default_branch)
        self._matching_runs = matching_runs

    def counts(self, run_id: int, created_at: int) -> bool:
        is_in_period = self.period.since <= created_at < self.period.until
        return is_in_period and (self._matching_runs is None or run_id in self._matching_runs)

    def counted(self, attempts: Iterable[Attempt]) -> list[Attempt]:
        return [attempt for attempt in attempts if self.counts(attempt.run_id, attempt.created_at)]

    @cached_property
    def attempts(self) -> list[Attempt]:
        """The attempts that the period and the filters count."""
        return self.counted(self.events.attempts)

    @cached_property
    def by_workflow(self) -> dict[int, list[Attempt]]:
        """The counted attempts, by their workflow's id."""
        return _by_workflow(self.attempts)

    @cached_property
    def unfiltered_by_workflow(self) -> dict[int, list[Attempt]]:
        return _by_workflow([attempt for attempt in self.events.attempts if attempt.created_at < self.period.until])

    @cached_property
    def paths(self) -> dict[int, str]:
        return {workflow_id: workflow.path for workflow_id, workflow in self.workflows.items()}

    def next_commit(self, attempt: Attempt, until: int) -> Attempt | None:
        """Finds the first run of its workflow, branch and event, up to that moment, that is for another commit."""
        for one in started_between(self._first_attempts[attempt.workflow_branch], attempt.started_at, until):
            if one.head_sha != attempt.head_sha and one.event == attempt.event:
                return one
        return None

    @cached_property
    def _first_attempts(self) -> dict[WorkflowBranch, list[Attempt]]:
        first_attempts = [one for one in self.events.attempts if one.number == 1]
        return grouped(first_attempts, attrgetter("workflow_id", "head_repo", "branch"))

    def workflow(self, workflow_id: int) -> str:
        return self.workflows[workflow_id].label

    def about(self, *workflow_ids: int, jobs: Iterable[str] = ()) -> About:
        workflows = tuple(self.workflows[workflow_id] for workflow_id in workflow_ids)
        return About(repo=self.repo.name, workflows=workflows, jobs=tuple(jobs))

    def url(self, seen: Attempt | Sighting) -> str:
        sighting = seen if isinstance(seen, Sighting) else Sighting.of(seen)
        return run_url(self.repo.url, sighting.run_id, attempt=sighting.attempt, job_id=sighting.job_id)

    def place(self, path: str, setting: Setting | None, otherwise: int = 1) -> Place:
        line = setting.line if setting else otherwise
        url = f"{self.repo.url}/blob/{quote(self.repo.default_branch or 'HEAD')}/{quote(path)}#L{line}"
        return Place(path, line, url, setting.text if setting else None)


def _by_workflow(attempts: Iterable[Attempt]) -> dict[int, list[Attempt]]:
    return dict(grouped(attempts, attrgetter("workflow_id")))
