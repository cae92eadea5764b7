"""Where a cause is taken from a sibling, or reading stops early, the answer must still be right."""

from dataclasses import replace
from itertools import product

import pytest

from ci_history.causes.attempts import judge_attempt
from ci_history.causes.jobs import Siblings, StoppedJob
from ci_history.causes.vocabulary import Evidence

TIMEOUT = "The job has exceeded the maximum execution time of 10m0s"
REPLACED = "Canceling since a higher priority waiting request for g exists"
MANUAL = "The run was canceled by @someone."
FAIL_FAST = 'The job was canceled because "a" failed.'
LOST = "The runner has received a shutdown signal."


def stopped(ended_at, message=None, conclusion="cancelled", seconds=600):
    """Its id is the time of its end."""
    return StoppedJob(ended_at, conclusion, ended_at, seconds, Evidence.READ, message)


def unread(job):
    return replace(job, annotations=Evidence.PENDING, message=None)


def judge(jobs, conclusion="cancelled"):
    return judge_attempt(conclusion, Siblings(jobs))


def read_just_enough(jobs):
    """The attempt's cause, and the ids of the jobs that were read to learn it."""
    on_github = {job.id: job for job in jobs}
    known = {job.id: unread(job) for job in jobs}
    read = []
    while (wanted := judge(known.values()).read_next) is not None:
        known[wanted] = on_github[wanted]
        read.append(wanted)
    return judge(known.values()).verdict.cause, read


@pytest.mark.parametrize(("message", "cause"), [(MANUAL, "manual"), (REPLACED, "concurrency")])
@pytest.mark.parametrize(("gap", "inferred"), [(-61, False), (-60, True), (60, True), (61, False)])
def test_a_silent_job_shares_a_cancel_of_the_whole_run_within_a_minute(message, cause, gap, inferred):
    silent = stopped(100)
    verdict = Siblings([silent, stopped(100 + gap, message)]).verdict(silent)
    assert (verdict.cause, verdict.basis) == ((cause, "inferred") if inferred else ("unknown", None))


@pytest.mark.parametrize(("ended_at", "cause"), [(110, "manual"), (130, "concurrency")])
def test_a_silent_job_between_two_cancels_takes_the_nearer(ended_at, cause):
    silent = stopped(ended_at)
    assert Siblings([stopped(100, MANUAL), silent, stopped(140, REPLACED)]).verdict(silent).cause == cause


@pytest.mark.parametrize(
    ("message", "cause"), [(MANUAL, "manual"), (REPLACED, "concurrency"), (FAIL_FAST, "fail_fast")]
)
def test_jobs_that_were_cancelled_together_cost_one_read(message, cause):
    assert read_just_enough([stopped(ended_at, message) for ended_at in (100, 110, 130)]) == (cause, [100])


def test_a_lost_runner_says_nothing_about_a_job_that_ended_with_it():
    assert read_just_enough([stopped(100, LOST), stopped(101, TIMEOUT)]) == ("job_timeout", [100, 101])


def test_fail_fast_does_not_end_the_search_for_a_better_cause():
    jobs = [stopped(100, FAIL_FAST), stopped(105, LOST, conclusion="failure", seconds=20)]
    assert read_just_enough(jobs) == ("runner_lost", [100, 105])


@pytest.mark.parametrize(("seconds", "read"), [(59, [100]), (60, [100, 200])])
def test_once_there_is_a_cause_only_jobs_long_enough_to_time_out_are_read(seconds, read):
    jobs = [stopped(100, LOST), stopped(200, conclusion="failure", seconds=seconds)]
    assert read_just_enough(jobs) == ("runner_lost", read)


def test_skipping_short_jobs_agrees_with_reading_everything():
    # A job that timed out ran for a minute at least. The others are too short for that.
    for messages in product([None, TIMEOUT, REPLACED, MANUAL, FAIL_FAST, LOST], repeat=3):
        jobs = []
        for n, message in enumerate(messages):
            jobs.append(stopped(100 * n, message, seconds=60 if message == TIMEOUT else 20))
        cause, _ = read_just_enough(jobs)
        assert cause == judge(jobs).verdict.cause, messages


@pytest.mark.parametrize(("other_conclusion", "cause"), [("cancelled", "unknown"), ("failure", None)])
def test_a_failed_attempt_is_unknown_if_a_job_was_cancelled_without_a_word(other_conclusion, cause):
    jobs = [stopped(100, conclusion="failure"), stopped(200, conclusion=other_conclusion)]
    assert judge(jobs, conclusion="failure").verdict.cause == cause
