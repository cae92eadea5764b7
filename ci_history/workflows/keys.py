"""Works out which concurrency groups a stored run and its jobs take, under one copy of the files."""

import copy
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ci_history.causes.model import Attempt
from ci_history.workflows.edits import GroupEdit
from ci_history.workflows.events import NEW_COMMIT_ACTIONS, STAND_IN, Events
from ci_history.workflows.expressions import evaluate, render
from ci_history.workflows.files import ParsedFiles, with_callees
from ci_history.workflows.model import Group, Setting, WorkflowFile
from ci_history.workflows.patterns import Pattern
from ci_history.workflows.values import UNKNOWN, PartlyKnown, to_text

if TYPE_CHECKING:
    from ci_history.workflows.tracing import Route, Tracer

_DEPENDS_ON_ACTION = re.compile("action|ref|sha")
_HEX = re.compile("[0-9a-f]+")


class Site(NamedTuple):
    """Where a group is, or could be, written."""

    path: str
    job_key: str | None = None  # None stands for the top of the file.


class Membership(NamedTuple):
    site: Site
    key: str | None  # It is in lower case, since GitHub ignores case. None is unknown.
    cancels: bool | None
    queues: bool
    holder: str = ""  # This names the job or the call that takes the group, and is empty for the whole run.
    is_guessed: bool = False  # The key rests on a guess at what happened to the pull request.

    @property
    def is_known(self) -> bool:
        return self.key is not None and self.cancels is not None

    @property
    def is_sure(self) -> bool:
        return self.key is not None and not self.is_guessed

    def is_shared_with(self, other: "Membership | None") -> bool:
        return other is not None and self.key is not None and self.key == other.key

    def fits(self, annotated: str | None) -> bool:
        """Whether the key that GitHub named in its message, if it named one, can be this one."""
        if self.key is None or annotated is None:
            return self.key is not None
        literals, named = STAND_IN.split(self.key), annotated.lower().strip()
        if named == self.key:
            return True
        pattern = Pattern.of([piece for literal in literals for piece in (UNKNOWN, literal)][1:])
        # A stand-in is for a number or a commit, so the two keys may differ only in hexadecimal digits.
        return pattern.fit(named) is not None and _HEX.sub("", "".join(pattern.literals)) == _HEX.sub("", named)


class Keys:
    def __init__(self, events: Events, paths: Mapping[int, str], files: ParsedFiles) -> None:
        """`paths` has the file of each workflow, by its id."""
        self.events = events
        self.paths = paths
        self.files = files
        self.route: Callable[[str, str], Route | None] = lambda path, name: self._tracer.route(path, name)
        self._contexts: dict[Attempt, PartlyKnown] = {}
        self._edited: dict[Site, Group | None] = {}
        self._groups: dict[str, dict[Site, Group]] = {}
        self._of_runs: dict[Attempt, Membership | None] = {}

    def with_edits(self, edits: Iterable[GroupEdit]) -> "Keys":
        """Shares all that the edits cannot change, so that trying one costs no parsing."""
        edited = copy.copy(self)
        edited._edited = self._edited | {Site(edit.path, edit.job_key): edit.group for edit in edits}
        edited._groups, edited._of_runs = {}, {}
        return edited

    def share_events(self, other: "Keys") -> None:
        """Call it only if both copies give each workflow the same file, name and triggers."""
        self._contexts = other._contexts

    @cached_property
    def _tracer(self) -> "Tracer":
        from ci_history.workflows.tracing import Tracer  # Only the groups of jobs need it, and it is slow to load.

        return Tracer(self.files, self.events.repo)

    def file_of(self, attempt: Attempt) -> WorkflowFile | None:
        return self.files.get(self.paths[attempt.workflow_id])

    def ran_under_its_file(self, attempt: Attempt) -> bool:
        return self.files.was_in_force(self.paths[attempt.workflow_id], attempt.created_at)

    def setting(self, site: Site) -> Setting | None:
        file = self.files[site.path]
        return file.jobs[site.job_key].concurrency if site.job_key else file.concurrency

    def groups(self, path: str) -> dict[Site, Group]:
        """Gives the groups of a file, and of those that it calls."""
        if path not in self._groups:
            files = with_callees(self.files, [path], self.events.repo)
            sites = [Site(reached, job_key) for reached, file in files.items() for job_key in (None, *file.jobs)]
            groups = {site: self._edited.get(site, Group.of(self.setting(site))) for site in sites}
            self._groups[path] = {site: group for site, group in groups.items() if group}
        return self._groups[path]

    def reaches(self, path: str, others: Iterable[str]) -> bool:
        """Whether the file is one of these, or calls one."""
        return not {path, *with_callees(self.files, [path], self.events.repo)}.isdisjoint(others)

    def key_starts(self, path: str) -> set[str]:
        """Gives the text that each of a workflow's keys begins with, whatever the run."""
        starts = set()
        for group in self.groups(path).values():
            github = PartlyKnown(workflow=self.files[path].name or path, repository=self.events.repo)
            starts.add(Pattern.of(render(group.key, PartlyKnown(github=github))).literals[0].lower())
        return starts

    def has_job_groups(self, attempt: Attempt) -> bool:
        path = self.paths[attempt.workflow_id]
        groups = self.groups(path)
        return len(groups) > ((path, None) in groups)

    def of_run(self, attempt: Attempt) -> Membership | None:
        if attempt not in self._of_runs:
            self._of_runs[attempt] = self._membership(attempt, Site(self.paths[attempt.workflow_id]), PartlyKnown(), "")
        return self._of_runs[attempt]

    def of_job(self, attempt: Attempt, name: str) -> list[Membership] | None:
        """None means that no file explains the name."""
        route = self.route(self.paths[attempt.workflow_id], name)
        return None if route is None else self.on_route(attempt, route)

    def on_route(self, attempt: Attempt, route: "Route") -> list[Membership]:
        """Gives the groups of a job and of the calls that lead to it."""
        found, holder = [], ""
        for level, (path, fit) in enumerate(route):
            # The top file's inputs are the event's, and only a called file's are known from the files.
            own = PartlyKnown({key: value for key, value in fit.contexts.items() if level or key != "inputs"})
            if level:
                found.append(self._membership(attempt, Site(path), own, holder))
            holder += f"/{fit.name}"
            found.append(self._membership(attempt, Site(path, fit.job.key), own, holder))
        return [membership for membership in found if membership]

    def _membership(self, attempt: Attempt, site: Site, own: PartlyKnown, holder: str) -> Membership | None:
        path = self.paths[attempt.workflow_id]
        group = self.groups(path).get(site)
        if group is None:
            return None
        contexts = self._contexts_of(attempt)
        if own:
            contexts = PartlyKnown(contexts | own, github=contexts["github"])
        key, cancels = to_text(evaluate(group.key, contexts)), evaluate(group.cancels or False, contexts)
        return Membership(
            site=site,
            key=key.lower() if isinstance(key, str) and key else None,
            cancels=cancels if isinstance(cancels, bool) else None,
            queues=group.queue == "max",
            holder=holder,
            is_guessed=self._is_guessed(attempt, group),
        )

    def _is_guessed(self, attempt: Attempt, group: Group) -> bool:
        if attempt.event == "issue_comment":  # Only its title ties it to a pull request.
            return True
        if not attempt.is_for_pull_request or not _DEPENDS_ON_ACTION.search(group.key):
            return False
        return self.events.action(attempt, self.files[self.paths[attempt.workflow_id]]) not in NEW_COMMIT_ACTIONS

    def _contexts_of(self, attempt: Attempt) -> PartlyKnown:
        if attempt not in self._contexts:
            path = self.paths[attempt.workflow_id]
            github = self.events.github(attempt, path, self.files[path])
            inputs = PartlyKnown() if attempt.event == "workflow_dispatch" else {}
            self._contexts[attempt] = PartlyKnown(github=github, inputs=inputs)
        return self._contexts[attempt]
