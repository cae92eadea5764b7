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
