"""Small edits of a user's own key, each of which may end a fault. The smallest comes first."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from ci_history.analysis.groups.faults import Fault
from ci_history.analysis.groups.replay import Cut
from ci_history.workflows.deploys import DeploySign
from ci_history.workflows.edits import GroupEdit
from ci_history.workflows.events import ISSUE_EVENTS, PULL_REQUEST_EVENTS, extra_actions
from ci_history.workflows.keys import Keys, Site
from ci_history.workflows.model import Group, WorkflowFile

PULL_NUMBER, ISSUE_NUMBER = "github.event.pull_request.number", "github.event.issue.number"
QUEUE_CAVEAT = "Enterprise Server, and actionlint up to 1.7.12, do not know `queue` yet."
# Without the file, this is safe to paste over any group that is no lock: only a pull request's new commit cancels.
SAFE_GROUP = Group(
    "${{ github.workflow }}-${{ (github.event.action == 'opened' || github.event.action == 'synchronize')"
    f" && {PULL_NUMBER} || github.run_id }}}}",
    cancels=True,
)

_MOST_JOBS_TO_MOVE_TO = 3
_OWN_GROUP = "Give each {} its own group."
_ON_PULL_REQUESTS = "${{ startsWith(github.event_name, 'pull_request') }}"
_CHAIN = re.compile(r"\$\{\{\s*([\w.]+(?:\s*\|\|\s*[\w.]+)*)\s*\}\}")
_BRANCH_NAMES = ("github.head_ref", "github.event.pull_request.head.ref")
_REFS = ("github.ref", "github.ref_name")


class Cure(NamedTuple):
    edits: tuple[GroupEdit, ...]
    advice: str
    is_for_a_lock: bool = False  # It keeps the runs apart, and so may give up the routine cancels.


def splitting(keys: Keys, cuts: Sequence[Cut], faults: Collection[Fault]) -> Iterator[Cure]:
    """Yields cures that part the victims from their culprits."""
    groups = _groups_at(keys, [cut.victims_group.site for cut in cuts])
    file = keys.files[keys.paths[cuts[0].victim.workflow_id]]
    if Fault.OWN_JOBS in faults:
        yield from _apart_within_a_run(keys, cuts)
    parts = _parts_that_differ(keys, file, cuts, faults)
    if Fault.OTHER_SUBJECT in faults:
        numbered = {site: replace(group, key=_with_numbers(group.key, file)) for site, group in groups.items()}
        yield _cure(numbered, _OWN_GROUP.format(_subjects(file)))
        if Fault.OTHER_WORKFLOW in faults:
            yield _cure(
                _extended(numbered, ["${{ github.workflow }}"]), _OWN_GROUP.format(f"workflow and {_subjects(file)}")
            )
    for part, advice in parts:
        yield _cure(_extended(groups, [part]), advice)
    if len(parts) > 1:
        yield _cure(
            _extended(groups, [part for part, _ in parts]), " ".join(dict.fromkeys(advice for _, advice in parts))
        )
    if Fault.SAME_COMMIT in faults:
        yield from _moved_to_the_jobs(groups, file)


def keeping_the_lock(keys: Keys, cuts: Sequence[Cut], sign: DeploySign | None) -> Iterator[Cure]:
    """Yields cures that leave the key as it is, so that no two runs overlap that did not before."""
    sites = [membership.site for cut in cuts for membership in (cut.victims_group, cut.culprits_group)]
    groups = _groups_at(keys, sites)
    lock_keys = {group.key for group in groups.values()}
    for cut in cuts:  # Every job that takes the lock has to wait in the same way.
        groups |= {
            site: one for site, one in keys.groups(keys.paths[cut.victim.workflow_id]).items() if one.key in lock_keys
        }
    if sign and any(group.cancels for group in groups.values()):
        has_pull_requests = any(
            event in PULL_REQUEST_EVENTS for site in groups for event in keys.files[site.path].triggers
        )
        cancels = _ON_PULL_REQUESTS if has_pull_requests else False
        patient = {site: replace(group, cancels=cancels) if group.cancels else group for site, group in groups.items()}
        yield _cure(patient, "Keep the group, and let a run finish once it has started.", is_for_a_lock=True)
    queued = {site: Group(group.key, group.cancels and False, "max") for site, group in groups.items()}
    yield _cure(
        queued, f"Keep the group, and let every run wait its turn with queue: max. {QUEUE_CAVEAT}", is_for_a_lock=True
    )


def cancelling(keys: Keys, path: str, *, with_side_branches: bool) -> Iterator[Cure]:
    """Yields cures that make a new commit cancel the runs that it outdates, and nothing else."""
    file, site = keys.files[path], Site(path)
    aside = [part for part in (_extra_actions_part(file), _extra_events_part(file)) if part]
    if old := keys.groups(path).get(site):
        cancels = _ON_PULL_REQUESTS if set(file.triggers) - set(PULL_REQUEST_EVENTS) else True
        for key in dict.fromkeys([old.key, _with_numbers(old.key, file)]):
            cancelling_group = _extended({site: Group(key, cancels)}, aside)
            yield _cure(cancelling_group, "Let a pull request's new commit cancel its older runs.")
        return
    # A run that belongs to no pull request has a group to itself, so it neither waits nor is cancelled.
    owners = [f"{PULL_NUMBER} || github.run_id"]
    if with_side_branches:
        is_side_branch = f"github.event_name == 'push' && github.ref != {_default_ref(keys)}"
        owners.insert(0, f"{PULL_NUMBER} || {is_side_branch} && github.ref || github.run_id")
    for owner in owners:
        group = Group(f"${{{{ github.workflow }}}}-${{{{ {owner} }}}}", cancels=True)
        yield _cure(_extended({site: group}, aside), "Give each pull request a group that cancels.")


def _parts_that_differ(
    keys: Keys, file: WorkflowFile, cuts: Sequence[Cut], faults: Collection[Fault]
) -> list[tuple[str, str]]:
    """Gives endings for the key, each with its advice."""
    parts: list[tuple[str | None, str]] = []
    if Fault.OTHER_WORKFLOW in faults:
        names = {keys.files[keys.paths[one.workflow_id]].name for cut in cuts for one in (cut.victim, cut.culprit)}
        own_name = "${{ github.workflow }}" if len(names) > 1 else _stem(keys.paths[cuts[0].victim.workflow_id])
        parts.append((own_name, _OWN_GROUP.format("workflow")))
    if Fault.OTHER_SUBJECT in faults:
        parts.append((_expression(" || ".join([*_numbers(file), "github.ref"])), _OWN_GROUP.format(_subjects(file))))
    if Fault.OTHER_OCCASION in faults:
        if any(cut.victim.event != cut.culprit.event for cut in cuts):
            parts.append(("${{ github.event_name }}", _OWN_GROUP.format("kind of event")))
        if any(cut.victim.event == cut.culprit.event for cut in cuts):
            parts.append(("${{ github.ref }}", _OWN_GROUP.format("branch and tag")))
    if Fault.RE_RUN in faults:
        parts.append((_unique_if("github.run_attempt != '1'"), _OWN_GROUP.format("re-run")))
    if Fault.NEWER_PUSH in faults or Fault.OLDER_COMMIT in faults:
        parts.append((_commit_part(keys, file), _OWN_GROUP.format(f"commit on {keys.events.default_branch}")))
    if Fault.SAME_COMMIT in faults:
        parts.append((_extra_actions_part(file), "Keep the runs that bring no new commit out of the group."))
        if any(cut.victim.event != cut.culprit.event and cut.culprit.conclusion != "skipped" for cut in cuts):
            parts.append(
                ("${{ github.event_name }}", f"{_OWN_GROUP.format('kind of event')} Or drop one of the triggers.")
            )
    return [(part, advice) for part, advice in parts if part]


def _apart_within_a_run(keys: Keys, cuts: Sequence[Cut]) -> Iterator[Cure]:
    path = keys.paths[cuts[0].victim.workflow_id]
    shared = {group.key for group in _groups_at(keys, [cut.victims_group.site for cut in cuts]).values()}
    groups = {site: group for site, group in keys.groups(path).items() if group.key in shared and site != Site(path)}
    groups |= _groups_at(keys, [cut.victims_group.site for cut in cuts])
    apart: dict[Site, Group] = {}
    for site, group in groups.items():
        parts = [site.job_key or _stem(site.path)] if len(groups) > 1 or Site(path) in keys.groups(path) else []
        if site.job_key and keys.files[site.path].jobs[site.job_key].matrix is not None:
            parts.append("${{ strategy.job-index }}")
        apart |= _extended({site: group}, parts)
    advice = _OWN_GROUP.format("job and called workflow")
    yield _cure(apart, advice)
    for site in groups:  # One file that is called twice can tell its callers apart only by what they pass.
        for name in keys.files[site.path].inputs("workflow_call"):
            yield _cure(apart | _extended({site: apart[site]}, [_expression(f"inputs.{name}")]), advice)


def _moved_to_the_jobs(groups: Mapping[Site, Group], file: WorkflowFile) -> Iterator[Cure]:
    """A job's group is taken after its `if`, so a run that skips the job cancels nothing."""
    site, group = next(iter(groups.items()))
    jobs = file.jobs.values()
    can_move = len(groups) == 1 and site.job_key is None and "workflow_call" not in file.triggers
    if not can_move or len(jobs) > _MOST_JOBS_TO_MOVE_TO or any(job.concurrency for job in jobs):
        return
    moved: dict[Site, Group | None] = {site: None}
    for job in jobs:
        parts = [job.key] if len(jobs) > 1 else []
        parts += ["${{ strategy.job-index }}"] if job.matrix is not None else []
        moved |= _extended({Site(site.path, job.key): group}, parts)
    yield _cure(moved, "Move the group to the job, so that a run which skips the job never takes it.")


def _with_numbers(key: str, file: WorkflowFile) -> str:
    """Puts the number before a ref. A branch's name goes, since forks share those."""

    def mended(found: re.Match[str]) -> str:
        chain = [operand.strip() for operand in found[1].split("||")]
        if not {*chain} & {*_BRANCH_NAMES, *_REFS, PULL_NUMBER, ISSUE_NUMBER}:
            return found[0]
        kept = [operand for operand in chain if operand not in (*_BRANCH_NAMES, *_numbers(file))]
        has_other_events = set(file.triggers) - {*PULL_REQUEST_EVENTS, *ISSUE_EVENTS}
        return _expression(" || ".join([*_numbers(file), *(kept or ["github.ref"] if has_other_events else kept)]))

    return _CHAIN.sub(mended, key)


def _numbers(file: WorkflowFile) -> list[str]:
    by_events = {PULL_NUMBER: PULL_REQUEST_EVENTS, ISSUE_NUMBER: ISSUE_EVENTS}
    return [number for number, events in by_events.items() if any(event in file.triggers for event in events)]


def _subjects(file: WorkflowFile) -> str:
    subjects = {"pull request": PULL_REQUEST_EVENTS, "issue": ISSUE_EVENTS, "queue entry": ("merge_group",)}
    return " and ".join(name for name, events in subjects.items() if set(events) & set(file.triggers)) or "branch"


def _commit_part(keys: Keys, file: WorkflowFile) -> str:
    push = file.triggers.get("push")
    only_there = {"branches": [keys.events.default_branch]}
    if list(file.triggers) == ["push"] and isinstance(push, dict) and only_there.items() <= push.items():
        return "${{ github.sha }}"
    # These events have the default branch's ref as well, yet their runs should still meet across its commits.
    is_shared_ref = "closed" in extra_actions(file, "pull_request") or {"pull_request_target", *ISSUE_EVENTS} & set(
        file.triggers
    )
    on_push = "github.event_name == 'push' && " if is_shared_ref else ""
    return _expression(f"{on_push}github.ref == {_default_ref(keys)} && github.sha || ''")


def _extra_actions_part(file: WorkflowFile) -> str | None:
    events = [event for event in ("pull_request", "pull_request_target") if event in file.triggers]
    actions = dict.fromkeys(action for event in events for action in extra_actions(file, event))
    # A close is meant to cancel its own pull request's run, and a reopening seldom meets one.
    tests = [f"github.event.action == {_literal(action)}" for action in actions if action not in ("closed", "reopened")]
    if not tests:
        return None
    return _unique_if(f"({' || '.join(tests)})" if len(tests) > 1 else tests[0])


def _extra_events_part(file: WorkflowFile) -> str | None:
    with_a_number = [event for event in PULL_REQUEST_EVENTS if event in file.triggers]
    return "${{ github.event_name }}" if len(with_a_number) > 1 else None


def _unique_if(condition: str) -> str:
    return _expression(f"{condition} && github.run_id || ''")


def _default_ref(keys: Keys) -> str:
    return _literal(f"refs/heads/{keys.events.default_branch}")


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _expression(text: str) -> str:
    return f"${{{{ {text} }}}}"


def _stem(path: str) -> str:
    """A file's name is a stranger's text, and must not become an expression."""
    return re.sub(r"[^\w.-]", "-", PurePosixPath(path).stem)


def _groups_at(keys: Keys, sites: Sequence[Site]) -> dict[Site, Group]:
    return {site: keys.groups(site.path)[site] for site in dict.fromkeys(sites)}


def _extended(groups: Mapping[Site, Group], parts: Sequence[str]) -> dict[Site, Group]:
    return {
        site: replace(group, key="-".join([group.key, *(part for part in parts if not group.key.endswith(part))]))
        for site, group in groups.items()
    }


def _cure(groups: Mapping[Site, Group | None], advice: str, *, is_for_a_lock: bool = False) -> Cure:
    return Cure(tuple(GroupEdit(*site, group) for site, group in groups.items()), advice, is_for_a_lock)
