"""What cihist knows of a workflow file. This loads no YAML library."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

FOLDER = ".github/workflows"
MAX_BYTES = 1 << 20

Value: TypeAlias = "str | float | bool | list[Value] | dict[str, Value] | None"


def blob_sha(content: bytes) -> str:
    """Gives git's hash of a file's content."""
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()


class Unreadable(Exception):
    """The file is no workflow that GitHub would run. The message is a clause, such as "it is not UTF-8 text"."""


@dataclass(frozen=True)
class Setting:
    line: int
    value: Value  # Expressions are left as they are written.
    text: str  # This is the key and its value, as the file has them.


@dataclass(frozen=True)
class StepDefinition:
    index: int
    line: int
    name: str | None
    uses: str | None
    run: str | None
    limit: Setting | None
    is_background: bool = False


@dataclass(frozen=True)
class JobDefinition:
    key: str
    line: int
    name: str | None
    uses: str | None
    inputs: dict[str, Value]  # These are what it passes to the workflow that it calls.
    matrix: Value
    runs_on: Value
    limit: Setting | None
    concurrency: Setting | None
    has_environment: bool
    steps: tuple[StepDefinition, ...]


@dataclass(frozen=True)
class WorkflowFile:
    name: str | None
    triggers: dict[str, Value]  # Each event has its settings, or None.
    concurrency: Setting | None
    jobs: dict[str, JobDefinition]
    text: str = field(default="", compare=False, repr=False)
    on: Setting | None = None


class LimitState(StrEnum):
    SET = "set"
    UNSET = "unset"
    UNKNOWN = "unknown"  # It is an expression that the files alone do not decide.


@dataclass(frozen=True)
class Trace:
    """Where a job that the API names is defined. For a called job, this is in the called file."""

    path: str
    job_key: str
    line: int
    limit_state: LimitState
    limit_line: int | None
    timeout_minutes: int | None  # This is the limit of that one matrix leg and caller.
    leg: str | None = None  # This is the same for all callers of one matrix leg.
