"""A made-up repository with some everyday ailments: a hang, tight limits, a starved main, a flaky pool."""

import random
from dataclasses import dataclass, replace
from itertools import pairwise

from ci_history.demo.model import Attempt, Job, PullRequest, Repository, Run, new_id
from ci_history.demo.shop_files import FILES
from ci_history.times import DAY, HOUR, MINUTE, WEEK

NAME = "example/shop"

_FIRST_PULL_REQUEST = 101
_AUTHORS = ("example-dev", "example-tester", "example-designer")
_TITLES = (
    "Fix cart total",
    "Add gift cards",
    "Speed up search",
    "Update dependencies",
    "Retry failed payments",
    "Translate checkout",
    "Show stock levels",
)

_CANCELLED = "The operation was canceled."
_HUNG_STEP = "Install browsers"
_STEP_SHARES = {
    "Set up job": 1,
    "Run actions/checkout@v5": 2,
    "Set up the toolchain and restore its cache": 4,
    "Install dependencies": 10,
    _HUNG_STEP: 12,
    "Build": 15,
    "Run the tests with coverage": 50,
    "Upload test results and logs": 3,
    "Post Set up the toolchain and restore its cache": 1,
    "Post Run actions/checkout@v5": 1,
    "Complete job": 1,
}


@dataclass(frozen=True)
class _Plan:
    name: str
    minutes: float
    limit_minutes: int = 60
    runner: str = "ubuntu-latest"
    hangs: float = 0
    loses_runner: float = 0
    grows_from_minutes: float | None = None  # It took this long four weeks ago, and has slowed steadily.


_TESTS = [
    _Plan("lint", 2, limit_minutes=360),
    *(
        _Plan(f"test ({system}, {version})", 11, runner=f"{system}-latest")
        for system in ("ubuntu", "windows", "macos")
        for version in ("3.11", "3.12", "3.13")
    ),
]
_CI = [
    *_TESTS,
    _Plan("e2e", 7, limit_minutes=25, hangs=0.09),
    _Plan("package", 18, limit_minutes=20),
    _Plan("gpu", 9, runner="gpu,self-hosted", loses_runner=0.04),
    _Plan("integration", 14.2, limit_minutes=15, grows_from_minutes=9),
]


def build(now: int, days: int = 28, pull_requests_a_day: int = 4, seed: int = 1) -> Repository:
    """The same seed gives the same history, counted back from `now`."""
    builder = _HistoryBuilder(random.Random(seed), now)
    for day in range(1, days + 1):
        morning = now - day * DAY
        first_number = _FIRST_PULL_REQUEST + (days - day) * pull_requests_a_day
        for number in range(first_number, first_number + pull_requests_a_day):
            builder.pull_request(morning + builder.rng.randrange(20 * HOUR), number)
        for burst in range(-(-pull_requests_a_day // 5)):
            builder.merges(morning + 2 * HOUR + burst * 95 * MINUTE)
    runs = [run for run in builder.runs if run.created_at <= now]
    return Repository(NAME, runs, files=dict(FILES), pull_requests=builder.pull_requests)


class _HistoryBuilder:
    def __init__(self, rng: random.Random, now: int) -> None:
        self.rng = rng
        self.now = now
        self.runs: list[Run] = []
        self.pull_requests: dict[int, PullRequest] = {}

    def pull_request(self, opened_at: int, number: int) -> None:
        times = self._times(opened_at, self.rng.randint(1, 4), 3 * MINUTE, 55 * MINUTE)
        title, author = _TITLES[number % len(_TITLES)], _AUTHORS[number % len(_AUTHORS)]
        branch = f"{title.lower().replace(' ', '-')}-{number}"
        pushes = [Run("CI", [self._attempt(_CI, at)], branch=branch, title=title, actor=author) for at in times]
        self._cancel_in_turn(pushes, f"CI-refs/pull/{number}/merge")
        if pushes[-1].attempts[0].conclusion == "cancelled" and self.rng.random() < 0.7:
            self._rerun(pushes[-1])
        skipped = Attempt(opened_at, opened_at + 1, "skipped")
        self.runs += [*pushes, Run("Labeler", [skipped], branch=branch, sha=pushes[0].sha, title=title, actor=author)]
        self.pull_requests[number] = PullRequest(branch, opened_at, title=title, author=author, head_sha=pushes[-1].sha)

    def merges(self, first_at: int) -> None:
        times = self._times(first_at, 3, 3 * MINUTE, 6 * MINUTE)
        pushes = [Run("Main", [self._attempt(_TESTS, at)], "push", "main") for at in times]
        self._cancel_in_turn(pushes, "Main-refs/heads/main")
        # Deploys queue: the second waits behind the first, and is dropped when the third arrives.
        first = Attempt.of(times[0], [Job("deploy", times[0] + 5, 15 * MINUTE)])
        third = Attempt.of(times[2], [Job("deploy", first.ends_at + 5, 15 * MINUTE)])
        deploys = first, Attempt(times[1], times[2] + 2, "cancelled", status_until_then="pending"), third
        for push, deploy in zip(pushes, deploys, strict=True):
            self.runs += [push, Run("Deploy", [deploy], "push", "main", push.sha)]

    def _times(self, first: int, how_many: int, shortest_gap: int, longest_gap: int) -> list[int]:
        times = [first]
        while len(times) < how_many:
            times.append(times[-1] + self.rng.randint(shortest_gap, longest_gap))
        return times

    def _attempt(self, plans: list[_Plan], at: int) -> Attempt:
        return Attempt.of(at, [self._job(plan, at + self.rng.randint(3, 30)) for plan in plans])

    def _job(self, plan: _Plan, at: int) -> Job:
        seconds, luck = plan.minutes * MINUTE * self.rng.gauss(1, 0.07), self.rng.random()
        if plan.grows_from_minutes is not None:
            age = min(1, (self.now - at) / (4 * WEEK))
            minutes = plan.minutes - age * (plan.minutes - plan.grows_from_minutes)
            seconds = minutes * MINUTE * self.rng.uniform(0.98, 1.02)
        steps = {name: max(1, round(seconds * share / 100)) for name, share in _STEP_SHARES.items()}
        if luck < plan.hangs:
            steps[_HUNG_STEP] = DAY
        job = Job(plan.name, at, sum(steps.values()), runner=plan.runner, steps=tuple(steps.items()))
        if job.seconds > plan.limit_minutes * MINUTE + 20:
            message = f"The job has exceeded the maximum execution time of {plan.limit_minutes}m0s"
            _stop(job, at + plan.limit_minutes * MINUTE + 20, "cancelled", message, _CANCELLED)
        elif luck < plan.loses_runner:
            message = "The self-hosted runner lost communication with the server."
            _stop(job, at + job.seconds * 2 // 3, "failure", message)
        elif luck > 0.992:
            _stop(job, at + job.seconds * 2 // 3, "failure", "Process completed with exit code 1.")
        return job

    def _cancel_in_turn(self, pushes: list[Run], group: str) -> None:
        message = f"Canceling since a higher priority waiting request for {group} exists"
        for older, newer in pairwise(pushes):
            attempt = older.attempts[0]
            for job in attempt.jobs:
                if job.ends_at > newer.created_at + 20:
                    _stop(job, newer.created_at + self.rng.randint(2, 15), "cancelled", message, _CANCELLED)
            older.attempts[0] = Attempt.of(attempt.starts_at, attempt.jobs)

    def _rerun(self, run: Run) -> None:
        """Only the jobs that did not pass; the rest are copied over, as GitHub does."""
        at = run.attempts[0].ends_at + self.rng.randint(5 * MINUTE, HOUR)
        jobs = [
            replace(job, id=new_id()) if job.conclusion == "success" else self._job(plan, at + 10)
            for plan, job in zip(_CI, run.attempts[0].jobs, strict=True)
        ]
        run.attempts.append(Attempt.of(at, jobs))


def _stop(job: Job, at: int, conclusion: str, *errors: str) -> None:
    job.seconds, job.conclusion, job.errors = at - job.starts_at, conclusion, errors
