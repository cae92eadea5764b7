"""Short ways to write simulated runs."""

from ci_history.demo.model import Attempt, Job, Run
from ci_history.times import DAY, HOUR, MINUTE
from tests.site import NOW

YESTERDAY = NOW - DAY
ECHO = "The operation was canceled."


def passed(at, seconds=300, name="build", **options):
    return Job(name, at, seconds, **options)


def failed(at, seconds=120, name="build", **options):
    return Job(name, at, seconds, "failure", ("Process completed with exit code 1.",), **options)


def timed_out(at, minutes=20, name="build", **options):
    message = f"The job has exceeded the maximum execution time of {minutes}m0s"
    return Job(name, at, minutes * MINUTE + 20, "cancelled", (message, ECHO), **options)


def replaced(at, seconds=200, name="build", group="ci", **options):
    message = f"Canceling since a higher priority waiting request for {group} exists"
    return Job(name, at, seconds, "cancelled", (ECHO, message), **options)


def attempt(*jobs):
    return Attempt.of(min(job.starts_at for job in jobs), list(jobs))


def run(*jobs, workflow="CI", **options):
    return Run(workflow, [attempt(*jobs)], **options)


def rerun(first, *jobs):
    first.attempts.append(attempt(*jobs))
    return first


def dropped(at, ends_at, workflow="CI", **options):
    """Cancelled while pending, so without jobs."""
    return Run(workflow, [Attempt(at, ends_at, "cancelled", status_until_then="pending")], **options)


def waiting(at, ends_at=NOW + 1000 * DAY, workflow="CI", **options):
    return Run(workflow, [Attempt(at, ends_at, "success", status_until_then="waiting")], **options)


def hourly_timeouts(how_many, **options):
    """The newest comes first."""
    return [run(timed_out(YESTERDAY - n * HOUR, **options)) for n in range(how_many)]


def greens(how_many, first, gap, seconds=30, **options):
    return [run(passed(first + int(n * gap), seconds), branch=f"topic-{n}", **options) for n in range(how_many)]
