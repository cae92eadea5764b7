import pytest

from ci_history.analysis.life import life_of
from ci_history.times import DAY


def life(one_in, clean_since, sightings=3, now=0, **options):
    last = one_in * sightings
    seen = range(one_in, last + 1, one_in)
    return life_of(seen, set(range(1, last + clean_since + 1)) - set(seen), now or last + clean_since, **options)


@pytest.mark.parametrize(("one_in", "needed"), [(1, 10), (4, 20), (50, 250)])
def test_it_is_fixed_after_five_times_its_usual_gap(one_in, needed):
    assert [life(one_in, clean).state for clean in (needed - 1, needed)] == ["open", "fixed"]


def test_luck_fixes_neither_a_rare_problem_nor_one_that_is_plain_to_see():
    assert life(4, 999, sightings=2).state == life(4, 999, is_still_possible=True).state == "open"


def test_it_goes_quiet_after_two_weeks():
    assert [life_of([0], [], now).state for now in (14 * DAY, 14 * DAY + 1)] == ["open", "quiet"]


def test_runs_that_are_not_fetched_count_in_the_rate_and_may_end_it():
    unsure = life(4, 0, unfetched=range(13, 33))
    assert (unsure.state, unsure.may_be_fixed, life(4, 0, unfetched=range(13, 32)).may_be_fixed) == (
        "open",
        True,
        False,
    )
    assert life_of([10, 20, 30], [], 30, unfetched=range(27)).clean_runs_needed == 50


def test_it_has_come_back_only_after_a_pause_that_ended_it():
    assert life_of([1, 2, 3, 14], range(4, 14), 14).back_at == 14
    assert life_of([1, 2, 3, 13], range(4, 13), 13).back_at is None
    assert life_of([0, 15 * DAY], [], 15 * DAY).back_at == 15 * DAY
