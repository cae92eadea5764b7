"""Simulated runs. Each holds its whole life; `payloads` shows it as of a moment."""

import hashlib
from dataclasses import dataclass, field
from itertools import count

_ids = count(20_000_000_001)


def new_id() -> int:
    return next(_ids)


@dataclass(slots=True)
class Job:
    name: str
    starts_at: int
    seconds: int
    conclusion: str = "success"
    errors: tuple[str, ...] = ()  # These are its annotations of level failure.
    warnings: tuple[str, ...] = ()
    runner: str = "ubuntu-latest"
    gets_runner: bool = True
    queued_at: int | None = None  # By default it is created when its attempt starts.
    steps: tuple[tuple[str, int], ...] = ()  # Each has a name, and the seconds that it takes if the job lasts.
    id: int = field(default_factory=new_id)

    @property
    def ends_at(self) -> int:
        return self.starts_at + self.seconds


@dataclass(slots=True)
class Attempt:
    starts_at: int
    ends_at: int
    conclusion: str
    jobs: list[Job] = field(default_factory=list)
    status_until_then: str = "in_progress"

    @classmethod
    def of(cls, starts_at: int, jobs: list[Job]) -> "Attempt":
        conclusions = {job.conclusion for job in jobs}
        conclusion = next((worst for worst in ("cancelled", "failure") if worst in conclusions), "success")
        return cls(starts_at, max(job.ends_at for job in jobs) + 1, conclusion, jobs)


@dataclass(slots=True)
class Run:
    workflow: str
    attempts: list[Attempt]
    event: str = "pull_request"
    branch: str = "topic"
    sha: str = field(default_factory=lambda: hashlib.sha256(b"%d" % new_id()).hexdigest()[:40])
    fork: str | None = None  # This is the fork's owner, or "" for a fork that was deleted.
    title: str = "A change"
    actor: str = "example-dev"
    number: int = 1
    committed_at: int | None = None
    id: int = field(default_factory=new_id)

    @property
    def created_at(self) -> int:
        return self.attempts[0].starts_at


@dataclass(slots=True)
class PullRequest:
    branch: str
    opened_at: int
    closed_at: int | None = None
    fork: str | None = None  # This is the fork's owner, or "" for a fork that was deleted.
    title: str = "A change"
    author: str = "example-dev"
    head_sha: str = "0" * 40


@dataclass(slots=True)
class Repository:
    name: str
    runs: list[Run]
    default_branch: str = "main"
    archived: bool = False
    files: dict[str, bytes] = field(default_factory=dict)  # These are on the default branch, by path.
    files_changed_at: int = 0
    pull_requests: dict[int, PullRequest] = field(default_factory=dict)  # These are by number.
    id: int = field(default_factory=new_id)
