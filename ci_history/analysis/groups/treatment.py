"""Tries cures on the history, and keeps the first that ends the harm and does none of its own."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from ci_history.analysis.finding import Change
from ci_history.analysis.groups import cures
from ci_history.analysis.groups.cures import Cure
from ci_history.analysis.groups.faults import Fault
from ci_history.analysis.groups.groups import Groups, Trial
from ci_history.causes.model import Attempt
from ci_history.times import DAY, MINUTE, WEEK
from ci_history.words import count, rounded
from ci_history.workflows.edits import GroupEdit
from ci_history.workflows.keys import Site

_MONTH = 30 * DAY


class Treatment(NamedTuple):
    change: Change
    advice: str | None = None  # This is set where there is a cure.
    site: Site | None = None
    # Today's key does the harm in a replay. None means that the replay cannot tell.
    is_faulty: bool | None = None


def declined(reason: str, *, is_faulty: bool | None = None) -> Treatment:
    return Treatment(Change(declined=reason), is_faulty=is_faulty)


def treat(groups: Groups, workflow_id: int, faults: Collection[Fault], victims: Sequence[Attempt] = ()) -> Treatment:
    """Cures one workflow's faults of these kinds. `victims` are the runs that really suffered from them."""
    keys, path = groups.keys, groups.history.paths[workflow_id]
    before = groups.trial(keys, groups.neighbours([path], keys))

    def suffering(trial: Trial) -> list[Attempt]:
        return [one for one, fault in trial.faults.items() if fault in faults and one.workflow_id == workflow_id]

    cuts = [before.cuts[victim] for victim in suffering(before)]
    if not cuts:
        if any(victim in before.unknown for victim in victims):
            return declined("its key depends on what a stored run does not show, such as an input")
        return declined("in a replay, today's key does not do this", is_faulty=False)
    site, found = cuts[-1].victims_group.site, {before.faults[cut.victim] for cut in cuts}
    signs = (groups.relations.deploy_sign(one) for one in dict.fromkeys(cut.victims_group.site for cut in cuts))
    sign = next(filter(None, signs), None)
    is_a_lock = sign or any(groups.relations.lock(keys, cut.victims_group, cut.culprits_group) for cut in cuts)
    candidates = cures.keeping_the_lock(keys, cuts, sign) if is_a_lock else cures.splitting(keys, cuts, found)
    treatment = first_that_passes(groups, before, candidates, lambda after: not suffering(after))
    if sign and treatment.advice:
        treatment = treatment._replace(advice=f"{treatment.advice} The group stays a lock because {sign.clause}.")
    return treatment._replace(site=site, is_faulty=True)


def first_that_passes(
    groups: Groups, before: Trial, candidates: Iterable[Cure], is_cured: Callable[[Trial], bool]
) -> Treatment:
    for cure in candidates:
        edits = [
            edit
            for edit in cure.edits
            if edit.group != before.keys.groups(edit.path).get(Site(edit.path, edit.job_key))
        ]
        if not edits:
            continue
        keys = before.keys.with_edits(edits)
        workflow_ids = groups.neighbours([edit.path for edit in edits], before.keys, keys)
        # The new key may meet workflows that the old one did not.
        today = before if set(workflow_ids) <= set(before.workflow_ids) else groups.trial(before.keys, workflow_ids)
        after = groups.trial(keys, today.workflow_ids)
        is_harmless = not newly_lost(today, after) and set(after.unknown) <= set(today.unknown)
        if is_cured(after) and is_harmless and (cure.is_for_a_lock or _keeps_routine_cancels(groups, today, after)):
            return Treatment(Change(tuple(edits), effect(groups, today, after)), cure.advice)
    return declined("no small change of the key passed a replay of the stored runs")


def newly_stopped(before: Trial, after: Trial) -> list[Attempt]:
    """Gives the runs that ended by themselves, and would now be cut short."""
    return [
        one
        for one in after.cuts
        if one not in before.cuts and one.conclusion in ("success", "failure") and not one.was_replaced
    ]


def newly_lost(before: Trial, after: Trial) -> list[Attempt]:
    return [attempt for attempt in newly_stopped(before, after) if attempt in after.faults]


def spared(before: Trial, after: Trial) -> list[Attempt]:
    """Gives the runs that concurrency cut short, and that would now go on."""
    return [one for one in before.cuts if one.was_replaced and one not in after.cuts and one not in after.unknown]


def added_seconds(groups: Groups, after: Trial, stopped: Iterable[Attempt], going_on: Iterable[Attempt]) -> float:
    """Estimates the runner time that is added, or if it is negative, saved."""

    def whole(attempt: Attempt) -> float:
        return groups.work(attempt.workflow_id).runner_seconds(attempt)

    added = sum(whole(one) - (one.run_seconds or one.previewed_seconds or 0) for one in going_on)
    return added - sum(whole(one) * after.cuts[one].share_left for one in stopped)


def effect(groups: Groups, before: Trial, after: Trial) -> str:
    history = groups.history
    stopped, going_on = history.counted(newly_stopped(before, after)), history.counted(spared(before, after))
    gained = sum(attempt in before.faults for attempt in going_on)
    minutes, unit = added_seconds(groups, after, stopped, going_on) / MINUTE, "runner minutes"
    span = history.as_of - max(history.period.since, history.attempts[0].created_at) if history.attempts else 0
    if span >= WEEK:
        minutes, unit = minutes * _MONTH / span, "runner minutes a month"
    outcome = f"{count(gained, 'more run')} would have finished"
    if stopped and not gained:
        outcome = f"{count(len(stopped), 'outdated run')} would have been cancelled"
    price = f"for about {rounded(minutes)} more {unit}" if minutes >= 0 else f"saving about {rounded(-minutes)} {unit}"
    return f"In a replay, {outcome}, {price}." if abs(minutes) >= 1 else f"In a replay, {outcome}."


def as_yaml(edits: Sequence[GroupEdit]) -> str:
    """Shows each new setting whole. A comment says where it goes, unless that is simply the finding's line."""
    blocks = []
    for edit in edits:
        lines = ["concurrency:", *(f"  {line}" for line in edit.group.lines)] if edit.group else []
        where = f"the job {edit.job_key}" if edit.job_key else "the top"
        if len(edits) > 1:
            lines.insert(0, f"# {'At' if edit.group else 'Remove it from'} {where} of {edit.path.rpartition('/')[2]}")
        blocks.append("\n".join(lines))
    return "\n".join(blocks)


def _keeps_routine_cancels(groups: Groups, before: Trial, after: Trial) -> bool:
    relations = groups.relations
    return all(
        victim in after.cuts
        for victim, cut in before.cuts.items()
        if victim not in before.faults
        and relations.is_main_work(victim)
        and relations.outdated_by(victim, cut.at) == cut.culprit
        and cut.culprit.workflow_id == victim.workflow_id
    )
