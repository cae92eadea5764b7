"""Who replaced whom. GitHub does not say, so it is told by timing."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum

SECONDS_BEFORE = 60
# A cancel can take five minutes to land. Elsewhere, so wide a window would take in bystanders.
SECONDS_BEFORE_ON_ITS_BRANCH = 330
SECONDS_AFTER = 10
SECONDS_BEFORE_ON_ANY_BRANCH = 5
DELETED_FORK = "(deleted)"


@dataclass(frozen=True, slots=True)
class Arrival:
    """The start of an attempt or, since a group can be a job's, the creation of one of its jobs."""

    run_id: int
    workflow_id: int
    branch: str | None
    fork: str | None  # It is None for the repository's own branches.
    started_at: int
    head_sha: str | None = None

    def is_on_branch_of(self, other: "Arrival") -> bool:
        return (self.branch, self.fork) == (other.branch, other.fork)


class Kinship(IntEnum):
    """How close a run is to the victim. The likeliest successor comes first."""

    SAME_BRANCH = 1
    SAME_WORKFLOW = 2
    OTHER_WORKFLOW = 3


@dataclass(frozen=True)
class Candidates:
    """The runs in the likeliest class that has any."""

    kinship: Kinship | None
    run_ids: frozenset[int]

    @property
    def successor(self) -> int | None:
        return min(self.run_ids) if len(self.run_ids) == 1 else None


def was_replaced_while_pending(victim: Arrival, stopped_at: int, arrivals: Iterable[Arrival]) -> bool:
    """For a cancelled attempt in which no job started and nothing is annotated."""
    for other in _around(victim, stopped_at, arrivals, SECONDS_BEFORE):
        is_just_before = 0 <= stopped_at - other.started_at <= SECONDS_BEFORE_ON_ANY_BRANCH
        if other.workflow_id == victim.workflow_id:
            if is_just_before or other.is_on_branch_of(victim):
                return True
        elif (
            is_just_before
            and victim.head_sha
            and other.head_sha == victim.head_sha
            and other.started_at > victim.started_at
        ):
            return True
    return False


def find_candidates(
    victim: Arrival, stopped_at: int, arrivals: Iterable[Arrival], workflows_in_group: Collection[int] = ()
) -> Candidates:
    """`workflows_in_group` have themselves been cancelled in the victim's group."""
    runs: dict[Kinship, set[int]] = {}
    for other in _around(victim, stopped_at, arrivals, SECONDS_BEFORE_ON_ITS_BRANCH):
        closeness = kinship(victim, other, workflows_in_group)
        is_in_time = closeness is Kinship.SAME_BRANCH or stopped_at - other.started_at <= SECONDS_BEFORE
        if closeness and is_in_time and other.started_at >= victim.started_at:
            runs.setdefault(closeness, set()).add(other.run_id)
    likeliest = min(runs, default=None)
    return Candidates(likeliest, frozenset(runs[likeliest] if likeliest else ()))


def kinship(victim: Arrival, other: Arrival, workflows_in_group: Collection[int] = ()) -> Kinship | None:
    """Gives None for a bystander, which nothing but timing ties to the victim."""
    if other.workflow_id == victim.workflow_id:
        return Kinship.SAME_BRANCH if other.is_on_branch_of(victim) else Kinship.SAME_WORKFLOW
    return Kinship.OTHER_WORKFLOW if other.is_on_branch_of(victim) or other.workflow_id in workflows_in_group else None


def _around(victim: Arrival, stopped_at: int, arrivals: Iterable[Arrival], seconds_before: int) -> list[Arrival]:
    # A run's own re-run follows its cancellation; it cannot have caused it.
    return [
        other
        for other in arrivals
        if other.run_id != victim.run_id and -SECONDS_AFTER <= stopped_at - other.started_at <= seconds_before
    ]
