import sqlite3
from contextlib import closing

import pytest

from ci_history.times import DAY, HOUR
from tests.builders import YESTERDAY, greens, run, timed_out
from tests.site import NOW


@pytest.fixture
def one_in_twenty(site):
    site.host(*greens(19, NOW - 2 * DAY, HOUR), run(timed_out(YESTERDAY)))
    return site


@pytest.mark.parametrize(
    ("depth", "thresholds", "code"),
    [
        ("causes", "--max-timeout-rate 5% --max-concurrency-rate 0 --max-age 1h", 0),
        ("causes", "--max-timeout-rate 4.9%", 4),
        ("runs", "--max-timeout-rate 4.9%", 3),
        ("runs", "--max-timeout-rate 5%", 0),
        ("jobs", "--max-timeout-rate 50% --since 100d", 3),
        ("jobs", "--fail-on hang", 4),
        ("jobs", "--fail-on hang --ignore hang:CI", 0),
        ("jobs", "--fail-on tight_limit,lost_run", 0),
        ("causes", "--fail-on hang", 3),
        ("causes", "--fail-on lost_run", 0),
        ("runs", "--fail-on lost_run", 3),
        ("jobs", "--max-timeout-rate 5% --repo acme/unseen", 3),
        ("jobs", "", 2),
    ],
)
def test_it_speaks_only_when_something_is_wrong_or_in_doubt(one_in_twenty, depth, thresholds, code):
    one_in_twenty.sync("--depth", depth)
    result = one_in_twenty.run("check", *thresholds.split(), code=code)
    assert (bool(result.out), bool(result.err), result.paths) == (code == 4, code in (2, 3), [])


def test_stale_data_is_an_alarm(one_in_twenty):
    one_in_twenty.sync()
    one_in_twenty.time.advance(3 * HOUR)
    assert one_in_twenty.run("check", "--max-age", "2h", code=4).out == "acme/app: last synced 3 h ago\n"


def test_a_rate_exactly_at_the_limit_is_not_over_it(site):
    site.host(*greens(971, NOW - 5 * DAY, 60), *(run(timed_out(YESTERDAY + n * 60)) for n in range(29)))
    site.sync("--depth", "causes")
    site.run("check", "--max-timeout-rate", "2.9%")
    assert "(2.9%), over the limit of 2.89%" in site.run("check", "--max-timeout-rate", "2.89%", code=4).out


def test_an_alarm_shows_enough_decimals_to_be_over_the_limit(site):
    site.host(*greens(2, NOW - 2 * DAY, HOUR), run(timed_out(YESTERDAY)))
    site.sync()
    assert "(33.33%), over the limit of 33.3%" in site.run("check", "--max-timeout-rate", "33.3%", code=4).out


@pytest.mark.parametrize(
    ("threshold", "code", "words"),
    [
        ("--max-timeout-rate 3.9%", 4, "at least 1 of 25 attempts"),
        ("--max-timeout-rate 4%", 3, "4.0% to 24.0%"),
        ("--max-timeout-rate 24%", 0, ""),
        ("--fail-on lost_run", 3, "5 runs could not be listed"),
    ],
)
def test_runs_that_could_not_be_listed_may_have_gone_either_way(one_in_twenty, threshold, code, words):
    one_in_twenty.sync()
    with closing(sqlite3.connect(one_in_twenty.db)) as db, db:
        db.execute("UPDATE windows SET missing_runs = 5 WHERE ends_at IS NULL")
    result = one_in_twenty.run("check", *threshold.split(), code=code)
    assert words in result.out + result.err
