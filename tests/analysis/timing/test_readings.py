"""How one overrun reads, on each side of each threshold."""

import pytest

from ci_history.analysis.timing import overruns, sentences
from ci_history.analysis.timing.baseline import may_be_slower
from ci_history.queries.executions import TimedStep
from tests.histories import Ran, ended, green, judged, workflow


def readings(*runs, text=None):
    return [one.reading for one in judged([run for part in runs for run in part], text).overruns]


@pytest.mark.parametrize(("minutes", "expected"), [(9.9, []), (10, ["stuck"])])
@pytest.mark.parametrize("ending", ["concurrency", "manual", "failure"])
def test_any_ending_is_an_overrun_from_twice_the_p95(ending, minutes, expected):
    assert readings(green(10), ended(ending, install=minutes)) == expected


def test_a_lost_runner_is_no_overrun():
    assert readings(green(10), ended("runner_lost", install=60)) == []


@pytest.mark.parametrize(("minutes", "expected"), [(15.9, "unclear"), (16, "stuck")])
def test_a_step_is_stuck_from_four_times_its_p95(minutes, expected):
    assert readings(green(10), ended(test=minutes)) == [expected]


@pytest.mark.parametrize(("minutes", "expected"), [(2, "unclear"), (2.2, "stuck")])
def test_a_very_short_step_must_also_be_minutes_late(minutes, expected):
    assert readings(green(10, install=0.1, test=9), ended("step_timeout", install=minutes)) == [expected]


@pytest.mark.parametrize(("greens", "expected"), [(9, "unclear"), (10, "stuck")])
def test_it_takes_ten_greens_to_call_a_hang(greens, expected):
    assert readings(green(greens), ended(install=30)) == [expected]


@pytest.mark.parametrize(("once_took", "expected"), [(22, "stuck"), (23, "unclear")])
def test_a_step_is_not_stuck_at_nearly_a_length_that_it_has_passed_at(once_took, expected):
    assert readings(green(1, install=once_took), green(30), ended(install=30)) == [expected]


def test_with_no_steps_the_job_itself_is_read():
    assert readings(green(10, has_steps=False), ended(install=20, has_steps=False)) == ["stuck"]
    assert readings(green(10, has_steps=False), ended(install=19, has_steps=False)) == ["unclear"]


def test_finished_steps_that_took_the_time_make_it_slow_though_the_last_is_late_too():
    usual = [Ran({"Build": 4, "Test": 1})] * 10
    assert readings(usual, [Ran({"Build": 15, "Test": 5}, "job_timeout")]) == ["slow"]
    assert readings(usual, [Ran({"Build": 4, "Test": 16}, "job_timeout")]) == ["stuck"]


def test_an_end_in_a_post_step_after_slow_work_is_slow():
    usual = [Ran({"Build": 10, "Post Cache": 2})] * 10
    assert readings(usual, [Ran({"Build": 13, "Post Cache": 7}, "job_timeout")]) == ["slow"]
    assert readings(usual, [Ran({"Build": 11, "Post Cache": 7}, "job_timeout")]) == ["unclear"]


def test_a_short_step_that_stalls_and_passes_is_no_reason_to_raise_a_limit_unless_it_stays_slow():
    stalled = ended(install=12, test=8)
    assert readings(green(20, test=9), stalled) == ["unclear"]
    assert readings(green(20, test=9), stalled * 3) == ["slow"] * 3


@pytest.mark.parametrize(
    ("greens", "expected"),
    [
        pytest.param(green(19, test=9) + green(1, test=16), "unclear", id="one at 85%"),
        pytest.param(green(19, test=9) + green(1, test=16.1), "slow", id="one over 85%"),
        pytest.param(green(1, test=16.1) + green(20, test=9), "unclear", id="that one is too old"),
        pytest.param(green(2, test=13), "unclear", id="a median of 70%"),
        pytest.param(green(2, test=13.1), "slow", id="a median over 70%"),
        pytest.param(green(1, test=13.1), "unclear", id="one run has no median"),
        pytest.param(green(9, test=9) + green(1, test=15), "unclear", id="a p95 of 80%"),
        pytest.param(green(9, test=9) + green(1, test=15.1), "slow", id="a p95 over 80%"),
    ],
)
def test_greens_that_crowd_the_limit_make_it_slow(greens, expected):
    assert readings(greens, ended(test=19)) == [expected]


def test_only_a_limit_makes_a_run_slow():
    assert readings(green(10), ended("manual", install=8, test=3)) == ["unclear"]


def test_the_newer_runs_are_normal_once_the_job_has_changed_pace():
    assert judged(green(30) + green(5, test=18)).legs[0].baseline.job.median == 19 * 60
    assert judged(green(30) + green(3, test=18)).legs[0].baseline.job.median == 5 * 60


def test_only_the_latest_fifty_greens_are_normal():
    assert len(judged(green(70)).legs[0].baseline.job) == 50


def test_a_wait_step_is_never_blamed():
    text = workflow(30).replace(
        "      - name: Test\n        run: make test", "      - name: Test\n        wait: server"
    )
    [overrun] = judged(green(10) + ended(test=29), text).overruns
    assert overrun.step is None


@pytest.mark.parametrize(("ending", "took"), [("failure", "took 12 min"), ("manual", "took over 12 min")])
def test_only_a_step_that_was_cut_short_would_have_taken_longer(ending, took):
    [overrun] = judged(green(10) + ended(ending, test=12)).overruns
    assert took in sentences.gain(overrun)


def test_a_step_that_is_the_whole_job_is_not_timed_twice():
    baseline = judged([Ran({"Run": 5})] * 10).legs[0].baseline
    assert sentences.normally(baseline, "Run") == "The job normally takes 5 min."


@pytest.mark.parametrize(("usual", "expected"), [(1.9, "unclear"), (2, "slow")])
def test_only_a_step_of_under_a_fifth_of_the_job_can_merely_stall(usual, expected):
    assert readings(green(20, install=usual, test=10 - usual), ended(install=13, test=7)) == [expected]


def test_a_stall_beside_other_slow_work_is_slow():
    usual = [Ran({"Install": 1, "Build": 8, "Test": 1})] * 20
    assert readings(usual, [Ran({"Install": 8, "Build": 11, "Test": 1}, "job_timeout")]) == ["slow"]


def test_a_green_run_that_stalled_does_not_crowd_the_limit():
    assert readings(green(19, test=9), green(1, install=9, test=9), ended(test=19)) == ["unclear"]


@pytest.mark.parametrize(("quick_runs", "median"), [(9, 19), (10, 5)])
def test_it_takes_ten_runs_to_believe_that_a_job_got_quicker(quick_runs, median):
    assert judged(green(30, test=18) + green(quick_runs)).legs[0].baseline.job.median == median * 60


def test_a_run_is_held_against_its_own_branch_if_that_has_more_to_do():
    assert readings(green(3, test=19, branch="soak"), green(60), ended("manual", test=19, branch="soak")) == []
    assert readings(green(3, test=19, branch="soak"), green(60), ended("manual", test=19)) == ["stuck"]


def test_a_run_is_held_against_its_own_time_if_the_job_was_slower_then():
    assert readings(green(10, test=19), ended("manual", test=19), green(60)) == []


def read_with_steps(*steps):
    """Reads a timeout at 30 minutes in a job that normally takes 5."""
    [timeout] = judged(green(10) + ended(test=29)).overruns
    return overruns.read(timeout.run, steps, timeout.baseline, lambda name: None)


def test_a_job_that_goes_on_after_its_steps_has_a_stalled_runner():
    overrun = read_with_steps(TimedStep("Install", "success", 60), TimedStep("Test", "success", 240))
    assert (overrun.reading, overrun.runner_stalled) == ("stuck", True)


def test_of_two_overlapping_steps_that_tie_neither_is_named():
    overrun = read_with_steps(TimedStep("Install", "cancelled", 1800), TimedStep("Test", "cancelled", 1790))
    assert (overrun.reading, overrun.step) == ("stuck", None)


@pytest.mark.parametrize(("quick", "slow"), [(45, 5), (30, 20), (0, 50)])
def test_the_quick_test_for_a_slower_baseline_misses_none(quick, slow):
    normal = judged(green(10)).legs[0].baseline.job
    then = judged(green(quick) + green(slow, test=18)).legs[0].baseline
    assert then.job.is_above(normal)
    assert may_be_slower(then.greens, normal)


def test_a_few_slow_greens_cannot_make_a_baseline_slower():
    normal = judged(green(10)).legs[0].baseline.job
    assert not may_be_slower(judged(green(47) + green(3, test=18)).legs[0].baseline.greens, normal)
