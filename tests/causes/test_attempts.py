from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ci_history.causes.attempts import judge_attempt
from ci_history.causes.jobs import Siblings, StoppedJob
from ci_history.causes.vocabulary import Evidence

TIMEOUT = "The job has exceeded the maximum execution time of 10m0s"
REPLACED = "Canceling since a higher priority waiting request for g exists"
FAIL_FAST = 'The job was canceled because "a" failed.'
LOST = "The runner has received a shutdown signal."


def job(ended_at, message=None, conclusion="cancelled", annotations=Evidence.READ, seconds=600):
    return StoppedJob(ended_at, conclusion, ended_at, seconds, annotations, message)


def pending(ended_at, **options):
    return job(ended_at, annotations=Evidence.PENDING, **options)


@pytest.mark.parametrize(
    ("conclusion", "jobs", "cause"),
    [
        ("success", [job(1, TIMEOUT)], None),
        ("failure", [job(1, conclusion="failure")], None),
        ("failure", [], None),
        ("cancelled", [], "unknown"),
        ("cancelled", [job(1)], "unknown"),
        ("timed_out", [], "job_timeout"),
        ("failure", [job(1, LOST), job(900, TIMEOUT)], "job_timeout"),
        ("cancelled", [job(1, LOST), job(900, REPLACED)], "runner_lost"),
        ("cancelled", [job(1, FAIL_FAST), job(900, REPLACED)], "concurrency"),
        ("failure", [job(1), job(900, FAIL_FAST)], "fail_fast"),
        ("cancelled", [pending(1), job(900, TIMEOUT)], "job_timeout"),
        ("cancelled", [job(1, LOST), pending(900)], "unread"),
    ],
)
def test_an_attempts_cause(conclusion, jobs, cause):
    assert judge_attempt(conclusion, Siblings(jobs)).verdict.cause == cause


@pytest.mark.parametrize(
    ("jobs", "read_next"),
    [
        ([pending(5), pending(1)], 1),
        ([job(1, REPLACED), pending(31)], None),
        ([job(1, REPLACED), pending(32)], 32),
        ([job(1, REPLACED), pending(20, conclusion="failure")], 20),
        ([job(1, REPLACED), pending(99, conclusion="failure", seconds=59)], None),
        ([job(1, conclusion="failure"), pending(99, conclusion="failure", seconds=3)], 99),
        ([job(1, TIMEOUT), pending(900)], None),
    ],
)
def test_just_enough_is_read(jobs, read_next):
    assert judge_attempt("cancelled", Siblings(jobs)).read_next == read_next


def test_deleted_evidence_is_unread_not_unknown():
    judgement = judge_attempt("cancelled", Siblings([job(1, annotations=Evidence.GONE)]))
    assert (judgement.verdict.cause, judgement.verdict.unread_reason, judgement.read_next) == ("unread", "gone", None)


@pytest.mark.parametrize(
    ("silent", "sibling", "cause", "basis"),
    [
        (job(100), job(160, REPLACED), "concurrency", "inferred"),
        (job(100), job(161, REPLACED), "unknown", None),
        (job(100), job(101, TIMEOUT), "unknown", None),
        (job(100), job(101, FAIL_FAST), "unknown", None),
        (job(100), pending(101), "unread", None),
        (job(100, conclusion="failure"), job(101, REPLACED), None, None),
        (job(100, conclusion="timed_out"), job(101, REPLACED), "job_timeout", "conclusion"),
    ],
)
def test_a_job_without_a_message(silent, sibling, cause, basis):
    verdict = Siblings([silent, sibling]).verdict(silent)
    assert (verdict.cause, verdict.basis) == (cause, basis)


@given(st.lists(st.sampled_from([None, TIMEOUT, REPLACED, FAIL_FAST, LOST]), max_size=8))
def test_reading_just_enough_agrees_with_reading_everything(messages):
    whole = {100 * n: job(100 * n, message) for n, message in enumerate(messages)}
    known = {key: replace(stopped, annotations=Evidence.PENDING, message=None) for key, stopped in whole.items()}
    while (wanted := judge_attempt("cancelled", Siblings(known.values())).read_next) is not None:
        known[wanted] = whole[wanted]
    assert judge_attempt("cancelled", Siblings(known.values())) == judge_attempt("cancelled", Siblings(whole.values()))
