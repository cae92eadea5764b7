"""One pool of runners keeps losing jobs, or not taking them."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from typing import NamedTuple

from ci_history.causes.vocabulary import Cause
from ci_history.findings.activity import activity_from_newest
from ci_history.findings.finding import Finding, RuleInput, Unjudged
from ci_history.findings.kinds import Kind
from ci_history.queries.history import History
from ci_history.times import DAY
from ci_history.words import count

HARM = 2.0
FEWEST_RUNS, FEWEST_DAYS = 3, 2

_WHAT = {Cause.RUNNER_LOST: "lost the runner", Cause.NO_RUNNER: "got no runner"}
_FIXES = {
    Cause.RUNNER_LOST: "Look at that pool for preemption, scale-down and memory limits. A hosted runner is mostly"
    " lost to a job that uses up its memory or disk.",
    Cause.NO_RUNNER: "Check that the pool is online, large enough and has these labels. For hosted runners, check"
    " the account's limit on concurrent jobs and GitHub's status page.",
}


class _Strike(NamedTuple):
    at: int
    run_id: int
    attempt: int
    workflow_id: int
    cause: Cause
    job: str
    url: str


def find(inputs: RuleInput) -> Iterator[Finding | Unjudged]:
    history = inputs.history
    troubled = {
        runner: strikes
        for runner, strikes in _strikes(history).items()
        if len({one.run_id for one in strikes}) >= FEWEST_RUNS
        and len({one.at // DAY for one in strikes}) >= FEWEST_DAYS
    }
    for runner, strikes in troubled.items():
        struck = {(one.run_id, one.attempt): one.at for one in strikes}
        state = activity_from_newest(struck.values(), _clean_attempts(history, runner, struck), history.as_of)
        title = f"Runners labelled {runner} let down {count(len({one.run_id for one in strikes}), 'run')}"
        workflows = {one.workflow_id for one in strikes}
        if doubt := state.doubt(one for one in history.attempts if one.workflow_id in workflows):
            yield Unjudged((Kind.RUNNER_TROUBLE,), history.repo.name, None, f"{title}; {doubt}.", True, runner)
            continue
        causes = Counter(one.cause for one in strikes)
        jobs = " and ".join(f"{count(number, 'job')} {_WHAT[cause]}" for cause, number in causes.most_common())
        job, times = Counter(one.job for one in strikes).most_common(1)[0]
        mostly = f"; the job was {job} {times:,} times" if times > max(1, len(strikes) / 2) else ""
        yield Finding(
            kind=Kind.RUNNER_TROUBLE,
            repo=history.repo.name,
            workflow=None,
            title=title,
            figures=f"{jobs}, on {len({one.at // DAY for one in strikes})} days{mostly}.",
            fix=" ".join(_FIXES[cause] for cause, _ in causes.most_common()),
            yaml=None,
            url=strikes[-1].url,
            sightings=len(struck),
            last_seen_at=state.last_seen_at,
            active=state.active,
            runner=runner,
        )


def _strikes(history: History) -> dict[str, list[_Strike]]:
    query = f"""
        SELECT runner, strftime('%s', coalesce(ended_at, created_at)) + 0, run_id, attempt, workflow_id, cause, job, url
        FROM job_outcomes WHERE {history.selection.where} AND cause NOT NULL
        AND cause IN ('runner_lost', 'no_runner') AND runner != '' ORDER BY 2
    """
    strikes = defaultdict(list)
    for runner, *row in history.db.execute(query, history.selection.params):
        strikes[runner].append(_Strike(*row))
    return strikes


def _clean_attempts(history: History, runner: str, struck: Container[tuple[int, int]]) -> Iterator[int]:
    """Newest first: the ends of the attempts in which a job on that runner came to its own end."""
    query = """
        SELECT 1 FROM job_outcomes WHERE run_id = ? AND attempt = ? AND runner = ?
        AND conclusion IN ('success', 'failure') AND cause IS NULL
    """
    for one in sorted((one for one in history.attempts if one.run_seconds), key=lambda one: -(one.ended_at or 0)):
        key = one.run_id, one.number
        if key not in struck and history.db.execute(query, (*key, runner)).fetchone():
            yield one.ended_at or 0
