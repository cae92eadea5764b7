"""Pull request runs keep going after a newer commit has made them pointless."""

import json
from collections import Counter
from collections.abc import Iterator

from ci_history.findings.activity import activity_among
from ci_history.findings.finding import Finding, RuleInput, Unjudged
from ci_history.findings.kinds import Kind
from ci_history.queries.history import Attempt, History
from ci_history.times import HOUR, MINUTE
from ci_history.words import count

HARM = 0.2
FEWEST_SECONDS, LEAST_SHARE = HOUR, 0.05
GRACE_SECONDS = MINUTE  # a run this close to its end may finish though its group cancels

_YAML = """\
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true"""
_CAVEAT = (
    "Not if these runs deploy, publish or share state, which the API cannot tell: a cancel could leave that half done."
)


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    history = inputs.history
    for workflow_id, attempts in history.by_workflow.items():
        outdated_at = {
            one: newer.started_at
            for one in attempts
            if one.is_for_pull_request and one.has_known_outcome and (newer := history.newer_commit(one))
        }
        kept_going = {
            one: time
            for one, time in outdated_at.items()
            if not one.was_replaced and (one.ended_at or 0) - time > GRACE_SECONDS
        }
        if not kept_going:
            continue
        workflow = history.workflow(workflow_id)
        if unfetched := sum(one.lacks_green_jobs for one in attempts):
            reason = (
                f"{count(len(kept_going), 'run')} of {workflow} went on after a newer commit; what that cost takes the"
                f" jobs of {count(unfetched, 'green run')}, which are not fetched."
            )
            yield Unjudged((Kind.NO_CANCEL,), history.repo.name, workflow, reason, awaits_sync=True)
            continue
        wasted = _seconds_after(history, kept_going)
        total = sum(one.run_seconds or 0 for one in attempts)
        if wasted.total() <= max(FEWEST_SECONDS, LEAST_SHARE * total):
            continue
        sightings = [one for one in kept_going if wasted[one]]
        state = activity_among(sightings, outdated_at, history.as_of)
        yield Finding(
            kind=Kind.NO_CANCEL,
            repo=history.repo.name,
            workflow=workflow,
            title=f"{workflow} keeps running outdated pull request commits",
            figures=f"{count(len(sightings), 'run')} went on after a newer commit arrived. Cancelling them would have"
            f" saved {wasted.total() // MINUTE:,} runner min, {wasted.total() / total:.0%} of the workflow's time.",
            fix="Give each pull request a group that cancels.",
            yaml=_YAML,
            caveat=_CAVEAT,
            url=history.url(sightings[-1]),
            sightings=len(sightings),
            last_seen_at=state.last_seen_at,
            active=state.active,
        )


def _seconds_after(history: History, moments: dict[Attempt, int]) -> Counter[Attempt]:
    """The time for which each attempt's jobs ran after the moment."""
    attempts = {(one.run_id, one.number): one for one in moments}
    query = """
        SELECT run_id, attempt, strftime('%s', ended_at) + 0, run_seconds FROM job_outcomes
        WHERE run_id IN (SELECT value FROM json_each(?)) AND run_seconds > 0
    """
    seconds: Counter[Attempt] = Counter()
    for run_id, number, ended_at, ran in history.db.execute(query, (json.dumps([key[0] for key in attempts]),)):
        if attempt := attempts.get((run_id, number)):
            seconds[attempt] += min(ran, max(0, ended_at - moments[attempt]))
    return seconds
