"""GitHub shows a timeout as a cancel, and not at all once a re-run has passed."""

import pytest

from ci_history.times import HOUR
from tests.builders import YESTERDAY, failed, passed, rerun, run, timed_out


def timeouts(site, *runs):
    site.host(*runs)
    site.sync()
    return site.report()["timeouts"]


@pytest.mark.parametrize(
    ("attempts", "hidden"),
    [
        ([timed_out], 0),
        ([timed_out, failed], 0),
        ([timed_out, timed_out], 0),
        ([failed, passed], 0),
        ([timed_out, passed], 1),
        ([timed_out, timed_out, passed], 2),
    ],
)
def test_a_timeout_is_hidden_only_if_its_run_ended_green(site, attempts, hidden):
    first_job, *later_jobs = (make_job(YESTERDAY + n * HOUR) for n, make_job in enumerate(attempts))
    retried = run(first_job)
    for job in later_jobs:
        rerun(retried, job)
    counts = timeouts(site, retried, run(passed(YESTERDAY - HOUR)))
    assert (counts["attempts"], counts["hidden_by_rerun"]) == (attempts.count(timed_out), hidden)


def test_a_steps_timeout_is_not_shown_as_cancelled(site):
    job = failed(YESTERDAY - HOUR, 600)
    job.errors = ("The action 'Install' has timed out after 10 minutes.",)
    counts = timeouts(site, run(job), run(timed_out(YESTERDAY)))
    assert (counts["attempts"], counts["shown_as_cancelled"]) == (2, 1)
