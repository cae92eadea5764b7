"""What a rule gives back."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from ci_history.analysis.kinds import Kind

LOCK_CAVEAT = (
    "If these runs deploy, publish or share state, the group is a lock, which the API cannot tell: keep it, and"
    " use queue: max without cancel-in-progress (not on Enterprise Server)."
)
_NO_FILE = "GitHub runs this workflow itself, so it has no file to edit."


@dataclass(frozen=True)
class FindingKey:
    """Identifies a finding from one report to the next, whatever its figures or its workflow's name."""

    kind: Kind
    repo: str
    workflow_id: int | None = None
    runner: str | None = None  # A finding about runners has this in place of a workflow.
    job: str | None = None
    message: str | None = None  # A finding about blocked runs has this in place of a workflow.


@dataclass(frozen=True)
class Wording:
    title: str
    figures: str
    fix: str
    yaml: str | None = None
    caveat: str | None = None
    fix_without_file: str = "Look at the log of the run, and at the settings of the feature that starts it."


class Facts(Protocol):
    """The numbers behind one kind of finding. Each rule has its own class, which can put them into words."""

    def wording(self) -> Wording: ...


@dataclass(frozen=True)
class Finding:
    key: FindingKey
    workflow: str | None
    facts: Facts
    url: str
    sightings: int
    last_seen_at: int
    active: bool
    stands_in_for: tuple[Kind, ...] = ()  # A check for one of these kinds alarms on this finding too.
    workflows: tuple[str, ...] = ()  # This is set where one finding can span several.
    has_file: bool = True

    @property
    def subjects(self) -> tuple[str, ...]:
        return self.workflows or (self.workflow or self.key.runner or "",)

    @cached_property
    def wording(self) -> Wording:
        wording = self.facts.wording()
        if self.has_file:
            return wording
        return replace(wording, fix=f"{_NO_FILE} {wording.fix_without_file}", yaml=None, caveat=None)


@dataclass(frozen=True)
class Unjudged:
    """A rule has too little data to say either way."""

    kinds: tuple[Kind, ...]
    repo: str
    workflow: str | None
    reason: str
    awaits_sync: bool
    runner: str | None = None

    @property
    def subjects(self) -> tuple[str, ...]:
        return (self.workflow or self.runner or "",)
