"""Replays the stored runs under the files before an edit and after it, and lays what differs to a changed group."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ci_history.analysis.groups import treatment
from ci_history.analysis.groups.groups import Groups
from ci_history.analysis.groups.replay import Cut
from ci_history.causes.model import Attempt, WorkflowBranch
from ci_history.workflows.comparison import FileComparison
from ci_history.workflows.events import extra_actions
from ci_history.workflows.keys import Site
from ci_history.workflows.model import WorkflowFile
from ci_history.workflows.tracing import Route


@dataclass
class GroupOutcome:
    judged: set[Attempt] = field(default_factory=set)
    undecided: list[Attempt] = field(default_factory=list)
    lost_either_way: int = 0  # These finished, but the old setting would have cancelled them too.
    maybe_closed: int = 0  # A close would make their cancel routine, and the API does not tell one from a label.
    stopped: list[Attempt] = field(default_factory=list)
    lost: list[Attempt] = field(default_factory=list)
    spared: list[Attempt] = field(default_factory=list)
    added_seconds: float = 0


class Replays:
    """The same runs, played under the files before the edit and after it."""

    def __init__(self, edit: FileComparison, old: Groups, sites: Sequence[Site]) -> None:
        self.edit, self.history, self._sites = edit, old.history, sites
        # A renamed file answers to its old name too, since that is the one which its runs have.
        moved = {was: edit.after.read(now) for was, now in edit.paths.items() if was != now}
        self.groups = old.under(edit.after.with_contents(moved))
        keys = self.groups.keys
        keys.paths = {workflow_id: edit.paths.get(path, path) for workflow_id, path in keys.paths.items()}
        keys.route = lambda path, name: edit.route_after(edit.old_paths.get(path, path), name)
        if _headings(edit.old_files) == _headings(edit.new_files):
            keys.share_events(old.keys)
        paths = {path for site in sites for path in (site.path, edit.old_paths.get(site.path, site.path))}
        workflow_ids = old.neighbours(paths, old.keys, keys)
        self.before, self.after = old.trial(old.keys, workflow_ids), self.groups.trial(keys, workflow_ids)

    def outcomes(self) -> dict[Site, GroupOutcome]:
        outcomes: dict[Site, GroupOutcome] = defaultdict(GroupOutcome)
        for site in self._sites:
            ended = [one for one in self._members(site) if one.conclusion]
            outcomes[site].judged = {one for one in ended if one not in self.after.unknown}
            outcomes[site].undecided = [one for one in ended if one in self.after.unknown]
        newly_stopped = set(treatment.newly_stopped(self.before, self.after))
        for victim, cut in self.after.cuts.items():
            if not (self._counts(cut) and self._is_still_started(victim) and self._is_still_started(cut.culprit)):
                continue
            outcome, is_needed = outcomes[self._blamed(cut, {})], victim in self.after.faults
            if victim not in newly_stopped:
                outcome.lost_either_way += is_needed and victim.conclusion in ("success", "failure")
                continue
            outcome.stopped.append(victim)
            if is_needed and self._may_be_a_close(cut):
                outcome.maybe_closed += 1
            elif is_needed:
                outcome.lost.append(victim)
        for cut in filter(self._counts, map(self.before.cuts.__getitem__, treatment.spared(self.before, self.after))):
            outcomes[self._blamed(cut, self.edit.sites)].spared.append(cut.victim)
        for one in outcomes.values():
            one.judged.update(one.stopped, one.spared)  # They may be of another workflow.
            one.added_seconds = treatment.added_seconds(self.groups, self.after, one.stopped, one.spared)
        return outcomes

    def untried_events(self, site: Site, judged: Iterable[Attempt]) -> list[str]:
        file = self.edit.new_files.get(site.path)
        seen = {"workflow_call", "workflow_dispatch", *(one.event for one in judged)}
        return [event for event in (file.triggers if file else ()) if event not in seen]

    def _members(self, site: Site) -> Iterator[Attempt]:
        """Gives the runs that pass by this group's place, whether or not it is still written there."""
        keys = self.groups.keys
        for workflow_id in self.after.workflow_ids:
            path, attempts = keys.paths[workflow_id], self.history.by_workflow.get(workflow_id, [])
            if site == Site(path):
                yield from attempts
            elif keys.reaches(path, [site.path]):
                jobs = self.groups.work(workflow_id).stored_jobs
                names = {job.name for of_attempt in jobs.values() for job in of_attempt}
                there = {name for name in names if route_up_to(site, keys.route(path, name) or [])}
                yield from (one for one in attempts if any(job.name in there for job in jobs.get(one.key, ())))

    def _counts(self, cut: Cut) -> bool:
        """A filter keeps the harm that its runs would do, as well as what they would suffer."""
        return cut.victim.created_at >= self.history.period.since and bool(
            self.history.counted([cut.victim, cut.culprit])
        )

    def _may_be_a_close(self, cut: Cut) -> bool:
        events, culprit, file = self.history.events, cut.culprit, self.after.keys.file_of(cut.culprit)
        is_repeat = culprit.is_for_pull_request and not events.is_first_on_its_commit(culprit)
        is_its_own = events.subject(culprit) == events.subject(cut.victim)
        if not (file and is_repeat and is_its_own and "closed" in extra_actions(file, culprit.event)):
            return False
        return self._last_run_ids[culprit.workflow_branch] == culprit.run_id

    @cached_property
    def _last_run_ids(self) -> dict[WorkflowBranch, int]:
        return {one.workflow_branch: one.run_id for one in self.history.events.attempts if one.number == 1}

    def _is_still_started(self, attempt: Attempt) -> bool:
        """The edit may have dropped its trigger."""
        old, new = self.before.keys.file_of(attempt), self.after.keys.file_of(attempt)
        return not (old and new and attempt.event in old.triggers and attempt.event not in new.triggers)

    def _blamed(self, cut: Cut, renamed: Mapping[Site, Site]) -> Site:
        """Where neither run's group has changed, a changed one has moved their times."""
        met_in = [renamed.get(one.site, one.site) for one in (cut.victims_group, cut.culprits_group)]
        nearby = [site for site in self._sites if site.path == met_in[0].path]
        return next(site for site in (*met_in, *nearby, *self._sites) if site in self._sites)


def route_up_to(site: Site, route: Route) -> Route:
    """Gives the start of a route, as far as this group. It is empty if the route does not pass there."""
    for level, (path, fit) in enumerate(route):
        if site in (Site(path), Site(path, fit.job.key)):
            return route[: level + 1]
    return []


def _headings(files: Mapping[str, WorkflowFile]) -> dict[str, object]:
    return {path: (file.name, file.triggers) for path, file in files.items()}
