"""Corrects `replaced_by` by the workflow files, whose keys can break a tie and rule out a bystander."""

import sqlite3

from ci_history.causes.model import Attempt, started_between
from ci_history.causes.successors import SECONDS_AFTER, SECONDS_BEFORE, SECONDS_BEFORE_ON_ITS_BRANCH
from ci_history.store import successions
from ci_history.workflows.keys import Keys, Membership

MOST_RIVALS = 50  # In a larger crowd, the timing's answer stands.


def settle(db: sqlite3.Connection, victim: Attempt, keys: Keys) -> None:
    own = keys.of_run(victim)
    if own is None or not own.fits(victim.concurrency_group) or not keys.ran_under_its_file(victim):
        return
    rivals = arrivals(victim, victim.stopped_at or 0, keys)
    if len(rivals) > MOST_RIVALS:
        return
    possible = [rival for rival in rivals if not _is_ruled_out(own, rival, keys)]
    if any(rival.run_id == victim.replaced_by for rival in possible):
        return
    # A successor that is none of the rivals arrived through a job, which a workflow's key says nothing about.
    if victim.replaced_by is None or any(rival.run_id == victim.replaced_by for rival in rivals):
        sharing = {rival.run_id for rival in possible if own.is_shared_with(keys.of_run(rival))}
        is_sure = len(sharing) == len({rival.run_id for rival in possible}) == 1
        successions.set_successor(db, victim.key, sharing.pop() if is_sure else None)


def arrivals(victim: Attempt, stopped_at: int, keys: Keys) -> list[Attempt]:
    """Lists the runs that began in time to have stopped it."""
    first = max(victim.started_at, stopped_at - SECONDS_BEFORE_ON_ITS_BRANCH)
    return [
        other
        for other in started_between(keys.events.attempts, first, stopped_at + SECONDS_AFTER)
        if other.run_id != victim.run_id
        and (other.workflow_branch == victim.workflow_branch or other.started_at >= stopped_at - SECONDS_BEFORE)
    ]


def _is_ruled_out(own: Membership, rival: Attempt, keys: Keys) -> bool:
    if keys.file_of(rival) is None or not keys.ran_under_its_file(rival) or keys.has_job_groups(rival):
        return False
    theirs = keys.of_run(rival)
    return theirs is None or (theirs.is_sure and not own.is_shared_with(theirs))
