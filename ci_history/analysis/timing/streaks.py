"""Finds a job's latest row of timeouts, and the commits between which it began."""

from collections.abc import Sequence
from typing import NamedTuple

from ci_history.analysis.timing.overruns import Overrun
from ci_history.analysis.timing.series import JobSeries, Leg
from ci_history.queries.executions import Execution

FEWEST_IN_A_ROW = 3


class Streak(NamedTuple):
    timeouts: Sequence[Overrun]
    last_good: Execution | None
    passes_since: Sequence[Execution]
    is_in_doubt: bool  # It is long enough only if the job did not pass in runs that are not fetched.


def latest_streak(series: JobSeries, leg: Leg, timeouts: Sequence[Overrun]) -> Streak | None:
    """Looks at the default branch alone, which no other branch can mend, and then at all branches together."""
    if len(timeouts) < FEWEST_IN_A_ROW:
        return None
    # GraphQL shows a timeout before its attempt's job list is fetched.
    shown = {one.run.run_id for one in timeouts if one.run.runner is None}
    unfetched = [attempt for attempt in leg.unfetched if attempt.run_id not in shown]
    default_branch = series.history.repo.default_branch
    on_default = _latest_row(
        series,
        [run for run in leg.runs if run.branch == default_branch and series.is_on_default_branch(run)],
        timeouts,
        [attempt.started_at for attempt in unfetched if attempt.branch == default_branch],
    )
    anywhere = _latest_row(series, leg.runs, timeouts, [attempt.started_at for attempt in unfetched])
    if anywhere and len({(one.run.is_fork, one.run.branch) for one in anywhere.timeouts}) < 2:
        anywhere = None  # One pull request may simply have broken the job.
    rows = [row for row in (on_default, anywhere) if row]
    return max(rows, key=lambda row: (not row.passes_since, not row.is_in_doubt, len(row.timeouts)), default=None)


def _latest_row(
    series: JobSeries, runs: Sequence[Execution], timeouts: Sequence[Overrun], unfetched: Sequence[int]
) -> Streak | None:
    by_job = {one.run.job_id: one for one in timeouts}
    row: list[Overrun] = []
    breaker = None
    for run in reversed(runs):
        if run.job_id in by_job:
            row.append(by_job[run.job_id])
        elif row and _got_past(series, run, row[-1]):
            breaker = run
            break
    if len(row) < FEWEST_IN_A_ROW:
        return None
    row.reverse()
    later = [run for run in runs if run.passed and run.started_at > row[-1].run.started_at]
    if any(series.is_on_default_branch(one.run) for one in row):
        later = [run for run in later if not run.is_fork and not series.side_branch(run)]
    # The row is sure only back to the latest attempt in which the job may have passed unseen.
    end = later[0].started_at if later else series.history.as_of
    unsure_until = max((at for at in unfetched if at < end), default=0)
    sure = [one for one in row if one.run.started_at > unsure_until]
    is_in_doubt = len(sure) < FEWEST_IN_A_ROW
    is_whole = breaker is not None and breaker.passed and breaker.started_at > unsure_until
    return Streak(row if is_in_doubt else sure, breaker if is_whole else None, later, is_in_doubt)


def _got_past(series: JobSeries, run: Execution, timeout: Overrun) -> bool:
    """A run that failed before it got that far does not break the row."""
    if run.conclusion != "failure" or timeout.step is None:
        return run.passed
    [steps] = series.steps.of([run])
    return any(step.name == timeout.step.name and step.conclusion == "success" for step in steps)
