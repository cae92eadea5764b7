"""Who replaced whom. GitHub does not say, so it is told by timing."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

SECONDS_BEFORE = 60
SECONDS_AFTER = 10
SECONDS_BEFORE_ON_ANY_BRANCH = 5


@dataclass(frozen=True, slots=True)
class Arrival:
    """The start of an attempt."""

    run_id: int
    workflow_id: int
    branch: str | None
    head_repo: str | None
    started_at: int

    @property
    def workflow_branch(self) -> tuple[int, str | None, str | None]:
        return self.workflow_id, self.branch, self.head_repo


def was_replaced_while_pending(victim: Arrival, stopped_at: int, arrivals: Iterable[Arrival]) -> bool:
    """For a cancelled attempt in which no job started and nothing is annotated."""
    return any(
        other.workflow_branch == victim.workflow_branch
        or (
            other.workflow_id == victim.workflow_id
            and 0 <= stopped_at - other.started_at <= SECONDS_BEFORE_ON_ANY_BRANCH
        )
        for other in _around(victim, stopped_at, arrivals)
    )


def find_successor(victim: Arrival, stopped_at: int, arrivals: Iterable[Arrival]) -> int | None:
    """The run whose arrival cancelled the victim; None where there is no candidate, or no single one."""
    candidates = [other for other in _around(victim, stopped_at, arrivals) if other.started_at >= victim.started_at]
    likeliest_first: tuple[Callable[[Arrival], bool], ...] = (
        lambda other: other.workflow_branch == victim.workflow_branch,
        lambda other: other.workflow_id == victim.workflow_id,
        lambda other: True,
    )
    for belongs in likeliest_first:
        if runs := {other.run_id for other in candidates if belongs(other)}:
            return runs.pop() if len(runs) == 1 else None
    return None


def _around(victim: Arrival, stopped_at: int, arrivals: Iterable[Arrival]) -> list[Arrival]:
    # A run's own re-run follows its cancellation; it cannot have caused it.
    return [
        other
        for other in arrivals
        if other.run_id != victim.run_id and -SECONDS_AFTER <= stopped_at - other.started_at <= SECONDS_BEFORE
    ]
