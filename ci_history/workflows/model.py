"""What cihist knows of a workflow file. This loads no YAML library."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

FOLDER = ".github/workflows"
MAX_BYTES = 1 << 20
DEFAULT_MINUTES = 360  # GitHub gives this to a job that sets no limit, on any runner.

Value: TypeAlias = "str | float | bool | list[Value] | dict[str, Value] | None"


_NOT_PLAIN = re.compile(r": | #|[ :]$|^(true|false|null)$", re.IGNORECASE)


def blob_sha(content: bytes) -> str:
    """Gives git's hash of a file's content."""
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()


class Unreadable(Exception):
    """The file is no workflow that GitHub would run. The message is a clause, such as "it is not UTF-8 text"."""


@dataclass(frozen=True)
class Setting:
    line: int
    value: Value  # Expressions are left as they are written.
    # Quoting waits until it is asked for, since aliases can repeat one long passage thousands of times.
    quote: Callable[[], str] = field(default=str, compare=False, repr=False)

    @property
    def text(self) -> str:
        """Gives the key and its value, as the file has them."""
        return self.quote()


def as_yaml(value: Value) -> str:
    """Writes a scalar on one line, in quotes only where YAML would read it otherwise."""
    is_plain = isinstance(value, str) and re.fullmatch(r"[$A-Za-z][ -~]*", value) and not _NOT_PLAIN.search(value)
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class Group:
    """A `concurrency` setting as it is written. None stands for a part that is left out."""

    key: str
    cancels: Value = None
    queue: Value = None

    @classmethod
    def of(cls, setting: Setting | None) -> "Group | None":
        if setting is None:
            return None
        parts = setting.value if isinstance(setting.value, dict) else {"group": setting.value}
        key = parts.get("group")
        text = f"{key:g}" if isinstance(key, float) else str(key or "").strip()
        return cls(text, parts.get("cancel-in-progress"), parts.get("queue"))

    @property
    def settings(self) -> dict[str, Value]:
        parts: dict[str, Value] = {"group": self.key, "cancel-in-progress": self.cancels, "queue": self.queue}
        return {name: value for name, value in parts.items() if value is not None}

    @property
    def lines(self) -> list[str]:
        return [f"{name}: {as_yaml(value)}" for name, value in self.settings.items()]


@dataclass(frozen=True)
class StepDefinition:
    index: int
    line: int
    name: str | None
    uses: str | None
    run: str | None
    limit: Setting | None
    is_background: bool = False
    has_condition: bool = False

    @property
    def does_work(self) -> bool:
        """The other steps, such as `wait`, only stand by while these run."""
        return bool(self.run or self.uses)

    @property
    def is_traceable(self) -> bool:
        """A run must show it under a name that the file alone decides."""
        return self.does_work and not self.has_condition and "${{" not in (self.name or self.uses or self.run or "")

    @property
    def limit_minutes(self) -> int | None:
        return int(self.limit.value) if self.limit and isinstance(self.limit.value, float) else None


@dataclass(frozen=True)
class JobDefinition:
    key: str
    line: int
    name: str | None
    uses: str | None
    inputs: dict[str, Value]  # These are what it passes to the workflow that it calls.
    matrix: Value
    limit: Setting | None
    concurrency: Setting | None
    environment: Setting | None
    steps: tuple[StepDefinition, ...]
    may_be_skipped: bool = False  # It has an `if`, or needs a job that may have one.


@dataclass(frozen=True)
class WorkflowFile:
    name: str | None
    triggers: dict[str, Value]  # Each event has its settings, or None.
    concurrency: Setting | None
    jobs: dict[str, JobDefinition]
    text: str = field(default="", compare=False, repr=False)
    on: Setting | None = None

    @property
    def calls(self) -> list[str]:
        return [job.uses for job in self.jobs.values() if job.uses]

    def inputs(self, event: str) -> dict[str, Value]:
        settings = self.triggers.get(event)
        declared = settings.get("inputs") if isinstance(settings, dict) else None
        return declared if isinstance(declared, dict) else {}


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
