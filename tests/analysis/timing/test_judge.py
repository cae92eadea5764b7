"""One job's trouble, its life and its remedy."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ci_history.analysis.advice import advise
from ci_history.analysis.timing import sizing
from ci_history.analysis.timing.growth import change_of_median
from ci_history.analysis.timing.rows import limit_row
from ci_history.times import DAY, HOUR
from tests.histories import ended, green, job_findings, job_inputs, judged, workflow
from tests.site import NOW

MATRIX = "    strategy: {matrix: {n: [1, 2]}}\n"


def only(runs, text=None, **options):
    [finding] = job_findings(runs, text, **options)
    return finding


def limits(finding):
    return finding.fields["suggested_limit_minutes"], finding.fields.get("suggested_step_limit_minutes")


def states(runs, text=None, **options):
    return [(one.kind, one.life.state) for one in job_findings(runs, text, **options)]


@pytest.mark.parametrize(
    ("formula", "minutes", "expected"),
    [
        (sizing.first_limit, (10, 10), 40),
        (sizing.first_limit, (10.1, 10.1), 45),
        (sizing.first_limit, (10, 50), 70),
        (sizing.step_limit, (3,), 16),
        (sizing.raised_limit, (20, 21), 40),
        (sizing.raised_limit, (5, 30), 45),
        (sizing.raised_limit, (1, 2), 10),
    ],
)
def test_the_three_formulas(formula, minutes, expected):
    assert formula(*(round(60 * each) for each in minutes)) == expected


@pytest.mark.parametrize(
    ("limit", "runner", "expected"),
    [
        (20, "ubuntu-latest", 40),
        (300, "ubuntu-latest", 360),
        (360, "xcode-27", None),
        (360, "big", 685),
        (15, "ubuntu-slim", None),
    ],
)
def test_a_tight_limit_is_raised_as_far_as_the_runner_allows(limit, runner, expected):
    runs = green(10, test=0.95 * limit - 1, runner=runner) + ended(test=limit - 1, runner=runner)
    finding = only(runs, workflow(limit, runner=runner))
    assert (finding.kind, limits(finding)) == ("tight_limit", (expected, None))
    assert expected or "Split the job" in finding.fix


@pytest.mark.parametrize(("limit", "expected"), [(49, (None, 12)), (50, (25, 12)), (12, (None, None))])
def test_a_hang_gets_a_step_limit_below_its_jobs_and_lowers_only_a_lax_one(limit, expected):
    assert limits(only(green(10) + ended(install=limit), workflow(limit))) == expected


def test_a_limit_that_changed_after_the_evidence_is_not_lowered():
    assert limits(only(green(10) + ended(install=60), workflow(180))) == (None, 12)


@pytest.mark.parametrize(("times", "expected"), [(1, None), (2, 12)])
def test_a_steps_own_limit_is_not_lowered_on_one_sighting(times, expected):
    runs = (green(10) + ended("step_timeout", install=30)) * times
    assert limits(only(runs, workflow(40, install=30))) == (None, expected)


def test_a_first_limit_is_never_below_the_longest_run_even_if_it_is_old_or_a_filter_hides_it():
    runs = green(1, test=49, branch="cold") + green(60)
    row = limit_row(judged(runs, workflow(), only_branch="main"))
    assert (row.verdict, row.suggested_minutes, row.durations.longest) == ("unset", 70, 300)


def test_a_job_with_a_step_that_no_run_has_tried_gets_no_first_limit():
    text = workflow() + "      - name: Soak\n        run: make soak\n"
    assert limit_row(judged(green(10), text, changed_at=NOW - HOUR)).suggested_minutes is None
    assert limit_row(judged(green(10), workflow(), changed_at=NOW - HOUR)).suggested_minutes == 25


def test_a_short_period_judges_a_nightly_by_all_its_history():
    finding = only(green(20) + ended(install=30), workflow(30), gap=DAY, days=3)
    assert (finding.kind, len(finding.sightings)) == ("hang", 1)


def test_all_legs_get_one_finding_and_one_limit_that_serves_the_slowest():
    runs = green(10, job="build (1)") + green(10, install=6, job="build (2)") + ended(install=40, job="build (1)")
    runs += ended(install=40, job="build (2)")
    finding = only(runs, workflow(40, more=MATRIX))
    assert (len(finding.sightings), limits(finding)) == (2, (None, 22))


@pytest.mark.parametrize(
    ("row", "kind"),
    [
        pytest.param(ended(times=2, install=30), "hang", id="two"),
        pytest.param(ended(times=3, install=30), "always_times_out", id="three"),
        pytest.param(ended("step_timeout", 3, install=30), "always_times_out", id="of a step"),
        pytest.param(ended(times=3, install=30, branch="a"), "hang", id="on one side branch"),
        pytest.param(
            ended(times=2, install=30, branch="a") + ended(install=30, branch="b"),
            "always_times_out",
            id="two branches",
        ),
        pytest.param(
            ended(install=30) + ended("failure") + ended(times=2, install=30), "always_times_out", id="failed early"
        ),
        pytest.param(ended(install=30) + ended("failure", test=1) + ended(times=2, install=30), "hang", id="got past"),
        pytest.param(
            ended(times=3, install=30) + green(1, is_fork=True, event="pull_request"),
            "always_times_out",
            id="a fork passes",
        ),
    ],
)
def test_three_timeouts_in_a_row(row, kind):
    assert states(green(10) + row, workflow(30)) == [(kind, "open")]


def test_a_row_names_its_commits_and_gets_a_higher_limit_only_if_it_is_slow():
    slow, stuck = (
        only(runs, workflow(20))
        for runs in (green(10, test=18) + ended(times=3, test=19), green(10) + ended(times=3, install=20))
    )
    assert (limits(slow)[0], limits(stuck)[0]) == (40, None)
    assert slow.changes_url.endswith(f"/compare/{slow.fields['last_good_sha']}...{slow.fields['first_bad_sha']}")
    assert (
        int(slow.fields["first_bad_sha"][:7]) == int(slow.fields["last_good_sha"][:7]) + 1 == slow.sightings[0].run_id
    )


def test_a_hang_that_now_ends_at_its_steps_limit_is_contained_and_the_same_finding():
    before = green(12, install=4) + ended(install=30)
    finding = only(before + green(3, install=4) + ended("step_timeout", install=12), workflow(30, install=12))
    assert (finding.life.state, finding.life.change, len(finding.sightings)) == (
        "contained",
        "now costs 12 min, not 30 min",
        2,
    )
    assert finding.id == only(before, workflow(30)).id == only(before).id


@pytest.mark.parametrize(
    ("since", "state"),
    [(green(19), "open"), (green(20), "fixed"), (green(40, is_fork=True, event="pull_request"), "open")],
)
def test_a_hang_is_fixed_by_five_gaps_of_clean_runs_that_are_not_a_forks(since, state):
    assert states((green(3) + ended(install=30)) * 4 + since, workflow(30)) == [("hang", state)]


def test_an_overrun_of_any_kind_starts_the_clean_runs_again():
    runs = (green(3) + ended(install=30)) * 4 + green(15) + ended("manual", test=9) + green(15)
    assert states(runs, workflow(30)) == [("hang", "open")]


@pytest.mark.parametrize(("limit", "state"), [(20, "open"), (22, "open"), (30, "fixed")])
def test_a_tight_limit_is_fixed_once_the_file_has_the_room(limit, state):
    assert states(green(10, test=18) + ended(test=19), workflow(limit))[0] == ("tight_limit", state)


def test_the_default_branchs_file_does_not_end_a_finding_about_a_branch_that_still_times_out():
    finding = only(green(10, test=18) + ended(test=19, branch="v2"), workflow(40))
    assert (finding.life.state, finding.change.edits) == ("open", ())
    assert "on v2 too" in finding.fix


def test_what_grew_names_the_step_and_the_range_of_commits():
    runs = green(20) + green(20, install=14)
    finding = only(runs, workflow(20))
    assert finding.kind == "near_limit"
    assert 'It grew from 5 min to 18 min, most in "Install" (1 min to 14 min)' in finding.figures
    quick, slow = (int(sha[:7]) for sha in finding.changes_url.rpartition("/")[2].split("..."))
    assert (slow - quick, slow) == (1, finding.sightings[0].run_id)


def test_a_job_with_two_usual_lengths_has_not_changed():
    def change(runs):
        return change_of_median(judged(runs).legs[0].leg.greens)

    assert change((green(2) + green(1, test=9)) * 7 + (green(1) + green(2, test=9)) * 7) is None
    assert change(green(20) + green(20, test=9)) == 1


def test_a_row_shows_the_leg_in_trouble_and_a_job_that_is_gone_comes_last():
    runs = green(10, job="build (1)") + green(10, test=9, job="build (2)") + ended(install=30, job="build (1)")
    inputs = job_inputs(green(10, job="old") + ended(times=3, install=30, job="old") + runs, workflow(30, more=MATRIX))
    rows = sorted(map(limit_row, inputs.judgements), key=lambda row: row.rank)
    assert [(row.job, row.verdict, row.is_gone) for row in rows] == [
        ("build (1)", "hangs", False),
        ("old", "always", True),
    ]


_RUNS = st.sampled_from(
    [
        *(green(5), green(5, test=17), green(2, branch="b"), green(3, job="build (2)")),
        *(ended(install=20), ended(test=19), ended(install=12, test=8), ended(install=20, branch="b")),
        *(ended("step_timeout", install=9), ended("manual", install=15), ended(install=20, job="build (2)")),
    ]
)


@given(st.lists(_RUNS, min_size=1, max_size=20), st.sampled_from([None, 20, 60]), st.sampled_from([2, 30]))
def test_each_timeout_is_in_one_finding_or_unexplained_and_no_limit_stops_a_green(parts, limit, days):
    inputs = job_inputs(
        [run for part in parts for run in part], limit and workflow(limit, more=MATRIX), gap=3 * HOUR, days=days
    )
    advice, runs = advise(inputs), [run for one in inputs.judgements for leg in one.legs for run in leg.leg.runs]
    timeouts = {run.job_id for run in runs if run.timed_out and inputs.history.counts(run.run_id, run.created_at)}
    told = [seen.job_id for one in (*advice.findings, *advice.unexplained) for seen in one.sightings]
    assert sorted(job_id for job_id in told if job_id in timeouts) == sorted(timeouts)
    for finding in advice.active:
        longest = max((run.seconds for run in runs if run.passed and run.job in finding.about.jobs), default=0)
        assert 60 * (finding.fields["suggested_limit_minutes"] or 999) > longest


@pytest.mark.parametrize(("ending", "sightings"), [("failure", 1), ("step_timeout", 2)])
def test_another_legs_unclear_overrun_is_the_same_hang_only_at_the_steps_own_limit(ending, sightings):
    usual = green(12, job="build (1)") + green(12, install=5, test=1, job="build (2)")
    runs = usual + ended(install=40, job="build (1)") + ended(ending, install=13, job="build (2)")
    finding = only(runs, workflow(40, more=MATRIX))
    assert (finding.about.job, len(finding.sightings)) == ("build (1)", sightings)
    assert ("Other legs of its matrix had 1 of these." in finding.figures) is (sightings == 2)


def test_a_finding_is_named_for_a_leg_that_hung_in_the_period():
    runs = (green(6, job="build (1)") + ended(install=40, job="build (1)")) * 2
    runs += green(10, job="build (2)") + ended(install=40, job="build (2)")
    assert only(runs, workflow(40, more=MATRIX), gap=DAY, days=2).about.job == "build (2)"


@pytest.mark.parametrize(("limit", "has_patch"), [(30, True), (12, False)])
def test_a_row_says_whether_there_is_a_patch(limit, has_patch):
    assert limit_row(judged(green(10) + ended(install=limit), workflow(limit))).has_patch is has_patch


@pytest.mark.parametrize(
    ("runs", "is_near"),
    [
        pytest.param(green(10, test=15.9), False, id="under 85%"),
        pytest.param(green(10, test=16.1), True, id="over 85%"),
        pytest.param(green(9, test=17), False, id="too few runs"),
        pytest.param(green(10, test=20), True, id="just past the limit, which lands late"),
        pytest.param(green(10, test=20.1), False, id="under a higher limit"),
        pytest.param(green(10) + green(4, test=17, branch="b"), False, id="one branch is slow"),
    ],
)
def test_which_greens_are_near_a_limit(runs, is_near):
    assert states(runs, workflow(20)) == [("near_limit", "open")] * is_near


@pytest.mark.parametrize(("times", "kind"), [(4, "hang"), (5, "always_times_out")])
def test_a_short_row_that_is_over_may_be_a_hangs_bad_luck(times, kind):
    assert only(green(10) + ended(times=times, install=30) + green(1), workflow(30)).kind == kind


@pytest.mark.parametrize(("limit", "state"), [(21, "open"), (23, "fixed")])
def test_a_limit_that_hardly_rose_gives_a_cold_build_no_room(limit, state):
    assert states(green(10, install=4) + ended(install=17, test=3), workflow(limit)) == [("tight_limit", state)]


@pytest.mark.parametrize(("step_limit", "state"), [(23, "contained"), (24, "open")])
def test_a_hang_is_contained_only_if_it_is_much_cheaper(step_limit, state):
    assert states(green(10) + ended(install=30), workflow(30, install=step_limit)) == [("hang", state)]


@pytest.mark.parametrize(("is_fork", "state"), [(False, "fixed"), (True, "open")])
def test_a_forks_longer_run_does_not_show_that_a_limit_was_raised(is_fork, state):
    pull_request = {"event": "pull_request", "branch": "b"}
    runs = green(10, test=18) + ended(test=19, **pull_request) + green(1, test=25, is_fork=is_fork, **pull_request)
    assert states(runs) == [("tight_limit", state)]


def test_gradual_growth_names_no_commits():
    finding = only([run for step in range(40) for run in green(test=8 + step / 4)], workflow(20))
    assert "It grew" in finding.figures
    assert finding.changes_url is None


@pytest.mark.parametrize(("last", "said"), [(30, "out at 30 min,"), (40, "out (1 at 40 min, 2 at 30 min),")])
def test_a_row_counts_its_timeouts_by_limit_only_if_there_are_several(last, said):
    assert said in only(green(10) + ended(times=2, install=30) + ended(install=last)).figures
