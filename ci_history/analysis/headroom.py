"""How near a job's latest green runs come to the limit in its file, and how its time has changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from ci_history.analysis import sizing
from ci_history.queries.job_runs import Green
from ci_history.times import DAY, MINUTE
from ci_history.workflows.model import Trace

NEAR_SHARE = 0.85
LATEST_RUNS = 20
RUNS_TO_READ = 3 * LATEST_RUNS  # Some may turn out to say nothing about today's limit.
_FEWEST_TO_COMPARE = 5
_WEEK = 7 * DAY


@dataclass(frozen=True)
class Growth:
    """The median of a job's first green runs in the period, and that of its last."""

    from_seconds: float
    to_seconds: float
    over_seconds: float

    @property
    def share(self) -> float:
        return self.to_seconds / self.from_seconds - 1

    @property
    def seconds_a_week(self) -> float | None:
        """Less than a week is too short to tell a pace from."""
        return (self.to_seconds - self.from_seconds) * _WEEK / self.over_seconds if self.over_seconds >= _WEEK else None


@dataclass(frozen=True)
class Headroom:
    limit_minutes: int  # The runner's cap and GitHub's default count as limits too.
    cap_minutes: int | None
    greens: list[Green]  # These are the latest that bear on this limit, in order of ending.
    p95_seconds: int

    @property
    def share(self) -> float:
        return self.p95_seconds / (self.limit_minutes * MINUTE)

    @property
    def is_near(self) -> bool:
        return self.share > NEAR_SHARE

    @property
    def room_seconds(self) -> int:
        return self.limit_minutes * MINUTE - self.p95_seconds

    @property
    def near_runs(self) -> list[Green]:
        return _near_runs(self.greens, self.limit_minutes)


def cap_of(greens: Sequence[Green]) -> int | None:
    """Goes by the runner of the latest run."""
    return sizing.runner_cap(greens[-1].runner, max(green.seconds for green in greens)) if greens else None


def headroom(trace: Trace | None, greens: Sequence[Green], default_branch: str | None) -> Headroom | None:
    """Gives None where the limit is unknown, or too few runs bear on it."""
    latest = greens[-RUNS_TO_READ:]
    cap = cap_of(latest)
    minutes = sizing.effective_minutes(trace, cap)
    if minutes is None:
        return None
    comparable = _under_this_limit(latest, minutes, default_branch)
    comparable = _without_a_lone_slow_branch(comparable, minutes, default_branch)[-LATEST_RUNS:]
    p95 = sizing.p95(green.seconds for green in comparable)
    return None if p95 is None else Headroom(minutes, cap, comparable, p95)


def growth(greens: Sequence[Green]) -> Growth | None:
    size = min(LATEST_RUNS, len(greens) // 2)
    if size < _FEWEST_TO_COMPARE:
        return None
    first, last = greens[:size], greens[-size:]
    before, after = (median(green.seconds for green in part) for part in (first, last))
    began_at, ended_at = (median(green.ended_at for green in part) for part in (first, last))
    return Growth(before, after, ended_at - began_at) if before else None


def _under_this_limit(greens: Sequence[Green], minutes: int, default_branch: str | None) -> list[Green]:
    """A run that outlasted the limit and passed had another file, so its branch tells nothing of this one.

    If that is the default branch, the limit has been lowered since, and every earlier run is from the old one.
    """
    longest = minutes * MINUTE + sizing.GRACE_SECONDS
    last_too_long = {green.branch: green.ended_at for green in greens if green.seconds > longest}
    lowered_at = last_too_long.pop(default_branch or "", 0)
    return [green for green in greens if green.ended_at > lowered_at and green.branch not in last_too_long]


def _without_a_lone_slow_branch(greens: list[Green], minutes: int, default_branch: str | None) -> list[Green]:
    """Where one branch is slow and enough runs elsewhere are not, it is that branch's change that takes the time."""
    slow_branches = {green.branch for green in _near_runs(greens[-LATEST_RUNS:], minutes)}
    if len(slow_branches) != 1 or default_branch in slow_branches:
        return greens
    others = [green for green in greens if green.branch not in slow_branches]
    return others if len(others) >= sizing.ENOUGH_GREEN_RUNS else greens


def _near_runs(greens: Sequence[Green], minutes: int) -> list[Green]:
    return [green for green in greens if green.seconds > NEAR_SHARE * minutes * MINUTE]
