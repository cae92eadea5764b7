"""Finds the filters and mutes that can match nothing stored, since a mistyped name must not pass for good news."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ci_history.analysis.kinds import Kind
from ci_history.analysis.mutes import Mute, covers_job
from ci_history.analysis.nearest import nearest
from ci_history.errors import UsageError
from ci_history.queries import repos, stored_names
from ci_history.queries.pools import names_pool
from ci_history.queries.selection import Selection
from ci_history.queries.workflows import Workflow, workflows_by_repo

_MOST_NAMED = 5


@dataclass(frozen=True)
class Slip:
    message: str
    others_match: bool = False  # It is one of a filter's values, and another of them does match.
    is_in_file: bool = False  # A mute in the settings file may outlive its job, and must not fail a check.


def find_slips(db: sqlite3.Connection, selection: Selection, mutes: Sequence[Mute]) -> list[Slip]:
    """The period plays no part: a name that matched last year, or in one repository of several, is no slip."""
    if repos.never_listed(db, selection.repos) == selection.repos:
        return []  # There is nothing yet to hold a name against, and the caller says so.
    return [*_in_filters(db, selection), *_in_mutes(db, mutes)]


def refuse_unknown_workflow(db: sqlite3.Connection, selection: Selection) -> None:
    """Stops a report that asks only for workflows which its repositories do not have."""
    typed = selection.filters.get("workflow", ())
    if not typed or stored_names.has_matching_run(db, replace(selection, filters={"workflow": typed})):
        return
    by_repo = workflows_by_repo(db)
    workflows = [workflow for name in selection.repos for workflow in by_repo.get(name, {}).values()]
    spellings = [spelling for workflow in workflows for spelling in workflow.spellings]
    if workflows and not any(_is_among(value, spellings) for value in typed):
        hint = _hint(typed[0], sorted({workflow.name for workflow in workflows}), spellings)
        raise UsageError(f"--workflow '{','.join(typed)}' is none of the stored workflows. {hint}")


def _in_filters(db: sqlite3.Connection, selection: Selection) -> list[Slip]:
    slips = []
    for name, values in selection.filters.items():
        unmatched = [
            value
            for value in values
            if not stored_names.has_matching_run(db, replace(selection, filters={name: (value,)}))
        ]
        stored = stored_names.values_of(db, selection, name) if unmatched else []
        for value in unmatched:
            message = f"--{name} '{value}' matches no stored run. {_hint(value, stored)}"
            slips.append(Slip(message, others_match=len(unmatched) < len(values)))
    each_matches = all(slip.others_match for slip in slips)
    if len(selection.filters) > 1 and each_matches and not stored_names.has_matching_run(db, selection):
        together = " and ".join(f"--{name} '{','.join(values)}'" for name, values in selection.filters.items())
        slips.append(Slip(f"No stored run matches {together} together. Drop or change one of them."))
    return slips


def _in_mutes(db: sqlite3.Connection, mutes: Sequence[Mute]) -> list[Slip]:
    """Every stored repository counts, so that one list of mutes can serve them all."""
    slips: list[Slip] = []
    by_repo = workflows_by_repo(db) if mutes else {}
    for mute in mutes:
        unmatched = _unmatched_part(db, mute, by_repo)
        if unmatched is None:
            continue
        if mute.file is None:
            typed = f"--ignore '{mute.kind}:{mute.subject}'"
            slips.append(Slip(f"{typed} matches no stored {unmatched.what}, so it mutes nothing. {unmatched.hint}"))
        elif sum(slip.is_in_file for slip in slips) == _MOST_NAMED:
            return [*slips, Slip(f"More of the mutes in {mute.file} match nothing.", is_in_file=True)]
        else:
            what = f"no stored {unmatched.what} is called '{unmatched.name}'"
            slips.append(
                Slip(f"A {mute.kind} mute in {mute.file} does nothing: {what}. {unmatched.hint}", is_in_file=True)
            )
    return slips


@dataclass(frozen=True)
class _Unmatched:
    what: str
    name: str
    hint: str


def _unmatched_part(db: sqlite3.Connection, mute: Mute, by_repo: dict[str, dict[int, Workflow]]) -> _Unmatched | None:
    """Narrows down from the repository to the workflow to the job."""
    if mute.repo:
        stored = repos.reportable(db)
        [current] = repos.current_names(db, [mute.repo])
        if current.lower() != mute.repo.lower():
            return _Unmatched("repository", mute.repo, f"It was renamed to '{current}'.")
        if not _is_among(current, stored):
            return _Unmatched("repository", mute.repo, _hint(mute.repo, stored))
        by_repo = {current: by_repo.get(current, {})}
    if mute.kind is Kind.RUNNER_TROUBLE:
        pools = stored_names.runner_pools(db) if mute.subject else []
        if mute.subject and not any(names_pool(mute.subject, pool) for pool in pools):
            return _Unmatched("runner", mute.subject, _hint(mute.subject, pools))
        return None
    workflows = [workflow for by_id in by_repo.values() for workflow in by_id.values()]
    if mute.subject:
        named = [workflow for workflow in workflows if _is_among(mute.subject, workflow.spellings)]
        if not named:
            spellings = [spelling for workflow in workflows for spelling in workflow.spellings]
            names = sorted({workflow.name for workflow in workflows})
            return _Unmatched("workflow", mute.subject, _hint(mute.subject, names, spellings))
        workflows = named
    if mute.job:
        jobs = stored_names.job_names(db, [workflow.id for workflow in workflows])
        if not any(covers_job(mute, job) for job in jobs):
            return _Unmatched(f"job of {mute.subject}" if mute.subject else "job", mute.job, _hint(mute.job, jobs))
    return None


def _is_among(typed: str, names: Sequence[str]) -> bool:
    return typed.lower() in {name.strip().lower() for name in names}


def _hint(typed: str, names: Sequence[str], other_spellings: Sequence[str] = ()) -> str:
    if meant := nearest(typed, [*names, *other_spellings]):
        return f"Did you mean '{meant}'?"
    if not names:
        return "None is stored yet."
    return f"Stored: {', '.join(names[:_MOST_NAMED])}{', …' if len(names) > _MOST_NAMED else '.'}"
