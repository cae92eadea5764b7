"""How long each job took, run by run, against its limit."""

import math
import sqlite3
from collections import defaultdict
from dataclasses import dataclass

from ci_history.analysis.finding import Finding
from ci_history.analysis.limit_rows import LimitRow, limit_rows
from ci_history.analysis.rule_input import RuleInput
from ci_history.causes.vocabulary import Cause
from ci_history.queries import job_runs
from ci_history.queries.job_times import Execution
from ci_history.queries.selection import Selection
from ci_history.queries.workflow_files import JobKey

MOST_PASSES = 300  # A chart has no room for more.


@dataclass(frozen=True)
class JobDurations:
    row: LimitRow
    passes: list[Execution]  # These are of the slowest leg, and a sample past MOST_PASSES.
    timeouts: list[Execution]  # These are of every leg, at the job's own limit.


def read_durations(
    db: sqlite3.Connection, selection: Selection, inputs: RuleInput, findings: list[Finding]
) -> list[JobDurations]:
    jobs, unfiltered = job_runs.filtered_and_not(db, selection.only(inputs.history.repo.name))
    timeouts: dict[JobKey, list[Execution]] = defaultdict(list)
    for limit in inputs.time_limits:
        if limit.cause is Cause.JOB_TIMEOUT:
            timeouts[limit.workflow_id, limit.job] += limit.timeouts
    return [
        JobDurations(
            row=row,
            passes=sample([green.execution for green in jobs[row.keys[0]].greens]),
            timeouts=sorted(timeout for key in row.keys for timeout in timeouts[key]),
        )
        for row in limit_rows(inputs, findings, jobs, unfiltered)
    ]


def sample(passes: list[Execution]) -> list[Execution]:
    """Takes them at even steps. The longest is always kept, since it shows how near the limit came."""
    if len(passes) <= MOST_PASSES:
        return passes
    longest = max(passes, key=lambda one: one.seconds)
    return sorted({longest, *passes[:: math.ceil(len(passes) / (MOST_PASSES - 1))]})
