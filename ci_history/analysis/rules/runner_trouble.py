"""One pool of runners keeps losing jobs, or not taking them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ci_history.analysis.activity import activity
from ci_history.analysis.finding import Finding, FindingKey, Unjudged, Waste, Wording
from ci_history.analysis.history import History
from ci_history.analysis.kinds import Kind
from ci_history.analysis.rule_input import RuleInput
from ci_history.causes.vocabulary import Cause
from ci_history.queries.attempts import Attempt
from ci_history.queries.runners import RunnerFailure
from ci_history.times import DAY
from ci_history.words import count

FEWEST_RUNS, FEWEST_DAYS = 3, 2

_TITLES = {Cause.RUNNER_LOST: "died during", Cause.NO_RUNNER: "never came for"}
_WHAT = {Cause.RUNNER_LOST: "lost the runner", Cause.NO_RUNNER: "got no runner"}
_FIXES = {
    Cause.RUNNER_LOST: "Look at that pool for preemption, scale-down and memory limits. A hosted runner is mostly"
    " lost to a job that uses up its memory or disk.",
    Cause.NO_RUNNER: "Check that the pool is online, large enough and has these labels. For hosted runners, check"
    " the account's limit on concurrent jobs and GitHub's status page.",
}


@dataclass(frozen=True)
class RunnerTrouble:
    runner: str
    runs: int
    days: int
    failures_by_cause: Counter[Cause]
    failures_by_job: Counter[str]

    def wording(self) -> Wording:
        causes = self.failures_by_cause.most_common()
        jobs = " and ".join(f"{count(number, 'job')} {_WHAT[cause]}" for cause, number in causes)
        what = " or ".join(_TITLES[cause] for cause, _ in causes)
        return Wording(
            title=f"{self.runner} runners {what} {count(self.runs, 'run')}{self._usual_job()}",
            title_once_fixed=f"{self.runner} runners are reliable again",
            figures=f"{jobs}, on {self.days} different days.",
            fix=" ".join(_FIXES[cause] for cause, _ in causes),
        )

    def _usual_job(self) -> str:
        [(job, times)] = self.failures_by_job.most_common(1)
        failures = self.failures_by_job.total()
        if times <= failures / 2:
            return ""
        return f', {"always" if times == failures else "mostly"} in the job "{job}"'


def is_troubled(failures: list[RunnerFailure]) -> bool:
    return _runs(failures) >= FEWEST_RUNS and _days(failures) >= FEWEST_DAYS


def sighting_times(failures: list[RunnerFailure]) -> list[int]:
    """An attempt is one sighting, at the time of its last failure."""
    return list({(failure.run_id, failure.attempt): failure.ended_at for failure in failures}.values())


def maybe_clean(history: History, failures: list[RunnerFailure]) -> list[Attempt]:
    """Lists the attempts that ran jobs and had none of these failures, newest first."""
    failed = {(failure.run_id, failure.attempt) for failure in failures}
    spared = [
        attempt
        for attempt in history.attempts
        if attempt.run_seconds and (attempt.run_id, attempt.number) not in failed
    ]
    return sorted(spared, key=lambda attempt: -(attempt.ended_at or 0))


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    history = inputs.history
    struck = [attempt for attempt in history.attempts if attempt.cause in (Cause.RUNNER_LOST, Cause.NO_RUNNER)]
    if len(struck) >= FEWEST_RUNS and any(attempt.awaits_job_list for attempt in struck):
        reason = "Some jobs lost their runners or got none. Which runners? That is not fetched yet."
        yield Unjudged((Kind.RUNNER_TROUBLE,), history.repo.name, None, reason, awaits_sync=True)
    for runner in inputs.troubled_runners:
        failures = runner.failures
        facts = RunnerTrouble(
            runner=runner.labels,
            runs=_runs(failures),
            days=_days(failures),
            failures_by_cause=Counter(failure.cause for failure in failures),
            failures_by_job=Counter(failure.job for failure in failures),
        )
        sightings = sighting_times(failures)
        state = activity(sightings, runner.clean_end_times, history.as_of)
        workflow_ids = {failure.workflow_id for failure in failures}
        if doubt := state.doubt(attempt for attempt in history.attempts if attempt.workflow_id in workflow_ids):
            reason = f"{facts.wording().title}. {doubt}"
            yield Unjudged(
                (Kind.RUNNER_TROUBLE,), history.repo.name, None, reason, awaits_sync=True, runner=runner.labels
            )
            continue
        yield Finding(
            key=FindingKey(Kind.RUNNER_TROUBLE, history.repo.name, runner=runner.labels),
            workflow=None,
            facts=facts,
            url=failures[-1].url,
            sightings=len(sightings),
            activity=state,
            waste=Waste(job_ids=[failure.job_id for failure in failures]),
        )


def _runs(failures: list[RunnerFailure]) -> int:
    return len({failure.run_id for failure in failures})


def _days(failures: list[RunnerFailure]) -> int:
    return len({failure.ended_at // DAY for failure in failures})
