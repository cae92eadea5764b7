"""All that the rules know of one repository. app/ reads it beforehand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ci_history.analysis.files import Files
from ci_history.analysis.groups.groups import Groups
from ci_history.analysis.groups.work import JobsOf
from ci_history.analysis.history import History
from ci_history.analysis.timing.judge import Judgement
from ci_history.causes.model import Attempt
from ci_history.queries.dropped_jobs import DroppedJob
from ci_history.queries.runners import RunnerFailure


class TroubledRunner(NamedTuple):
    labels: str
    failures: Sequence[RunnerFailure]  # These are in order of ending.
    clean_end_times: Sequence[int]
    first_failed_at: int  # This is of all stored history.


class Waiter(NamedTuple):
    """An attempt that has waited for over a day. It may have begun before the period."""

    attempt: Attempt
    later: Sequence[Attempt]  # These are its workflow's, on every branch.
    dropped_jobs: Mapping[str, DroppedJob]


@dataclass(frozen=True)
class RuleInput:
    history: History
    files: Files
    judgements: Sequence[Judgement]
    groups: Groups
    jobs_of: JobsOf
    troubled_runners: Sequence[TroubledRunner] = ()
    waiters: Sequence[Waiter] = ()  # The oldest comes first.
    refusals: Mapping[Attempt, str] = field(default_factory=dict)  # This is GitHub's message for each blocked attempt.
