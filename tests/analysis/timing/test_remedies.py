"""The guards that keep a new limit from doing harm."""

import pytest

from ci_history.analysis.timing.rows import limit_row
from ci_history.analysis.timing.unset import unset_changes
from ci_history.times import DAY
from tests.histories import ended, green, job_inputs, judged, workflow


def remedy(runs, text):
    found = judged(runs, text).active.remedy
    return found.job_minutes, found.step_minutes


def test_a_short_period_does_not_hide_a_long_run_of_the_last_month():
    runs = green(1, test=49) + green(60)
    assert limit_row(judged(runs, workflow(), gap=DAY // 4, days=2)).suggested_minutes == 70


def test_a_first_limit_is_not_suggested_unless_it_is_below_the_default():
    assert limit_row(judged(green(10, test=119), workflow())).suggested_minutes is None


@pytest.mark.parametrize(("hit", "expected"), [(360, 25), (60, None)])
def test_a_limit_that_was_removed_after_the_evidence_is_not_put_back(hit, expected):
    assert remedy(green(10) + ended(install=hit), workflow())[0] == expected


def test_a_steps_limit_that_was_raised_after_the_evidence_is_not_lowered():
    runs = (green(10) + ended("step_timeout", install=30)) * 2
    assert remedy(runs, workflow(60, install=50)) == (None, {})


def test_a_job_is_given_the_time_to_outlast_its_steps_new_limit():
    runs = green(10, install=9) + ended("step_timeout", install=10)
    assert remedy(runs, workflow(20, install=10)) == (25, {"Install": 20})


@pytest.mark.parametrize(("took", "expected"), [(50, 60), (51, 75)])
def test_a_default_limit_gives_way_to_a_run_that_came_close_to_it(took, expected):
    inputs = job_inputs(green(1, test=took - 1), workflow())
    [(_, _, change)] = unset_changes(inputs.history, inputs.judgements, inputs.files.parsed, 60)
    assert [edit.minutes for edit in change.edits] == [expected]
