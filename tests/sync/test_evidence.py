from dataclasses import replace

import httpx
import pytest

from ci_history.demo.model import Attempt, Job, Run, new_id
from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import ECHO, YESTERDAY, dropped, failed, greens, passed, replaced, rerun, run, timed_out
from tests.site import NOW, refusal


def test_each_depth_adds_its_rung_and_pays_for_nothing_twice(site):
    site.host(
        run(*(replaced(YESTERDAY, 200 + n, f"leg {n}") for n in range(10))),
        run(passed(YESTERDAY, warnings=("slow",)), *(passed(YESTERDAY, name=f"leg {n}") for n in range(9))),
    )
    syncs = [site.sync("--depth", depth) for depth in ("runs", "causes", "jobs", "all", "all")]
    assert [(sync.asked("/jobs"), sync.asked("/annotations")) for sync in syncs] == [
        (0, 0),
        (1, 1),
        (1, 9),
        (0, 1),
        (0, 0),
    ]
    assert site.column("SELECT message FROM job_annotations WHERE level = 'warning'") == ["slow"]


def test_a_green_rerun_hides_no_timeout_and_its_copies_count_once(site):
    unit = passed(YESTERDAY, 600, "unit")
    hidden = run(unit, timed_out(YESTERDAY, 10, "e2e"))
    later = YESTERDAY + HOUR
    hidden.attempts.append(Attempt.of(later, [replace(unit, id=new_id()), passed(later, 60, "e2e")]))
    site.host(hidden)
    assert site.sync().asked("/jobs") == 1
    assert site.rows("SELECT final_conclusion, ever_timed_out FROM run_outcomes") == [("success", 1)]
    assert site.column("SELECT run_seconds FROM attempt_outcomes ORDER BY attempt") == [1220, 60]


def test_an_earlier_attempt_that_is_not_fetched_is_shown_as_unknown_not_as_fine(site):
    site.host(rerun(run(timed_out(YESTERDAY)), passed(YESTERDAY + HOUR)))
    site.sync("--depth", "runs")
    assert site.column("SELECT ever_timed_out FROM run_outcomes") == [None]
    coverage = site.report()["coverage"]
    assert (coverage["complete"], coverage["unfetched_attempts"]) == (False, 1)


def test_a_run_replaced_while_pending_is_inferred_once_its_successor_is_known(site):
    victim, successor = dropped(YESTERDAY, YESTERDAY + 100), run(passed(YESTERDAY + 98))
    repo = site.host(victim)
    site.sync()
    assert site.causes(victim) == ["unknown"]
    repo.runs.append(successor)
    site.sync()
    query = "SELECT cause, basis, replaced_by FROM attempt_outcomes WHERE run_id = ?"
    assert site.rows(query, victim.id) == [("concurrency", "inferred", successor.id)]


def test_a_warning_in_githubs_words_is_no_cause(site):
    quoted = run(failed(YESTERDAY, warnings=timed_out(0).errors))
    site.host(quoted)
    site.sync()
    assert site.causes(quoted) == [None]


def test_a_message_that_arrives_late_is_still_read(site):
    job = timed_out(NOW - 21 * MINUTE)
    message, job.errors = job.errors, (ECHO,)
    late = run(job)
    site.host(late, run(Job("quiet", NOW - 100, 90, "cancelled")))
    site.sync()
    job.errors = message
    site.time.advance(15 * MINUTE)
    assert site.sync().charged == 1
    assert site.causes(late) == ["job_timeout"]
    assert site.sync().asked("/annotations") == 0


def test_jobs_that_lag_behind_their_run_are_waited_for_in_silence(site):
    early = Run("CI", [Attempt(NOW - 20 * MINUTE, NOW - 5, "cancelled", [timed_out(NOW - 20 * MINUTE)])])
    site.host(early)
    assert site.sync(code=3).err == ""
    site.time.advance(MINUTE)
    site.sync()
    assert site.causes(early) == ["job_timeout"]


def test_a_heavy_job_page_is_fetched_in_smaller_ones(site):
    giant = run(*(passed(YESTERDAY, name=f"leg {n}") for n in range(120)), timed_out(YESTERDAY))
    site.host(giant)
    site.fault = lambda request: (
        httpx.Response(502) if request.url.path.endswith("/jobs") and int(request.url.params["per_page"]) > 10 else None
    )
    site.sync()
    assert (site.causes(giant), site.column("SELECT count(*) FROM job_outcomes")) == (["job_timeout"], [121])


def test_a_budget_of_one_still_gets_through_a_long_job_list(site):
    giant = run(*(passed(YESTERDAY, name=f"leg {n}") for n in range(250)), timed_out(YESTERDAY))
    site.host(giant)
    charges = [site.sync("--max-requests", 1, code=None).charged for _ in range(9)]
    assert charges == [1] * 8 + [0]
    assert site.causes(giant) == ["job_timeout"]


def test_an_attempt_whose_own_job_list_is_404_is_read_through_its_run(site):
    stopped = run(timed_out(YESTERDAY))
    site.host(stopped)
    site.fail("/attempts/1/jobs", lambda: refusal(404))
    site.sync()
    assert site.causes(stopped) == ["job_timeout"]


def test_broken_runs_hold_up_nothing_and_are_tried_ever_more_rarely(site):
    broken = [run(timed_out(YESTERDAY + n)) for n in range(3)]
    sound = run(timed_out(NOW - 2 * DAY))
    site.host(sound, *broken)
    paths = [f"/{stopped.id}/" for stopped in broken]
    site.fault = lambda request: refusal(500) if any(path in request.url.path for path in paths) else None
    assert f"run {broken[0].id} attempt 1: HTTP 500" in site.sync(code=3).err
    assert (site.causes(sound), site.causes(broken[0])) == (["job_timeout"], ["unread"])
    assert [bool(site.sync(code=3).asked("/jobs")) for _ in range(4)] == [True, True, True, False]
    assert "Failed 4 times" in site.run("status").out
    site.mend()
    site.time.advance(2 * HOUR)
    site.sync()
    assert "Failed" not in site.run("status").out


@pytest.mark.parametrize("path", ["/jobs", "/annotations"])
@pytest.mark.parametrize("status", [404, 410])
def test_what_is_gone_is_settled_and_never_asked_for_again(site, path, status):
    site.host(run(timed_out(YESTERDAY)))
    site.fail(path, lambda: refusal(status))
    site.sync()
    assert site.rows("SELECT cause, unread_reason FROM attempt_outcomes") == [("unread", "gone")]
    assert site.sync().asked(path) == 0


def test_a_list_that_never_ends_is_refused(site):
    site.host(run(timed_out(YESTERDAY)))
    site.fail("/annotations", lambda: httpx.Response(200, json=[{}], headers={"link": '<https://x>; rel="next"'}))
    result = site.sync(code=3)
    assert "limit of 20 pages" in result.err
    assert result.asked("/annotations") == 20


def test_a_token_that_may_not_read_checks_syncs_the_rest_and_a_better_one_fills_in(site):
    stopped = [run(timed_out(YESTERDAY + n)) for n in range(3)]
    site.host(*stopped, *greens(2, YESTERDAY, 60))
    site.fail("/annotations", lambda: refusal(403, "Resource not accessible by personal access token"))
    result = site.sync(code=3)
    assert "fine-grained" in result.err
    assert (result.asked("/annotations"), result.asked("/jobs")) == (1, 5)
    assert site.report()["coverage"]["unread"] == {"pending": 0, "forbidden": 3, "gone": 0}
    site.mend()
    site.sync()
    assert site.report()["timeouts"]["attempts"] == 3


def test_a_job_that_cannot_be_read_costs_no_other_and_its_list_is_tried_again(site):
    stopped = run(timed_out(YESTERDAY), passed(YESTERDAY, name="unit"))
    site.host(stopped)
    site.tamper("/jobs", lambda body: body["jobs"][0].update(name=7))
    assert "'name' in the reply is not what" in site.sync(code=3).err
    assert (site.column("SELECT job FROM job_outcomes"), site.causes(stopped)) == (["unit"], ["unread"])
    site.mend()
    site.sync()
    assert site.causes(stopped) == ["job_timeout"]
