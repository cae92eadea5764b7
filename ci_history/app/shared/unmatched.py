"""Finds the filters and mutes that can match nothing stored, since a mistyped name must not pass for good news."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from ci_history.analysis.mutes import Mute, covers_job
from ci_history.analysis.nearest import nearest
from ci_history.analysis.registry import RULES, Topic
from ci_history.errors import UsageError
from ci_history.queries import repos, stored_names
from ci_history.queries.pools import names_pool
from ci_history.queries.selection import SKIP_WORKFLOW, Selection
from ci_history.queries.workflows import Workflow, workflows_by_repo
from ci_history.words import did_you_mean

_MOST_MUTES = 5


@dataclass(frozen=True)
class Unmatched:
    """One value of a filter, several filters taken together, or one part of a mute."""

    what: str = ""
    name: str = ""
    guess: str | None = None
    stored: Sequence[str] = ()
    filters: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    mute: Mute | None = None
    others_match: bool = False  # It is one of a filter's values, and another of them does match.

    @property
    def is_in_file(self) -> bool:
        """A mute in the settings file may outlive its job, and must not fail a check."""
        return self.mute is not None and self.mute.file is not None


def find_unmatched(db: sqlite3.Connection, selection: Selection, mutes: Sequence[Mute]) -> list[Unmatched]:
    """The names that match nothing. One that matched last year, or in one repository of several, does match."""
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
        hint = did_you_mean(nearest(typed[0], spellings), sorted({workflow.name for workflow in workflows}))
        raise UsageError(f"--workflow '{','.join(typed)}' is none of the stored workflows. {hint}")


def _in_filters(db: sqlite3.Connection, selection: Selection) -> list[Unmatched]:
    found = []
    selection = selection.without(SKIP_WORKFLOW)  # One that matches nothing hides nothing.
    for name, values in selection.filters.items():
        alone = [replace(selection, filters={name: (value,)}) for value in values]
        unmatched = [one.filters for one in alone if not stored_names.has_matching_run(db, one)]
        stored = stored_names.values_of(db, selection, name) if unmatched else []
        for filters in unmatched:
            one = _among(name, filters[name][0], stored)
            found.append(replace(one, filters=filters, others_match=len(unmatched) < len(values)))
    each_matches = all(one.others_match for one in found)
    if len(selection.filters) > 1 and each_matches and not stored_names.has_matching_run(db, selection):
        found.append(Unmatched(filters=selection.filters))
    return found


def _in_mutes(db: sqlite3.Connection, mutes: Sequence[Mute]) -> list[Unmatched]:
    """Every stored repository counts, so that one list of mutes can serve them all."""
    by_repo = workflows_by_repo(db) if mutes else {}
    found = (replace(part, mute=mute) for mute in mutes if (part := _unmatched_part(db, mute, by_repo)))
    return list(islice(found, _MOST_MUTES))


def _unmatched_part(db: sqlite3.Connection, mute: Mute, by_repo: dict[str, dict[int, Workflow]]) -> Unmatched | None:
    """Narrows down from the repository to the workflow to the job."""
    if mute.repo:
        stored = repos.reportable(db)
        [current] = repos.current_names(db, [mute.repo])
        if current.lower() != mute.repo.lower():
            return Unmatched("repository", mute.repo, guess=current)
        if not _is_among(current, stored):
            return _among("repository", mute.repo, stored)
        by_repo = {current: by_repo.get(current, {})}
    if RULES[mute.kind].topic is Topic.RUNNER:
        pools = stored_names.runner_pools(db) if mute.subject else []
        if mute.subject and not any(names_pool(mute.subject, pool) for pool in pools):
            return _among("runner", mute.subject, pools)
        return None
    workflows = [workflow for by_id in by_repo.values() for workflow in by_id.values()]
    if mute.subject:
        named = [workflow for workflow in workflows if _is_among(mute.subject, workflow.spellings)]
        if not named:
            spellings = [spelling for workflow in workflows for spelling in workflow.spellings]
            names = sorted({workflow.name for workflow in workflows})
            return _among("workflow", mute.subject, names, spellings)
        workflows = named
    if mute.job:
        jobs = stored_names.job_names(db, [workflow.id for workflow in workflows])
        if not any(covers_job(mute, job) for job in jobs):
            return _among(f"job of {mute.subject}" if mute.subject else "job", mute.job, jobs)
    return None


def _is_among(typed: str, names: Sequence[str]) -> bool:
    return typed.lower() in {name.strip().lower() for name in names}


def _among(what: str, typed: str, names: Sequence[str], other_spellings: Sequence[str] = ()) -> Unmatched:
    return Unmatched(what, typed, nearest(typed, [*names, *other_spellings]), names)
