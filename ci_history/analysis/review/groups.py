"""Replays the stored runs under each concurrency group that an edit changes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ci_history.analysis.groups import treatment
from ci_history.analysis.groups.cures import SAFE_GROUP
from ci_history.analysis.groups.groups import Groups, Trial
from ci_history.analysis.groups.replay import Cut
from ci_history.analysis.review.change import GROUP, MOST_EXAMPLES, ReviewedChange, ReviewVerdict, minutes_sentence
from ci_history.analysis.review.hazards import hazards
from ci_history.causes.model import Attempt
from ci_history.words import count, listed
from ci_history.workflows.comparison import FileComparison, sources
from ci_history.workflows.edits import GroupEdit
from ci_history.workflows.keys import Site
from ci_history.workflows.model import Group, Setting, WorkflowFile
from ci_history.workflows.tracing import Route


@dataclass
class _Outcome:
    judged: list[Attempt] = field(default_factory=list)
    undecided: int = 0
    stopped: list[Attempt] = field(default_factory=list)
    lost: list[Attempt] = field(default_factory=list)
    spared: list[Attempt] = field(default_factory=list)
    added_seconds: float = 0


def review_groups(edit: FileComparison, before: Groups) -> Iterator[ReviewedChange]:
    old_sites = {new: old for old, new in edit.sites.items()}
    rewritten, affected = _changed_sites(edit, old_sites)
    warnings = _new_hazards(edit, before)
    sites = list(dict.fromkeys([*rewritten, *affected, *warnings]))
    if not sites:
        return
    replay = _Replays(edit, before, sites)
    for site, outcome in replay.outcomes().items():
        if site in rewritten or site in warnings or outcome.stopped or outcome.spared:
            old = Group.of(_setting(edit.old_files, old_sites.get(site, site)))
            yield _change(replay, site, old, outcome, warnings.get(site))


def _changed_sites(edit: FileComparison, old_sites: Mapping[Site, Site]) -> tuple[list[Site], list[Site]]:
    """Gives the groups that are written anew, and those that may still act otherwise, or are gone with their job."""
    rewritten, affected = [], []
    for site in _sites(edit.new_files):
        old_site = old_sites.get(site)
        new = Group.of(_setting(edit.new_files, site))
        old = Group.of(_setting(edit.old_files, old_site)) if old_site else None
        if new != old:
            rewritten.append(site)
        elif new and old_site:
            before = _drawn_on(new, old_site, edit.old_routes, edit.old_files)
            affected += [site] if before != _drawn_on(new, site, edit.new_routes, edit.new_files) else []
    gone = [site for site in _sites(edit.old_files) if site not in edit.sites and _setting(edit.old_files, site)]
    return rewritten, affected + gone


def _drawn_on(
    group: Group, site: Site, routes: Mapping[Site | None, Sequence[Route]], files: Mapping[str, WorkflowFile]
) -> set[object]:
    """Gives all that decides a group's keys and members, apart from its own text."""
    parts = [part for of_job in routes.values() for route in of_job if (part := _up_to(site, route))]
    found: set[object] = {*sources(str(group), parts, files), *(files[part[0][0]].name for part in parts)}
    return found | {len(parts)} if site.job_key else found


def _up_to(site: Site, route: Route) -> Route:
    """Gives the start of a route, as far as this group. It is empty if the route does not pass there."""
    for level, (path, fit) in enumerate(route):
        if site in (Site(path), Site(path, fit.job.key)):
            return route[: level + 1]
    return []


def _new_hazards(edit: FileComparison, old: Groups) -> dict[Site, str]:
    repo = old.history.repo
    known = {
        (edit.paths.get(one.path), one.event)
        for one in hazards(edit.before, edit.old_routes, repo.name, repo.default_branch)
    }
    found = hazards(edit.after, edit.new_routes, repo.name, repo.default_branch)
    return {one.site: one.sentence for one in reversed(list(found)) if (one.path, one.event) not in known}


class _Replays:
    """The same runs, played under the files before the edit and after it."""

    def __init__(self, edit: FileComparison, old: Groups, sites: Sequence[Site]) -> None:
        self.edit, self.history, self._sites = edit, old.history, sites
        old_paths = {new: old for old, new in edit.paths.items()}
        # A renamed file answers to its old name too, since that is the one which its runs have.
        moved = {old: edit.after.read(new) for old, new in edit.paths.items() if old != new}
        self.groups = old.under(edit.after.with_contents(moved))
        keys = self.groups.keys
        keys.paths = {workflow_id: edit.paths.get(path, path) for workflow_id, path in keys.paths.items()}
        keys.route = lambda path, name: edit.route_after(old_paths.get(path, path), name)
        if _headings(edit.old_files) == _headings(edit.new_files):
            keys.share_events(old.keys)
        paths = {path for site in sites for path in (site.path, old_paths.get(site.path, site.path))}
        workflow_ids = old.neighbours(paths, old.keys, keys)
        self.before, self.after = old.trial(old.keys, workflow_ids), self.groups.trial(keys, workflow_ids)

    def outcomes(self) -> dict[Site, _Outcome]:
        outcomes: dict[Site, _Outcome] = defaultdict(_Outcome)
        for site in self._sites:
            ended = [one for one in self._members(site) if one.conclusion]
            outcomes[site].judged = [one for one in ended if one not in self.after.unknown]
            outcomes[site].undecided = len(ended) - len(outcomes[site].judged)
        for victim in self.history.counted(treatment.newly_stopped(self.before, self.after)):
            cut = self.after.cuts[victim]
            if self._is_still_started(victim) and self._is_still_started(cut.culprit):
                outcome = outcomes[self._blamed(cut, {})]
                outcome.stopped.append(victim)
                outcome.lost += [victim] if victim in self.after.faults else []
        for victim in self.history.counted(treatment.spared(self.before, self.after)):
            outcomes[self._blamed(self.before.cuts[victim], self.edit.sites)].spared.append(victim)
        for one in outcomes.values():
            one.added_seconds = treatment.added_seconds(self.groups, self.after, one.stopped, one.spared)
        return outcomes

    def untried_events(self, site: Site, judged: Sequence[Attempt]) -> list[str]:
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
                there = {name for name in names if _up_to(site, keys.route(path, name) or [])}
                yield from (one for one in attempts if any(job.name in there for job in jobs.get(one.key, ())))

    def _is_still_started(self, attempt: Attempt) -> bool:
        """The edit may have dropped its trigger."""
        old, new = self.before.keys.file_of(attempt), self.after.keys.file_of(attempt)
        return not (old and new and attempt.event in old.triggers and attempt.event not in new.triggers)

    def _blamed(self, cut: Cut, renamed: Mapping[Site, Site]) -> Site:
        """Where neither run's group has changed, a changed one has moved their times."""
        met_in = [renamed.get(one.site, one.site) for one in (cut.victims_group, cut.culprits_group)]
        nearby = [site for site in self._sites if site.path == met_in[0].path]
        return next(site for site in (*met_in, *nearby, *self._sites) if site in self._sites)


def _change(replay: _Replays, site: Site, old: Group | None, outcome: _Outcome, warning: str | None) -> ReviewedChange:
    files = replay.edit.new_files
    setting = _setting(files, site)
    job = files[site.path].jobs.get(site.job_key or "") if site.path in files else None
    judged, stopped, lost, spared = map(len, (outcome.judged, outcome.stopped, outcome.lost, outcome.spared))
    sentences = [f"{site.job_key}:" if site.job_key else "", _what_changed(old, Group.of(setting))]
    if lost:
        verdict = ReviewVerdict.HARM
        sentences += [f"{lost:,} of {count(judged, 'run')} would have been cancelled while still needed."]
        sentences += [warning or _safe_value(replay.groups, replay.after, old, Group.of(setting), outcome.lost)]
    elif warning:
        verdict = ReviewVerdict.HARM
        sentences += [warning]
    elif judged or spared:
        verdict = ReviewVerdict.FINE
        sentences += [f"Fine: it would have cancelled no needed run, of {judged:,}."]
    else:
        verdict = ReviewVerdict.UNKNOWN
        reason = "its key needs more than a stored run shows" if outcome.undecided else "it has no run in this period"
        sentences += [f"Not judged: {reason}."]
    if judged or spared:
        untried = replay.untried_events(site, outcome.judged)
        sentences += [
            f"{count(stopped - lost, 'outdated run')} would have been cancelled." if stopped > lost else "",
            f"About {count(spared, 'cancelled run')} would have gone on." if spared else "",
            minutes_sentence(outcome.added_seconds),
            f"For {count(outcome.undecided, 'run')}, the key cannot be worked out." if outcome.undecided else "",
            f"It could not be tried on {listed(untried, 5)}." if untried else "",
        ]
    shown = (outcome.lost or outcome.stopped or outcome.spared)[::-1][:MOST_EXAMPLES]
    line, summary = setting.line if setting else job.line if job else 1, " ".join(filter(None, sentences))
    change = ReviewedChange(site.path, line, site.job_key, None, GROUP, verdict, summary, judged, stopped, lost, spared)
    return replace(change, examples=[replay.history.url(one) for one in shown])


def _what_changed(old: Group | None, new: Group | None) -> str:
    if new is None:
        return "The group is removed."
    if old is None or old.key != new.key:
        return f'The group is now "{new.key}".'
    if old == new:
        return f'The group "{new.key}" now takes in other runs.'
    return f"The group now has {', '.join(new.lines[1:]) or 'no cancel-in-progress'}."


def _safe_value(groups: Groups, after: Trial, old: Group | None, new: Group | None, lost: Sequence[Attempt]) -> str:
    if old and old != new:
        return f"This does no harm, as before: {', '.join(old.lines)}"
    cure = treatment.treat(groups, lost[0].workflow_id, {after.faults[one] for one in lost}).change
    edits = [edit.group for edit in cure.edits if isinstance(edit, GroupEdit)]
    if len(edits) == 1 and edits[0]:
        return f"This passes the replay: {', '.join(edits[0].lines)}"
    return f"This cancels only outdated runs: {', '.join(SAFE_GROUP.lines)}"


def _headings(files: Mapping[str, WorkflowFile]) -> dict[str, object]:
    return {path: (file.name, file.triggers) for path, file in files.items()}


def _sites(files: Mapping[str, WorkflowFile]) -> list[Site]:
    return [Site(path, job_key) for path, file in files.items() for job_key in (None, *file.jobs)]


def _setting(files: Mapping[str, WorkflowFile], site: Site) -> Setting | None:
    file = files.get(site.path)
    holder = file.jobs.get(site.job_key) if file and site.job_key else file
    return holder.concurrency if holder else None
