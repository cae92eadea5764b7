"""Findings that a user has asked to leave out, by --ignore or in the settings file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ci_history.analysis.finding import About, Finding
from ci_history.analysis.kinds import Kind
from ci_history.queries.pools import names_pool
from ci_history.queries.workflows import Workflow


@dataclass(frozen=True)
class Mute:
    """One request to leave findings out. A part that is None matches anything."""

    kind: Kind
    subject: str | None = None  # This is a workflow's name or file, or a runner's labels.
    repo: str | None = None
    job: str | None = None
    reason: str | None = None
    until: int | None = None  # The end is exclusive.
    file: str | None = None  # This is the settings file that it came from. None stands for --ignore.
    id: str | None = None

    @property
    def source(self) -> str:
        return self.file or "--ignore"


class MutedFinding(NamedTuple):
    finding: Finding
    mute: Mute


def find_mute(mutes: Sequence[Mute], kind: Kind, about: About, finding_id: str | None = None) -> Mute | None:
    """A finding that spans several workflows is muted only if each of them is."""
    fitting = [
        mute
        for mute in mutes
        if mute.kind is kind
        and mute.id in (None, finding_id)
        and (mute.repo is None or mute.repo.lower() == about.repo.lower())
        and any(covers_job(mute, job) for job in about.jobs or [None])
    ]
    if about.runner or not about.workflows:
        return next(
            (one for one in fitting if one.subject is None or names_pool(one.subject, about.runner or "")), None
        )
    by_workflow = [next((one for one in fitting if _covers(one, workflow)), None) for workflow in about.workflows]
    return by_workflow[0] if all(by_workflow) else None


def covers_job(mute: Mute, job: str | None) -> bool:
    """A matrix job's name covers its legs, which GitHub calls "test (3.12)"."""
    if mute.job is None:
        return True
    name, wanted = _folded(job or ""), _folded(mute.job)
    return name == wanted or name.startswith(f"{wanted} (")


def _covers(mute: Mute, workflow: Workflow) -> bool:
    return mute.subject is None or _folded(mute.subject) in map(_folded, workflow.spellings)


def _folded(name: str) -> str:
    return name.strip().lower()
