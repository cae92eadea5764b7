"""The jobs that were replaced in their own concurrency group, while the rest of their run went on."""

import json
import sqlite3
from collections import defaultdict
from dataclasses import dataclass, field

from ci_history.causes.model import Attempt


@dataclass(frozen=True)
class DroppedJob:
    """The attempts in which a job was dropped, and those in which it started."""

    dropped_in: set[tuple[int, int]] = field(default_factory=set)
    started_in: set[tuple[int, int]] = field(default_factory=set)


def dropped_jobs(db: sqlite3.Connection, attempts: list[Attempt]) -> dict[str, DroppedJob]:
    """Where a running job was cancelled too, the whole run was, and the jobs that had not started tell nothing."""
    dropped = """
        SELECT job, run_id, attempt FROM job_outcomes AS dropped
        WHERE run_id IN (SELECT value FROM json_each(?)) AND cause = 'concurrency' AND started_at IS NULL
        AND NOT EXISTS (
            SELECT 1 FROM job_outcomes WHERE run_id = dropped.run_id AND attempt = dropped.attempt
            AND conclusion = 'cancelled' AND started_at NOT NULL
        )
    """
    started = """
        SELECT job, run_id, attempt FROM job_outcomes WHERE run_id IN (SELECT value FROM json_each(?))
        AND job IN (SELECT value FROM json_each(?)) AND started_at NOT NULL AND conclusion IS NOT 'skipped'
    """
    jobs: dict[str, DroppedJob] = defaultdict(DroppedJob)
    replaced_ids = [attempt.run_id for attempt in attempts if attempt.was_replaced]
    for name, run_id, number in db.execute(dropped, (json.dumps(replaced_ids),)):
        jobs[name].dropped_in.add((run_id, number))
    if jobs:
        run_ids = [attempt.run_id for attempt in attempts]
        for name, run_id, number in db.execute(started, (json.dumps(run_ids), json.dumps(list(jobs)))):
            jobs[name].started_in.add((run_id, number))
    return dict(jobs)
