"""All that the rules know of one repository. app/rule_inputs.py reads it beforehand."""

from collections import Counter
from dataclasses import dataclass

from ci_history.analysis.files import Files, NearJob
from ci_history.analysis.history import History
from ci_history.analysis.time_limits import TimeLimit
from ci_history.queries.attempts import Attempt, WorkflowRuns
from ci_history.queries.dropped_jobs import DroppedJob
from ci_history.queries.runners import RunnerFailure


@dataclass(frozen=True)
class TroubledRunner:
    labels: str
    failures: list[RunnerFailure]
    clean_end_times: list[int]  # There are only as many of the newest as decide whether it is still in trouble.


@dataclass(frozen=True)
class RuleInput:
    history: History
    time_limits: list[TimeLimit]
    files: Files
    near_jobs: list[NearJob]
    troubled_runners: list[TroubledRunner]
    # These attempts have waited for over a day, oldest first. They may have begun before the period.
    waiters: list[Attempt]
    # These are keyed by workflow id, as are the jobs that were dropped in those runs.
    runs_since_waiters: dict[int, WorkflowRuns]
    dropped_jobs: dict[int, dict[str, DroppedJob]]
    # This is how long the jobs of a pull request's attempt ran on after a newer commit had arrived.
    outdated_seconds: Counter[Attempt]
    # These are keyed by workflow id, in order of starting. They include the twins that a filter leaves out.
    possible_twins: dict[int, list[Attempt]]
    # This is GitHub's message for each blocked attempt that has one.
    refusals: dict[Attempt, str]
