from dataclasses import replace

import pytest

from ci_history.store.listing_model import Window
from ci_history.sync import window_plan
from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import YESTERDAY, failed, greens, passed, rerun, run, timed_out, waiting
from tests.site import NOW, REPO

RUNS = ("--depth", "runs")


def stored_runs(site):
    return site.column("SELECT count(*) FROM run_outcomes")[0]


@pytest.mark.parametrize("gap", [0.02, 2, 1500])
def test_no_run_is_lost_to_the_cap_however_busy_the_hour(site, gap):
    site.host(*greens(2700, NOW - 60 * DAY, gap))
    charged = site.sync(*RUNS).charged
    assert stored_runs(site) == 2700
    assert charged <= (70 if gap < 1 else 35)


def test_over_a_thousand_runs_in_one_second_are_reported_missing(site):
    site.host(*greens(1100, YESTERDAY, 0), *greens(5, YESTERDAY - HOUR, 1))
    site.sync(*RUNS, code=3)
    assert (stored_runs(site), site.report()["coverage"]["repos"][0]["missing_runs"]) == (1005, 100)
    assert site.report()["coverage"]["complete"] is False


def test_a_quiet_repository_costs_three_requests_and_then_none(site):
    site.host(*greens(20, NOW - 80 * DAY, 4 * DAY))
    assert site.sync(*RUNS).charged == 3
    site.time.advance(2 * DAY)
    assert site.sync(*RUNS).charged == 0


def test_an_idle_poll_is_charged_two_at_most_even_with_runs_stuck_for_months(site):
    site.host(*greens(900, NOW - 89 * DAY, 2.3 * HOUR), *(waiting(NOW - days * DAY) for days in (40, 50, 60, 70, 80)))
    site.sync(*RUNS)
    charges = []
    for _ in range(6):
        site.time.advance(HOUR)
        charges.append(site.sync(*RUNS).charged)
    assert max(charges) <= 2
    assert charges[-1] == 0


def test_a_steady_trickle_of_runs_costs_about_a_request_a_poll(site):
    site.host(*greens(400, NOW, 90))
    charged = site.sync(*RUNS).charged
    for _ in range(41):
        site.time.advance(15 * MINUTE)
        charged += site.sync(*RUNS).charged
    assert stored_runs(site) == 400
    assert charged <= 55


def test_polls_see_an_old_rerun_a_late_run_and_the_end_of_a_long_wait(site):
    old = rerun(run(failed(NOW - 25 * DAY)), timed_out(NOW + MINUTE))
    long_wait = waiting(NOW - 50 * DAY, NOW + 30 * MINUTE)
    repo = site.host(old, long_wait, *greens(500, NOW - 60 * DAY, 2.8 * HOUR))
    site.sync("--depth", "causes")
    late = run(passed(NOW - 9 * DAY))
    repo.runs.append(late)
    site.time.advance(HOUR)
    site.run("sync", "--depth", "causes")
    assert site.causes(old) == [None, "job_timeout"]
    query = "SELECT final_conclusion FROM run_outcomes WHERE run_id IN (?, ?)"
    assert site.column(query, late.id, long_wait.id) == ["success", "success"]


def test_a_stale_reply_overwrites_nothing(site):
    site.host(rerun(run(timed_out(NOW - 5 * HOUR)), passed(NOW - HOUR)), run(failed(NOW - 3 * HOUR, HOUR)))
    site.sync()
    before = site.everything()
    site.time.now -= 150 * MINUTE
    site.sync()
    assert site.everything() == before


def test_nothing_is_deleted_because_github_dropped_it(site):
    repo = site.host(run(timed_out(YESTERDAY)))
    site.sync()
    before = site.everything()
    repo.runs.clear()
    site.sync()
    assert site.everything() == before


def test_an_age_goes_by_githubs_clock(site):
    site.host(run(passed(NOW - 6 * DAY)), run(passed(NOW - 8 * DAY)))
    site.time.local_error = 30 * DAY
    site.sync("--since", "7d")
    assert stored_runs(site) == 1


def test_going_further_back_lists_only_what_is_new_and_a_gap_is_never_left(site):
    site.host(*greens(60, NOW - 40 * DAY + HOUR, DAY))
    site.sync("--since", "7d", *RUNS)
    assert site.sync("--since", "20d", *RUNS).charged == 1
    site.time.advance(19 * DAY + 2 * HOUR)
    site.sync("--since", "7d", *RUNS)
    assert stored_runs(site) == 40


def test_an_odd_run_holds_up_no_other_and_is_tried_again(site):
    site.host(*greens(3, YESTERDAY, HOUR))
    site.tamper("/actions/runs", lambda body: body["workflow_runs"][0].update(created_at="soon"))
    assert "'created_at' in the reply is not what" in site.sync(code=3).err
    assert (stored_runs(site), site.report()["coverage"]["repos"][0]["missing_runs"]) == (2, 1)
    site.mend()
    site.sync()
    assert site.report()["coverage"]["complete"]


def test_a_listing_shorter_than_its_own_count_is_not_complete(site):
    site.host(*greens(3, YESTERDAY, HOUR))
    site.tamper("/actions/runs", lambda body: body.update(workflow_runs=body["workflow_runs"][:1]))
    assert [bool(site.sync(code=3).err) for _ in range(6)] == [False, False, False, True, False, False]
    assert site.report()["coverage"]["complete"] is False


def test_a_workflow_goes_by_its_own_name_not_its_runs(site):
    site.host(*greens(2, YESTERDAY, HOUR))
    site.tamper("/actions/runs", lambda body: [row.update(name=f"PR {row['id']}") for row in body["workflow_runs"]])
    site.sync()
    assert site.rows("SELECT DISTINCT repo, workflow FROM run_outcomes") == [(REPO, "CI")]


def month_of_windows(pages):
    ends = (NOW - n * 30 * DAY // (pages // 10) for n in range(pages // 10))
    return [Window(end - 1, end - 1, end, end - 1, pages=10, seen_at=NOW - n) for n, end in enumerate(ends)]


@pytest.mark.parametrize(
    ("pages", "since_last", "swept"), [(60, HOUR, 20), (3000, 15 * MINUTE, 40), (3000, HOUR, 130), (3000, DAY, 3000)]
)
def test_the_sweep_is_twenty_pages_or_enough_to_come_round_daily(pages, since_last, swept):
    windows = month_of_windows(pages)
    chosen = window_plan.choose_sweep(windows, NOW, NOW - since_last)
    assert sum(window.pages for window in chosen) == swept
    assert chosen[0] == windows[-1]


def test_a_window_is_swept_once_after_its_last_possible_rerun():
    end = NOW - 60 * DAY
    windows = [Window(0, 0, end, 0, seen_at=end + days * DAY, grew_at=end) for days in (29, 32)]
    assert window_plan.choose_sweep(windows, NOW, NOW) == windows[:1]


def test_windows_past_the_sweep_are_merged_and_coverage_stays_whole(site):
    site.host(*greens(800, NOW, 10 * MINUTE))
    for days in [0.8] * 7 + [32, 1]:
        site.sync(*RUNS)
        site.time.advance(int(days * DAY))
    assert site.sync(*RUNS).charged == 0
    assert site.column("SELECT count(*) FROM windows") == [2]
    report = site.report("--since", "60d")
    assert (report["runs"], report["coverage"]["complete"]) == (800, True)


def final_windows(how_many):
    starts = [NOW - 300 * DAY + n * HOUR for n in range(how_many)]
    return [Window(start, start, start + HOUR - 1, listed_from=start, seen_at=NOW, grew_at=start) for start in starts]


def test_a_window_with_missing_runs_is_never_merged_away():
    windows = final_windows(window_plan.MOST_FINAL_WINDOWS + 5)
    assert window_plan.merge_final(windows)[1] == windows
    windows[-3] = replace(windows[-3], missing_runs=7)
    assert window_plan.merge_final(windows)[1] == windows[:-3]


@pytest.mark.parametrize(("missing_runs", "are_listed"), [(0, True), (7, False)])
def test_the_parts_of_a_window_with_missing_runs_are_listed_again(missing_runs, are_listed):
    window = Window(0, 0, 30 * DAY, listed_from=0, missing_runs=missing_runs, seen_at=NOW)
    parts = next(window_plan.lighter_requests(window, NOW, smaller_pages=False))
    assert [part.is_listed for part in parts] == [are_listed] * 2
