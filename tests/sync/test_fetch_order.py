"""What a sync asks for first, and what it leaves for later."""

import pytest

from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import YESTERDAY, greens, passed, run, waiting
from tests.site import NOW, refusal

RUNS = ("--depth", "runs")
NAMES = ("acme/api", "acme/blog", "acme/cli")


def follow_then_sync_in_order(site, order):
    """They are first stored in the order of their names, so that only the later syncs explain another order."""
    for name in NAMES:
        site.host(run(passed(YESTERDAY)), name=name)
    for name in (*NAMES, *order):
        site.run("sync", "--repo", name, *RUNS)
        site.time.advance(HOUR)


def order_of_next_sync(site):
    paths = site.run("sync", *RUNS).paths
    listings = {f"/repos/{name}/actions/runs": name for name in NAMES}
    return [listings[path] for path in paths if path in listings]


def test_the_longest_neglected_repository_goes_first(site):
    order = ["acme/blog", "acme/cli", "acme/api"]
    follow_then_sync_in_order(site, order)
    assert order_of_next_sync(site) == order


def test_a_repository_that_failed_goes_last_however_neglected(site):
    follow_then_sync_in_order(site, NAMES)
    site.fail("/acme/api", lambda: refusal(404))
    site.run("sync", "--repo", "acme/api", *RUNS, code=1)
    site.mend()
    assert order_of_next_sync(site) == ["acme/blog", "acme/cli", "acme/api"]


@pytest.mark.parametrize(
    ("watched_for", "pause"),
    [
        pytest.param(4 * HOUR, HOUR, id="a quarter of the time so far"),
        pytest.param(4 * DAY, 6 * HOUR, id="six hours at most"),
    ],
)
def test_an_unfinished_run_is_asked_after_ever_more_rarely(site, watched_for, pause):
    # It is too old to be swept, and the others push it off the newest page, so no poll sees it by chance.
    stuck = waiting(NOW - 50 * DAY, ends_at=NOW + watched_for + MINUTE)
    site.host(stuck, *greens(120, YESTERDAY, MINUTE))
    site.sync(*RUNS)

    def conclusion_after(seconds):
        site.time.advance(seconds)
        site.sync(*RUNS)
        [conclusion] = site.column("SELECT final_conclusion FROM run_outcomes WHERE run_id = ?", stuck.id)
        return conclusion

    # The pause counts from the last reply that held the run, so its page has to change.
    stuck.attempts[0].status_until_then = "queued"
    assert conclusion_after(watched_for) is None
    assert conclusion_after(pause - 1) is None
    assert conclusion_after(1) == "success"
