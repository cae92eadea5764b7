"""The minutes that GitHub would bill for jobs: each job's time, rounded up to a whole minute."""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Collection, Mapping

from ci_history.queries.attempts import Attempt
from ci_history.times import MINUTE

RunnerMinutes = Counter[str | None]  # The key is a job's labels, or None where those are not fetched yet.

BILLED_MINUTES = "coalesce(sum((run_seconds + 59) / 60), 0)"


def of_jobs(db: sqlite3.Connection, job_ids: Collection[int]) -> RunnerMinutes:
    query = f"""
        SELECT runner, {BILLED_MINUTES} FROM job_outcomes
        WHERE job_id IN (SELECT value FROM json_each(?)) GROUP BY runner
    """
    return Counter(dict(db.execute(query, (json.dumps(list(job_ids)),))))


def of_replaced(db: sqlite3.Connection, attempts: Collection[Attempt]) -> RunnerMinutes:
    """Counts the jobs that concurrency cancelled in these attempts."""
    query = f"""
        SELECT runner, {BILLED_MINUTES} FROM json_each(?) AS wanted CROSS JOIN job_outcomes
        WHERE run_id = json_extract(wanted.value, '$[0]') AND attempt = json_extract(wanted.value, '$[1]')
        AND cause NOT NULL AND cause = 'concurrency' GROUP BY runner
    """
    keys = [attempt.key for attempt in attempts if attempt.ran_a_job]
    return Counter(dict(db.execute(query, (json.dumps(keys),))))


def saved_by_cancelling(db: sqlite3.Connection, moments: Mapping[Attempt, int]) -> RunnerMinutes:
    """Counts what would not have been billed, had each attempt been cancelled at the moment given for it."""
    cancel_times = {attempt.key: moment for attempt, moment in moments.items()}
    query = """
        SELECT run_id, attempt, runner, strftime('%s', ended_at) + 0, run_seconds FROM job_outcomes
        WHERE run_id IN (SELECT value FROM json_each(?)) AND run_seconds > 0
    """
    saved: RunnerMinutes = Counter()
    run_ids = json.dumps([attempt.run_id for attempt in moments])
    for run_id, number, runner, ended_at, seconds in db.execute(query, (run_ids,)):
        cancel_at = cancel_times.get((run_id, number))
        if cancel_at is not None and ended_at > cancel_at:
            seconds_until_then = max(0, seconds - (ended_at - cancel_at))
            saved[runner] += math.ceil(seconds / MINUTE) - math.ceil(seconds_until_then / MINUTE)
    return saved
