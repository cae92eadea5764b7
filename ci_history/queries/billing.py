"""The time that jobs ran, and the minutes that GitHub would bill: each job's time, rounded up to a whole minute."""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ci_history.causes.model import Attempt
from ci_history.causes.vocabulary import Cause
from ci_history.times import MINUTE

BILLED_MINUTES = "coalesce(sum((run_seconds + 59) / 60), 0)"


@dataclass(frozen=True)
class Usage:
    seconds: int = 0
    # The key is a job's labels, or None where those are not fetched yet.
    billed_minutes: Counter[str | None] = field(default_factory=Counter)

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.seconds + other.seconds, self.billed_minutes + other.billed_minutes)


def of_jobs(db: sqlite3.Connection, job_ids: Collection[int], other_than: Collection[Cause] = ()) -> Usage:
    causes = ", ".join(f"'{cause}'" for cause in other_than)
    jobs = f"job_outcomes WHERE job_id IN (SELECT value FROM json_each(?)) AND coalesce(cause, '') NOT IN ({causes})"
    return _usage(db, jobs, list(job_ids))


def of_replaced(db: sqlite3.Connection, attempts: Collection[Attempt]) -> Usage:
    """Counts the jobs that concurrency cancelled in these attempts."""
    jobs = """
        json_each(?) AS wanted CROSS JOIN job_outcomes
        WHERE run_id = json_extract(wanted.value, '$[0]') AND attempt = json_extract(wanted.value, '$[1]')
        AND cause NOT NULL AND cause = 'concurrency'
    """
    return _usage(db, jobs, [attempt.key for attempt in attempts if attempt.ran_a_job])


def saved_by_cancelling(db: sqlite3.Connection, moments: Mapping[Attempt, int]) -> Usage:
    """Counts what would not have run, had each attempt been cancelled at the moment given for it."""
    cancel_times = {attempt.key: moment for attempt, moment in moments.items()}
    query = """
        SELECT run_id, attempt, runner, strftime('%s', ended_at) + 0, run_seconds FROM job_outcomes
        WHERE run_id IN (SELECT value FROM json_each(?)) AND run_seconds > 0
    """
    saved_seconds, saved_minutes = 0, Counter[str | None]()
    run_ids = json.dumps([attempt.run_id for attempt in moments])
    for run_id, number, runner, ended_at, seconds in db.execute(query, (run_ids,)):
        cancel_at = cancel_times.get((run_id, number))
        if cancel_at is not None and ended_at > cancel_at:
            seconds_until_then = max(0, seconds - (ended_at - cancel_at))
            saved_seconds += seconds - seconds_until_then
            saved_minutes[runner] += math.ceil(seconds / MINUTE) - math.ceil(seconds_until_then / MINUTE)
    return Usage(saved_seconds, saved_minutes)


def _usage(db: sqlite3.Connection, jobs: str, wanted: Sequence[object]) -> Usage:
    query = f"SELECT runner, coalesce(sum(run_seconds), 0), {BILLED_MINUTES} FROM {jobs} GROUP BY runner"
    rows = db.execute(query, (json.dumps(wanted),)).fetchall() if wanted else []
    return Usage(sum(seconds for _, seconds, _ in rows), Counter({runner: minutes for runner, _, minutes in rows}))
