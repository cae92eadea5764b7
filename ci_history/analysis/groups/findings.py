"""What the rules on concurrency groups share: which cancels make a finding, and its cure, place and life."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ci_history.analysis.files import Files
from ci_history.analysis.finding import NO_FILE, Finding, Place, Sighting, Waste, finding_id
from ci_history.analysis.grouping import grouped
from ci_history.analysis.groups.cures import SAFE_GROUP
from ci_history.analysis.groups.faults import Fault
from ci_history.analysis.groups.groups import Cancel, Groups
from ci_history.analysis.groups.names import who_cancelled_whom
from ci_history.analysis.groups.treatment import Treatment, as_yaml, declined, treat
from ci_history.analysis.kinds import Kind
from ci_history.analysis.life import clean_times, life_of
from ci_history.analysis.rule_input import RuleInput
from ci_history.causes.model import Attempt
from ci_history.workflows.edits import GroupEdit
from ci_history.workflows.keys import Site

FEWEST_BY_TIMING = 2  # One cancel is enough only where the file explains it, or its key has changed since.
_IF_IT_IS_A_LOCK = "If it deploys or publishes, keep its group instead, and replace cancel-in-progress with queue: max."


class GroupWording(NamedTuple):
    title: str
    title_once_fixed: str
    figures: str
    fix: str  # This is given where no cure can be tried.
    if_it_deploys: str = _IF_IT_IS_A_LOCK


@dataclass(frozen=True)
class GroupCase:
    """One workflow's cancels of one kind."""

    groups: Groups
    files: Files
    workflow_id: int
    faults: Collection[Fault]
    cancels: Sequence[Cancel]  # These include those that the period and the filters leave out.

    @property
    def workflow(self) -> str:
        return self.groups.history.workflow(self.workflow_id)

    @cached_property
    def counted(self) -> list[Cancel]:
        history = self.groups.history
        return [one for one in self.cancels if history.counts(one.victim.run_id, one.victim.created_at)]

    @property
    def example(self) -> str:
        return f"Most recently, {who_cancelled_whom(self.groups, self.counted[-1])}."

    def finding(self, kind: Kind, wording: GroupWording, chances: Iterable[Attempt] | None = None) -> Finding:
        victims, counted = [one.victim for one in self.cancels], [one.victim for one in self.counted]
        if chances is None:
            events = {victim.event for victim in victims}
            chances = (
                one for one in self.groups.history.unfiltered_by_workflow[self.workflow_id] if one.event in events
            )
        return group_finding(
            self.groups,
            self.files,
            kind,
            wording,
            seen=victims,
            chances=chances,
            waste=Waste(replaced=counted),
            treat=lambda groups: treat(groups, self.workflow_id, self.faults, victims),
            site=next((one.site for one in reversed(self.cancels) if one.site), None),
        )


def victims_of(faults: Collection[Fault]) -> Callable[[Groups], list[Attempt]]:
    return lambda groups: [cancel.victim for cancel in groups.cancels if cancel.fault in faults]


def cases(inputs: RuleInput, faults: Collection[Fault], left_out: Collection[Attempt] = ()) -> Iterator[GroupCase]:
    groups = inputs.groups
    of_kind = [cancel for cancel in groups.cancels if cancel.fault in faults and cancel.victim not in left_out]
    # Between workflows the pair may differ each time, so those sightings count together.
    between_workflows = sum(cancel.fault is Fault.OTHER_WORKFLOW for cancel in of_kind)
    for workflow_id, cancels in grouped(of_kind, lambda cancel: cancel.victim.workflow_id).items():
        sightings = len(cancels)
        if any(cancel.fault is Fault.OTHER_WORKFLOW for cancel in cancels):
            sightings = max(sightings, between_workflows)
        case = GroupCase(groups, inputs.files, workflow_id, faults, cancels)
        is_explained = any(cancel.site or groups.key_has_changed(cancel.victim) for cancel in cancels)
        if case.counted and (sightings >= FEWEST_BY_TIMING or is_explained):
            yield case


def group_finding(
    groups: Groups,
    files: Files,
    kind: Kind,
    wording: GroupWording,
    *,
    seen: Sequence[Attempt],
    chances: Iterable[Attempt],
    waste: Waste,
    treat: Callable[[Groups], Treatment],
    site: Site | None = None,
) -> Finding:
    history = groups.history
    workflow = history.workflows[seen[-1].workflow_id]

    def treated(under: Groups) -> Treatment:
        if not workflow.has_file:
            return declined("GitHub runs that workflow itself, with no file")
        if workflow.path not in under.keys.files:
            problem = under.keys.files.problems.get(workflow.path)
            return declined(problem or files.why_missing(workflow.path) or "there is no such file here")
        return treat(under)

    treatment = treated(groups)
    fix, yaml = _advice(wording, treatment, has_file=workflow.has_file, is_read=workflow.path in files.parsed)
    paths = {workflow.path, *(one.path for one in groups.keys.groups(workflow.path))}
    was_changed = any(not files.parsed.was_in_force(path, seen[-1].created_at) for path in paths)
    mended = "its key has changed, and now passes a replay" if treatment.is_faulty is False and was_changed else None
    times = [attempt.last_seen_at for attempt in seen]
    counted = history.counted(seen)
    return Finding(
        id=finding_id(kind, history.repo.id, workflow.path),
        kind=kind,
        about=history.about(workflow.id),
        title=wording.title,
        title_once_fixed=wording.title_once_fixed,
        figures=wording.figures,
        fix=fix,
        yaml=yaml,
        url=history.url(counted[-1]),
        place=group_place(groups, workflow.path, treatment.site or site),
        life=life_of(
            times, clean_times(seen, chances), history.as_of, mended=mended, is_still_possible=bool(treatment.is_faulty)
        ),
        sightings=list(map(Sighting.of, counted)),
        waste=waste,
        change=treatment.change,
        change_for=lambda other_files: treated(groups.under(other_files)).change,
    )


def _advice(wording: GroupWording, treatment: Treatment, *, has_file: bool, is_read: bool) -> tuple[str, str | None]:
    change = treatment.change
    if not has_file:
        return f"{NO_FILE} Look at the settings of the feature that starts it.", None
    if not is_read:
        sample = as_yaml([GroupEdit("", None, SAFE_GROUP)])
        return f"{wording.fix} The file is not read, so this is a sample. {wording.if_it_deploys}", sample
    if treatment.advice is None:
        return f"No change is offered, since {change.declined}.", None
    edits = [edit for edit in change.edits if isinstance(edit, GroupEdit)]
    return f"{treatment.advice} {change.effect}", as_yaml(edits)


def group_place(groups: Groups, path: str, site: Site | None = None) -> Place | None:
    if path not in groups.keys.files:
        return None
    sites = list(groups.keys.groups(path))
    # Among several groups of jobs, there is no telling which is at fault.
    site = site or (sites[0] if len(sites) == 1 else Site(path))
    return groups.history.place(site.path, groups.keys.setting(site))
