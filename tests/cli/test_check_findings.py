"""`check` raises an alarm only for what is wrong now, and only for what it was asked about."""

import pytest

from ci_history.times import DAY, HOUR
from tests.builders import YESTERDAY, greens, replaced, run, timed_out
from tests.site import NOW


@pytest.mark.parametrize(
    ("timed_out_at", "active", "code"),
    [pytest.param(YESTERDAY, True, 4, id="active"), pytest.param(NOW - 16 * DAY, False, 0, id="ended")],
)
def test_a_finding_is_an_alarm_only_while_it_is_active(site, timed_out_at, active, code):
    site.host(run(timed_out(timed_out_at)), *greens(10, NOW - 5 * DAY, HOUR))
    site.sync()
    [finding] = site.report()["findings"]
    assert (finding["kind"], finding["active"]) == ("hang", active)
    result = site.run("check", "--fail-on", "hang", code=code)
    assert (bool(result.out), result.err) == (active, "")


@pytest.mark.parametrize(("limit", "code"), [("50%", 0), ("49%", 4)])
def test_the_concurrency_rate_counts_concurrency_cancels_only(site, limit, code):
    stopped = [replaced(YESTERDAY), replaced(YESTERDAY + HOUR), timed_out(YESTERDAY + 2 * HOUR)]
    site.host(*(run(job) for job in stopped), *greens(1, NOW - 2 * DAY, HOUR))
    site.sync()
    site.run("check", "--max-concurrency-rate", limit, code=code)


@pytest.mark.parametrize(("age", "code"), [(2 * HOUR, 0), (2 * HOUR + 1, 4)])
def test_data_may_be_exactly_as_old_as_the_limit(site, age, code):
    site.host()
    site.sync()
    site.time.advance(age)
    site.run("check", "--max-age", "2h", code=code)
