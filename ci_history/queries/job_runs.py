"""The runs of jobs by name, whether or not they have ever timed out."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ci_history.causes.vocabulary import Cause
from ci_history.queries.attempts import Attempt
from ci_history.queries.job_times import Execution
from ci_history.queries.selection import BRANCH_LABEL, TIMED_OUT, Selection
from ci_history.queries.workflow_files import JobKey

_GREEN = f"coalesce(strftime('%s', ended_at), 0) + 0, run_seconds, job_id, run_id, coalesce({BRANCH_LABEL}, ''), runner"


class Green(NamedTuple):
    """One green run of a job. These sort in order of ending."""

    ended_at: int
    seconds: int
    job_id: int
    run_id: int
    branch: str  # A fork's is OWNER:BRANCH.
    runner: str

    @property
    def execution(self) -> Execution:
        return Execution(self.ended_at, self.seconds, self.job_id, self.run_id)


class GreenTally(NamedTuple):
    job: str
    runner: str
    runs: int
    longest_seconds: int


@dataclass
class JobRuns:
    greens: list[Green] = field(default_factory=list)  # These are in order of ending.
    timeouts: int = 0  # These are at the job's own limit, not a step's.


def of_every_job(db: sqlite3.Connection, selection: Selection) -> dict[JobKey, JobRuns]:
    """Leaves out what never got a runner: skipped jobs, and the checks that test reporters add to a job list."""
    query = f"""
        SELECT workflow_id, job, conclusion, cause, {_GREEN} FROM job_outcomes
        WHERE {selection.where} AND conclusion != 'skipped'
        AND (started_at NOT NULL AND run_seconds NOT NULL AND runner NOT NULL OR {TIMED_OUT})
    """
    jobs: dict[JobKey, JobRuns] = defaultdict(JobRuns)
    for workflow_id, name, conclusion, cause, *green in db.execute(query, selection.params):
        runs = jobs[workflow_id, name]
        if cause == Cause.JOB_TIMEOUT:
            runs.timeouts += 1
        elif conclusion == "success":
            runs.greens.append(Green(*green))
    for runs in jobs.values():
        runs.greens.sort()
    return dict(jobs)


def filtered_and_not(
    db: sqlite3.Connection, selection: Selection
) -> tuple[dict[JobKey, JobRuns], dict[JobKey, JobRuns]]:
    """Gives `of_every_job` with the filters, and then without."""
    jobs = of_every_job(db, selection)
    return jobs, of_every_job(db, replace(selection, filters={})) if selection.filters else jobs


def some_greens(
    db: sqlite3.Connection, selection: Selection, jobs: Collection[JobKey], most: int, *, earliest: bool = False
) -> dict[JobKey, list[Green]]:
    """Gives each job's latest green runs, or its earliest, in order of ending. It reads no further than it must."""
    query = f"""
        SELECT job, {_GREEN} FROM (
            SELECT run_id AS its_run, number, started_at AS began_at FROM attempts
            WHERE workflow_id = :workflow_id AND started_at >= :first
        ) CROSS JOIN job_outcomes ON run_id = its_run AND attempt = number
        WHERE {selection.where} AND job IN (SELECT value FROM json_each(:jobs))
        AND conclusion = 'success' AND started_at NOT NULL AND run_seconds NOT NULL AND runner NOT NULL
        ORDER BY began_at {"ASC" if earliest else "DESC"}
    """
    greens: dict[JobKey, list[Green]] = {key: [] for key in jobs}
    for workflow_id in {workflow_id for workflow_id, _ in jobs}:
        lacking = {name for its_workflow, name in jobs if its_workflow == workflow_id}
        wanted = {"workflow_id": workflow_id, "first": selection.since, "jobs": json.dumps(sorted(lacking))}
        with closing(db.execute(query, selection.params | wanted)) as rows:
            for name, *green in rows:
                if name in lacking:
                    greens[workflow_id, name].append(Green(*green))
                if len(greens[workflow_id, name]) == most:
                    lacking.discard(name)
                if not lacking:
                    break
    return {key: sorted(found) for key, found in greens.items()}


def tally_greens(db: sqlite3.Connection, attempts: Sequence[Attempt], names: Collection[str]) -> list[GreenTally]:
    """Sums up the green runs of these jobs in these attempts."""
    query = """
        SELECT name, runner, count(*), max(run_seconds) FROM json_each(?) AS wanted
        CROSS JOIN jobs ON run_id = json_extract(wanted.value, '$[0]') AND attempt = json_extract(wanted.value, '$[1]')
        WHERE name IN (SELECT value FROM json_each(?)) AND conclusion = 'success'
        AND NOT is_copy AND started_at NOT NULL AND run_seconds NOT NULL
        GROUP BY name, runner
    """
    keys = json.dumps([attempt.key for attempt in attempts])
    return [GreenTally(*row) for row in db.execute(query, (keys, json.dumps(list(names))))]
