import pytest
from hypothesis import given
from hypothesis import strategies as st

from ci_history.analysis.activity import activity, deciding_clean_runs
from ci_history.times import DAY


@pytest.mark.parametrize(("one_in", "needed"), [(1, 10), (4, 20), (50, 100)])
def test_a_problem_is_mended_after_five_times_its_usual_gap(one_in, needed):
    def active_after(clean_since):
        return activity([one_in], [*range(one_in - 1), *range(one_in + 1, one_in + 1 + clean_since)], 999).active

    assert (active_after(needed - 1), active_after(needed)) == (True, False)


def test_a_problem_that_has_had_no_chance_for_two_weeks_is_over():
    assert [activity([0], [], now).active for now in (14 * DAY, 14 * DAY + 1)] == [True, False]


@given(st.sets(st.integers(0, 150), min_size=1, max_size=30), st.integers(0, 300), st.integers(1, 5))
def test_stopping_early_gives_the_same_answer(sightings, last, gap):
    clean = range(last, 0, -gap)
    deciding = deciding_clean_runs(sightings, clean)
    assert activity(sightings, deciding, 300) == activity(sightings, clean, 300)
