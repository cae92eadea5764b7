"""What a rule is given, and what it gives back."""

from dataclasses import dataclass, field

from ci_history.findings.kinds import Kind
from ci_history.queries.history import History
from ci_history.queries.time_limits import TimeLimit

LOCK_CAVEAT = (
    "If these runs deploy, publish or share state, the group is a lock, which the API cannot tell: keep it, and"
    " use queue: max without cancel-in-progress (not on Enterprise Server)."
)


@dataclass(frozen=True)
class RuleInput:
    history: History
    time_limits: list[TimeLimit]


@dataclass(frozen=True)
class Finding:
    kind: Kind
    repo: str
    workflow: str | None
    title: str
    figures: str
    fix: str
    yaml: str | None
    url: str
    sightings: int
    last_seen_at: int
    active: bool
    details: dict[str, str | int | None] = field(default_factory=dict)  # the JSON fields that only this kind has
    caveat: str | None = None
    runner: str | None = None  # in place of a workflow


@dataclass(frozen=True)
class Unjudged:
    """A rule lacks the data to say either way."""

    kinds: tuple[Kind, ...]
    repo: str
    workflow: str | None
    reason: str
    awaits_sync: bool
    runner: str | None = None
