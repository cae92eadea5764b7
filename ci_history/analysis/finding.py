"""What a rule gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

from ci_history.analysis.activity import Activity
from ci_history.analysis.kinds import Kind
from ci_history.analysis.prices import Cost
from ci_history.queries.attempts import Attempt

_USE_A_QUEUE = "To give every run its turn, replace cancel-in-progress with queue: max (not on Enterprise Server)."
LOCK_CAVEAT = f"Does this workflow deploy, publish or share state? Then keep the group: it is a lock. {_USE_A_QUEUE}"
_KEEP_THE_LOCK = f"This workflow deploys or publishes, so its group is a lock: keep it. {_USE_A_QUEUE}"
_IS_CALLABLE = (
    "Other workflows can call this file, and a group in it can deadlock them."
    " Set the group in a workflow that calls it."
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
    title_once_fixed: str
    figures: str
    fix: str
    yaml: str | None = None
    caveat: str | None = None
    fix_without_file: str = "Look at the log of the run, and at the settings of the feature that starts it."
    fix_if_deploys: str = _KEEP_THE_LOCK  # This replaces a fix that has a caveat.
    offers_group: bool = False
    fix_without_group: str = ""


@dataclass(frozen=True)
class Place:
    """A line of a workflow file on the default branch."""

    path: str
    line: int
    url: str
    setting: str | None  # This is what the file says there, if it has the setting at all.


class Facts(Protocol):
    """The numbers behind one kind of finding. Each rule has its own class, which can put them into words."""

    def wording(self) -> Wording: ...


@dataclass(frozen=True)
class Waste:
    """The work that a finding threw away."""

    job_ids: Sequence[int] = ()
    replaced: Sequence[Attempt] = ()  # Only the jobs that concurrency cancelled in these count.
    outdated_at: Mapping[Attempt, int] = field(default_factory=dict)  # Only the time after that moment counts.


@dataclass(frozen=True)
class Finding:
    key: FindingKey
    workflow: str | None
    facts: Facts
    url: str
    sightings: int
    activity: Activity
    waste: Waste = field(default_factory=Waste)
    held_up: Sequence[Attempt] = ()  # It kept these from starting, so they threw no work away.
    cost: Cost | None = None  # A report puts the price of the waste here.
    stands_in_for: tuple[Kind, ...] = ()  # A check for one of these kinds alarms on this finding too.
    workflows: tuple[str, ...] = ()  # This is set where one finding can span several.
    has_file: bool = True
    place: Place | None = None
    deploys: bool | None = None  # None means that the files are not fetched, or cannot tell.
    is_callable: bool = False

    @property
    def active(self) -> bool:
        return self.activity.active

    @property
    def is_fixed(self) -> bool:
        """One that merely stopped running, or was renamed, is neither active nor fixed."""
        return self.activity.is_fixed

    @property
    def last_seen_at(self) -> int:
        return self.activity.last_seen_at

    @property
    def subjects(self) -> tuple[str, ...]:
        return self.workflows or (self.workflow or self.key.runner or "",)

    @cached_property
    def wording(self) -> Wording:
        wording = self.facts.wording()
        if not self.has_file:
            return replace(wording, fix=f"{_NO_FILE} {wording.fix_without_file}", yaml=None, caveat=None)
        if wording.caveat and self.deploys:
            return replace(wording, fix=wording.fix_if_deploys, yaml=None, caveat=None)
        if self.deploys is False:
            wording = replace(wording, caveat=None)
        if wording.offers_group and self.is_callable:
            return replace(wording, fix=f"{wording.fix_without_group} {_IS_CALLABLE}".lstrip(), yaml=None)
        return wording


@dataclass(frozen=True)
class Unjudged:
    """A rule has too little data to say either way."""

    kinds: tuple[Kind, ...]
    repo: str
    workflow: str | None
    reason: str
    awaits_sync: bool
    runner: str | None = None
    is_quiet: bool = False  # Workflow files are optional, so only a check for this kind says that they are missing.

    @property
    def subjects(self) -> tuple[str, ...]:
        return (self.workflow or self.runner or "",)
