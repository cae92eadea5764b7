"""Finds the timeouts that a period's counts may miss."""

import json
import sqlite3
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ci_history.causes.messages import ECHOES, EXIT_CODE
from ci_history.causes.vocabulary import Cause
from ci_history.queries.selection import TIMED_OUT, Selection
from ci_history.queries.totals import Totals
from ci_history.store import open_jobs
from ci_history.times import DAY, HOUR, WEEK

IS_AN_UNKNOWN_ERROR = f"level = 'failure' AND message NOT IN {ECHOES} AND message NOT GLOB '{EXIT_CODE} *'"
ORDINARY_RUN_SECONDS = 6 * HOUR
_LONGEST_RUN_SECONDS = 35 * DAY  # GitHub ends any run by then, and allows no re-run.


class Stop(NamedTuple):
    """One attempt, with the last of its jobs that stopped in that way."""

    repo: str
    workflow_id: int
    job: str
    at: int
    url: str

    def is_recent(self, now: int) -> bool:
        return now - self.at <= WEEK


@dataclass
class BlindSpots:
    unknown_errors: list[Stop] = field(default_factory=list)
    early_timeouts: list[Stop] = field(default_factory=list)  # They fell in the period, in runs from before it.
    open_timeouts: list[Stop] = field(default_factory=list)  # Their runs have not ended.
    unseen_runs: int = 0  # These have gone on for longer than is ordinary, and their jobs are not fetched.


def by_repo(db: sqlite3.Connection, selection: Selection, totals: Totals) -> dict[str, BlindSpots]:
    spots: dict[str, BlindSpots] = defaultdict(BlindSpots)
    for stop in unknown_errors(db, selection, totals):
        spots[stop.repo].unknown_errors.append(stop)
    earlier = replace(selection, since=max(0, selection.since - _LONGEST_RUN_SECONDS), until=selection.since)
    for stop in _stops(db, earlier, f"{TIMED_OUT} AND ended_at >= :until"):
        if stop.at < selection.until:
            spots[stop.repo].early_timeouts.append(stop)
    for coverage in totals.coverage:
        repo = coverage.repo
        if not coverage.is_finished and (runs := open_jobs.unfinished(db, repo.id, selection.until)):
            wanted = replace(earlier.only(repo.name), until=selection.until)
            _add_unfinished(db, spots[repo.name], wanted, runs, selection.since, repo.synced_at or 0)
    return spots


def unknown_errors(db: sqlite3.Connection, selection: Selection, totals: Totals) -> list[Stop]:
    condition = f"""
        cause = 'unknown' AND EXISTS (SELECT 1 FROM annotations WHERE job_id = job.job_id AND {IS_AN_UNKNOWN_ERROR})
        AND (SELECT cause FROM attempts WHERE run_id = job.run_id AND number = job.attempt) = 'unknown'
    """
    return _stops(db, selection, condition) if totals.count(Cause.UNKNOWN) else []


def infers_without_annotations(db: sqlite3.Connection, selection: Selection) -> bool:
    condition = "basis = 'inferred' AND (SELECT annotations FROM jobs WHERE id = job_id) != 'read'"
    has_any = db.execute("SELECT 1 FROM jobs WHERE inferred_cause IS NOT NULL LIMIT 1").fetchone()
    return bool(has_any and _stops(db, selection, condition))


def _stops(db: sqlite3.Connection, selection: Selection, condition: str) -> list[Stop]:
    query = f"""
        SELECT repo, workflow_id, job, strftime('%s', max(coalesce(ended_at, created_at))) + 0 AS at, url
        FROM job_outcomes AS job WHERE {selection.where} AND cause NOT NULL AND {condition}
        GROUP BY run_id, attempt ORDER BY at
    """
    return list(map(Stop._make, db.execute(query, selection.params)))


def _add_unfinished(
    db: sqlite3.Connection,
    spots: BlindSpots,
    wanted: Selection,
    runs: list[open_jobs.LongRun],
    since: int,
    synced_at: int,
) -> None:
    query = f"""
        SELECT run_id, workflow_id, url FROM run_outcomes
        WHERE run_id IN (SELECT value FROM json_each(:ids)) AND {wanted.where}
    """
    rows = db.execute(query, wanted.params | {"ids": json.dumps([run.run_id for run in runs])})
    matching = {run_id: (workflow_id, url) for run_id, workflow_id, url in rows}
    for run in (run for run in runs if run.run_id in matching):
        workflow_id, url = matching[run.run_id]
        if timeouts := [job for job in run.jobs if job.may_have_timed_out and (job.since or since) >= since]:
            spots.open_timeouts.append(
                Stop(wanted.repos[0], workflow_id, timeouts[-1].name, timeouts[-1].since or since, url)
            )
        elif run.peeked_at is None and since - DAY <= run.started_at <= synced_at - ORDINARY_RUN_SECONDS:
            spots.unseen_runs += 1
