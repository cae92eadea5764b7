"""Pull request runs keep going after a newer commit has made them pointless."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ci_history.analysis.finding import Finding, Unjudged, Waste
from ci_history.analysis.groups import cures
from ci_history.analysis.groups.findings import GroupWording, group_finding
from ci_history.analysis.groups.groups import Groups, Trial
from ci_history.analysis.groups.replay import LANDING_SECONDS
from ci_history.analysis.groups.treatment import Treatment, declined, first_that_passes
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.causes.model import Attempt
from ci_history.times import HOUR, MINUTE
from ci_history.words import count
from ci_history.workflows.keys import Site

FEWEST_SECONDS, LEAST_SHARE = HOUR, 0.05
_NEARLY_ALL = 0.9  # A replay's times are a little off, so a run near its end may slip through.


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    history, groups = inputs.history, inputs.groups
    for workflow_id, attempts in history.by_workflow.items():
        of_pull_requests = [one for one in history.unfiltered_by_workflow[workflow_id] if one.is_for_pull_request]
        kept_going = _kept_going(groups, of_pull_requests)
        counted = history.counted(kept_going)
        if not counted:
            continue
        workflow = history.workflow(workflow_id)
        if unfetched := sum(attempt.is_green_with_unfetched_jobs for attempt in attempts):
            reason = (
                f"{count(len(counted), 'run')} of {workflow} went on after a newer commit. What did that cost?"
                f" The jobs of {count(unfetched, 'passing run')} are not fetched yet."
            )
            yield Unjudged((Kind.NO_CANCEL,), history.about(workflow_id), reason, awaits_sync=True)
            continue
        wasted = _seconds_after(inputs, {attempt: kept_going[attempt] for attempt in counted})
        # The runs since the last sighting are left out, or a cure would make the finding vanish and not be fixed.
        whole = sum(
            one.run_seconds or one.previewed_seconds or 0
            for one in attempts
            if one.started_at <= counted[-1].last_seen_at
        )
        if wasted.total() > max(FEWEST_SECONDS, LEAST_SHARE * whole):
            seen = {attempt: at for attempt, at in kept_going.items() if attempt not in wasted or wasted[attempt]}
            yield _finding(inputs, seen, wasted, whole, of_pull_requests)


def seen_in(groups: Groups) -> list[Attempt]:
    return list(_kept_going(groups, (attempt for attempt in groups.history.attempts if attempt.is_for_pull_request)))


def _finding(
    inputs: RuleInput,
    seen: Mapping[Attempt, int],
    wasted: Counter[Attempt],
    whole_seconds: int,
    attempts: list[Attempt],
) -> Finding:
    groups, counted = inputs.groups, inputs.history.counted(seen)
    workflow = inputs.history.workflow(counted[0].workflow_id)
    wording = GroupWording(
        title=f"{workflow} keeps running outdated pull request commits",
        title_once_fixed=f"{workflow} no longer runs outdated pull request commits",
        figures=f"{count(len(counted), 'run')} went on after a newer commit arrived, for {wasted.total() // MINUTE:,}"
        f" runner min, {wasted.total() / whole_seconds:.0%} of the workflow's time.",
        fix="Give each pull request a group that cancels.",
        if_it_deploys="If it deploys or publishes, skip this: a cancel could leave that half done.",
    )
    # A run whose jobs GitHub has deleted cannot show that the waste has stopped.
    chances = [one for one in attempts if not one.jobs_are_gone and groups.relations.outdated_by(one, one.last_seen_at)]
    return group_finding(
        groups,
        inputs.files,
        Kind.NO_CANCEL,
        wording,
        seen=list(seen),
        chances=chances,
        waste=Waste(outdated_at={attempt: seen[attempt] for attempt in counted}),
        treat=lambda under: _treat(under, list(seen)),
    )


def _kept_going(groups: Groups, attempts: Iterable[Attempt]) -> dict[Attempt, int]:
    """Gives the moment at which each became outdated."""
    outdated = {}
    for attempt in attempts:
        if attempt.has_known_outcome and not attempt.was_replaced and not attempt.is_from_deleted_fork:
            newer = groups.history.next_commit(attempt, attempt.last_seen_at - LANDING_SECONDS - 1)
            if newer and groups.relations.is_main_work(attempt):
                outdated[attempt] = newer.started_at
    return outdated


def _seconds_after(inputs: RuleInput, moments: Mapping[Attempt, int]) -> Counter[Attempt]:
    jobs = inputs.jobs_of(attempt.run_id for attempt in moments)
    return Counter(
        {
            attempt: sum(
                max(0, job.ended_at - max(job.started_at, moment))
                for job in jobs.get(attempt.key, ())
                if job.started_at and job.ended_at
            )
            for attempt, moment in moments.items()
        }
    )


def _treat(groups: Groups, outdated: Sequence[Attempt]) -> Treatment:
    keys, path = groups.keys, groups.history.paths[outdated[0].workflow_id]
    before = groups.trial(keys, groups.neighbours([path], keys))

    def is_cured(trial: Trial) -> bool:
        return sum(attempt in trial.cuts for attempt in outdated) >= _NEARLY_ALL * len(outdated)

    if is_cured(before):
        return declined("in a replay, today's key cancels them", is_faulty=False)
    sign = groups.relations.deploy_sign(Site(path))
    if sign and sign.is_certain:
        risk = f"{sign.clause}, and a cancel could leave that half done"
        return declined(f"{risk}. Move the other jobs to a workflow of their own", is_faulty=True)
    if "workflow_call" in keys.files[path].triggers and Site(path) not in keys.groups(path):
        reason = "other workflows can call this file, and a new group in it would act on their runs too"
        return declined(reason, is_faulty=True)
    pushes = [one for one in groups.work(outdated[0].workflow_id).attempts if one.event == "push"]
    on_side_branches = [one for one in pushes if not groups.history.events.is_on_default_branch(one)]
    candidates = cures.cancelling(keys, path, with_side_branches=bool(_kept_going(groups, on_side_branches)))
    treatment = first_that_passes(groups, before, candidates, is_cured)._replace(is_faulty=True)
    if sign and treatment.advice:
        advice = f"{treatment.advice} Check first, since {sign.clause}, and a cancel could leave that half done."
        return treatment._replace(advice=advice, change=replace(treatment.change, doubt=sign.clause))
    return treatment
