"""One pool of runners keeps losing jobs, or not taking them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ci_history.analysis.finding import NOT_IN_A_FILE, About, Finding, Sighting, Unjudged, Waste, finding_id
from ci_history.analysis.kinds import Kind
from ci_history.analysis.life import life_of
from ci_history.analysis.rule_input import RuleInput, TroubledRunner
from ci_history.causes.vocabulary import Cause
from ci_history.queries.runners import RunnerFailure
from ci_history.times import DAY, MINUTE
from ci_history.words import count, duration

FEWEST_RUNS, FEWEST_DAYS = 3, 2
FEWEST_WAITS = 2
LONG_WAIT_SECONDS = 15 * MINUTE
LONG_WAIT_FACTOR = 10  # This is a multiple of the longest that any sibling waited.

_TITLES = {Cause.RUNNER_LOST: "died during", Cause.NO_RUNNER: "never came for"}
_WHAT = {Cause.RUNNER_LOST: "lost the runner", Cause.NO_RUNNER: "got no runner"}
_FIXES = {
    Cause.RUNNER_LOST: "Look at that pool for preemption, scale-down and memory limits. A hosted runner is mostly"
    " lost to a job that uses up its memory or disk.",
    Cause.NO_RUNNER: "Check that the pool is online, large enough and has these labels. For hosted runners, check"
    " the account's limit on concurrent jobs and GitHub's status page.",
}
_WRONG_LABEL = "Check the label in runs-on: it may be misspelt or retired, or its runners may be offline."


def is_long(wait: RunnerFailure) -> bool:
    return wait.waited_seconds >= max(LONG_WAIT_SECONDS, LONG_WAIT_FACTOR * wait.siblings_seconds)


def is_troubled(failures: Sequence[RunnerFailure]) -> bool:
    in_vain = [failure for failure in failures if failure.waited_seconds]
    return (_runs(failures) >= FEWEST_RUNS and _days(failures) >= FEWEST_DAYS) or _runs(in_vain) >= FEWEST_WAITS


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    history = inputs.history
    struck = [attempt for attempt in history.attempts if attempt.cause in (Cause.RUNNER_LOST, Cause.NO_RUNNER)]
    if len(struck) >= FEWEST_RUNS and any(attempt.awaits_job_list for attempt in struck):
        reason = "Some jobs lost their runners or got none. Which runners? That is not fetched yet."
        yield Unjudged((Kind.RUNNER_TROUBLE,), history.about(), reason, awaits_sync=True)
    for runner in inputs.troubled_runners:
        finding = _finding(inputs, runner)
        if finding.life.may_be_fixed:
            reason = f"{finding.title}. It may be fixed, but the jobs of the passing runs since then are not fetched."
            yield Unjudged((Kind.RUNNER_TROUBLE,), finding.about, reason, awaits_sync=True)
        else:
            yield finding


def _finding(inputs: RuleInput, runner: TroubledRunner) -> Finding:
    history, failures = inputs.history, runner.failures
    # An attempt is one sighting, at the time of its last failure.
    sightings = {
        (one.run_id, one.attempt): Sighting(one.ended_at, one.run_id, one.attempt, one.job_id) for one in failures
    }
    times = [sighting.at for sighting in sightings.values()]
    workflow_ids = {failure.workflow_id for failure in failures}
    unfetched = [
        one.started_at
        for one in history.attempts
        if one.workflow_id in workflow_ids and one.is_green_with_unfetched_jobs
    ]
    causes = Counter(failure.cause for failure in failures).most_common()
    jobs = " and ".join(f"{count(number, 'job')} {_WHAT[cause]}" for cause, number in causes)
    figures, fix = f"{jobs}, on {count(_days(failures), 'day')}.", " ".join(_FIXES[cause] for cause, _ in causes)
    mended = None
    if all(failure.waited_seconds for failure in failures):
        longest = duration(max(failure.waited_seconds for failure in failures))
        figures = f"{count(len(failures), 'job')} waited up to {longest}, and no job got such a runner meanwhile."
        fix = _WRONG_LABEL
        mended = "a runner has taken that label since" if max(runner.clean_end_times, default=0) > max(times) else None
    what = " or ".join(_TITLES[cause] for cause, _ in causes)
    life = life_of(times, runner.clean_end_times, history.as_of, mended=mended, unfetched=unfetched)
    return Finding(
        id=finding_id(Kind.RUNNER_TROUBLE, history.repo.id, runner.labels),
        kind=Kind.RUNNER_TROUBLE,
        about=About(repo=history.repo.name, runner=runner.labels),
        title=f"{runner.labels} runners {what} {count(_runs(failures), 'run')}{_usual_job(failures)}",
        title_once_fixed=f"{runner.labels} runners are reliable again",
        figures=figures,
        fix=fix,
        url=history.url(max(sightings.values())),
        life=life.seen_earlier(runner.first_failed_at),
        sightings=sorted(sightings.values()),
        waste=Waste(job_ids=[failure.job_id for failure in failures]),
        change=NOT_IN_A_FILE,
    )


def _usual_job(failures: Sequence[RunnerFailure]) -> str:
    [(job, times)] = Counter(failure.job for failure in failures).most_common(1)
    if times <= len(failures) / 2:
        return ""
    return f', {"always" if times == len(failures) else "mostly"} in the job "{job}"'


def _runs(failures: Sequence[RunnerFailure]) -> int:
    return len({failure.run_id for failure in failures})


def _days(failures: Sequence[RunnerFailure]) -> int:
    return len({failure.ended_at // DAY for failure in failures})
