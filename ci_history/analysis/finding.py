"""What a rule gives back."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ci_history.analysis.kinds import ID_DIGITS, Kind
from ci_history.analysis.life import Life, State
from ci_history.analysis.prices import Cost
from ci_history.causes.model import Attempt, AttemptKey
from ci_history.queries.executions import Execution
from ci_history.queries.workflows import Workflow
from ci_history.workflows.edits import Edit
from ci_history.workflows.files import ParsedFiles

NO_FILE = "GitHub runs this workflow itself, so it has no file to edit."


class Sighting(NamedTuple):
    """An attempt, or one job of it, that a finding counts."""

    at: int
    run_id: int
    attempt: int
    job_id: int | None = None

    @classmethod
    def of(cls, attempt: Attempt) -> "Sighting":
        return cls(attempt.last_seen_at, attempt.run_id, attempt.number)

    @classmethod
    def of_job(cls, run: Execution) -> "Sighting":
        return cls(run.ended_at, run.run_id, run.attempt, run.job_id)

    @property
    def key(self) -> AttemptKey:
        return self.run_id, self.attempt


class Place(NamedTuple):
    """A line of a workflow file on the default branch."""

    path: str
    line: int
    url: str
    setting: str | None  # This is what the file says there, if it has the setting at all.


@dataclass(frozen=True)
class Change:
    """What `fix` does about a finding."""

    edits: tuple[Edit, ...] = ()
    effect: str = ""  # These sentences say what the edits would have done to the stored runs.
    declined: str | None = None  # This clause says why there are no edits, or why some are missing.
    doubt: str | None = None  # This clause says why the edits are made only if the finding is asked for by its id.


NOT_IN_A_FILE = Change(declined="the cause is not in a workflow's limits or groups")


@dataclass(frozen=True)
class Waste:
    """The work that a finding threw away."""

    job_ids: Sequence[int] = ()
    replaced: Sequence[Attempt] = ()  # Only the jobs that concurrency cancelled in these count.
    outdated_at: Mapping[Attempt, int] = field(default_factory=dict)  # Only the time after that moment counts.


@dataclass(frozen=True, kw_only=True)
class About:
    """What a result is about, as a mute can name it."""

    repo: str
    workflows: tuple[Workflow, ...] = ()
    jobs: tuple[str, ...] = ()  # These are the names of one job's legs, and the one in most trouble comes first.
    runner: str | None = None

    @property
    def workflow(self) -> str | None:
        return self.workflows[0].label if len(self.workflows) == 1 else None

    @property
    def job(self) -> str | None:
        return self.jobs[0] if self.jobs else None


@dataclass(frozen=True, kw_only=True)
class Finding:
    id: str
    kind: Kind
    about: About
    title: str
    title_once_fixed: str
    figures: str
    fix: str
    yaml: str | None = None
    url: str
    changes_url: str | None = None  # This shows the commits between which it began.
    place: Place | None = None
    fields: Mapping[str, object] = field(default_factory=dict)  # Its kind adds these to the JSON.
    life: Life
    sightings: Sequence[Sighting]  # These are the ones that the period and the filters count.
    holders: Sequence[int] = ()  # These runs cause it, and are none of its sightings.
    waste: Waste = field(default_factory=Waste)
    cost: Cost | None = None  # A report puts the price of the waste here.
    change: Change = field(default_factory=Change)
    # A change of a group depends on the rest of the key, so `fix` works it out again for the files that it patches.
    change_for: Callable[[ParsedFiles], Change] | None = None
    stands_in_for: tuple[Kind, ...] = ()  # A check for one of these kinds alarms on this finding too.

    @property
    def is_active(self) -> bool:
        return self.life.is_active

    @property
    def is_fixed(self) -> bool:
        return self.life.state is State.FIXED

    @property
    def kinds(self) -> tuple[Kind, ...]:
        return self.kind, *self.stands_in_for


class Unjudged(NamedTuple):
    """A rule has too little data to say either way."""

    kinds: tuple[Kind, ...]
    about: About
    reason: str
    awaits_sync: bool
    is_quiet: bool = False  # Only `check` speaks of it.
    lacks_files: bool = False  # Workflow files are optional, so only a check that names this kind speaks of it.


def finding_id(kind: Kind, repo_id: int, *subject: str | None) -> str:
    """Nothing goes into it that depends on the period, the sightings or the database."""
    digest = hashlib.sha256(repr((repo_id, *subject)).encode()).hexdigest()
    return f"{kind}-{digest[:ID_DIGITS]}"
