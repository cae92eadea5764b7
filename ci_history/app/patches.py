"""Turns the changes that the history asks for into a patch of one copy of the files."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol

from ci_history.analysis.kinds import Kind
from ci_history.analysis.limit_changes import LimitChange, WantedChanges
from ci_history.workflows.model import Unreadable, WorkflowFile
from ci_history.workflows.parse import parse_workflow
from ci_history.workflows.patch import Declined
from ci_history.workflows.patch_diff import unified_diff
from ci_history.workflows.patch_groups import add_group, cancel_only_pull_requests
from ci_history.workflows.patch_limits import Aim, set_job_limit, set_step_limit

_AIMS = {"tight_limit": Aim.AT_LEAST, "near_limit": Aim.AT_LEAST, "hang": Aim.AT_MOST, "unset": Aim.ANY_LIMIT}


class Files(Protocol):
    def paths(self) -> list[str]: ...

    def read(self, path: str) -> bytes: ...


@dataclass(frozen=True)
class StoredFiles:
    contents: Mapping[str, bytes]

    def paths(self) -> list[str]:
        return list(self.contents)

    def read(self, path: str) -> bytes:
        if path not in self.contents:
            raise Unreadable("it is not among the default branch's fetched files")
        return self.contents[path]


class Patch:
    """Gathers changes in memory. One that is declined does not hold back the rest."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._originals: dict[str, bytes] = {}
        self.changed: dict[str, bytes] = {}
        self.made: list[str] = []
        self.declined: list[str] = []
        self.already_made = 0

    def diff(self) -> bytes:
        return b"".join(unified_diff(path, self._originals[path], self.changed[path]) for path in sorted(self.changed))

    def make(self, wanted: WantedChanges) -> None:
        self.declined += wanted.declined
        for change in wanted.limits:
            self._change_limits(change)
        for kind, path in wanted.groups:
            self._change_group(kind, path)

    def _change_limits(self, change: LimitChange) -> None:
        job, step = change.job_key, change.step
        if minutes := change.job_minutes:
            edit = partial(set_job_limit, job_key=job, minutes=minutes, aim=_AIMS[change.kind])
            self._try(change.path, f"set the limit of the job {job} to {minutes} min", edit)
        if step and (minutes := change.step_minutes):
            edit = partial(set_step_limit, job_key=job, step_name=step, minutes=minutes)
            self._try(change.path, f'set the limit of the step "{step}" in {job} to {minutes} min', edit)

    def _change_group(self, kind: Kind, path: str) -> None:
        if kind is Kind.NO_CANCEL:
            what, edit = "add a group that cancels outdated pull request runs", add_group
        else:
            what, edit = "cancel only on pull requests", cancel_only_pull_requests
        self._try(path, what, partial(edit, path=path, others=self._workflows))

    @cached_property
    def _workflows(self) -> dict[str, WorkflowFile]:
        workflows = {}
        for path in self._files.paths():
            with suppress(Unreadable):  # A change that depends on such a file is declined.
                workflows[path] = parse_workflow(self._files.read(path))
        return workflows

    def _try(self, path: str, what: str, edit: Callable[[bytes], bytes]) -> None:
        try:
            if path not in self._originals:
                self._originals[path] = self._files.read(path)
            before = self.changed.get(path, self._originals[path])
            after = edit(before)
        except (Declined, Unreadable) as reason:
            self.declined.append(f"{path}: did not {what}: {reason}.")
            return
        if after == before:
            self.already_made += 1
        else:
            self.changed[path] = after
            self.made.append(f"{path}: {what}")
