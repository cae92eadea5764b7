"""An organisation changes, and cron stays quiet and right."""

import pytest

from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import YESTERDAY, failed, greens, passed, run, timed_out, waiting
from tests.site import NOW, REPO, TOKEN, refusal

ORG = ("sync", "--org", "acme")


def polls(site, how_many, gap, *command):
    results = []
    for _ in range(how_many):
        site.time.advance(gap)
        results.append(site.run(*(command or ORG), code=None))
    return results


def assert_whole_and_fresh(site):
    coverage = site.run("report", "--format", "json").json["coverage"]
    assert coverage["complete"]
    assert not any(repo["stale"] for repo in coverage["repos"])


def test_an_archived_repository_is_read_to_its_end_and_then_looked_at_daily(site):
    last = run(timed_out(NOW - MINUTE))
    repo = site.host(last)
    site.run(*ORG)
    repo.archived = True
    assert [(poll.code, poll.err, bool(poll.asked(REPO))) for poll in polls(site, 2, HOUR)] == [
        (0, "", True),
        (0, "", False),
    ]
    assert site.causes(last) == ["job_timeout"]
    site.time.advance(20 * DAY)
    assert_whole_and_fresh(site)
    repo.archived = False
    polls(site, 1, HOUR)
    site.time.advance(20 * DAY)
    assert site.report()["coverage"]["repos"][0]["stale"]


def test_a_transferred_repository_is_read_to_its_end_and_left(site):
    last = run(timed_out(NOW - MINUTE))
    repo = site.host(last)
    site.host(name="acme/b")
    site.run(*ORG)
    repo.name, site.github.former_names[REPO] = "other/app", repo
    assert [poll.err for poll in polls(site, 2, 5 * MINUTE) + polls(site, 2, 5 * DAY)] == [""] * 4
    assert site.causes(last) == ["job_timeout"]
    assert site.run("sync").asked("/app") == 0
    assert_whole_and_fresh(site)


def test_a_deleted_repository_is_finished_history_until_it_comes_back(site):
    unread = run(timed_out(NOW - 40 * DAY))
    repo = site.host(unread)
    site.host(name="acme/b")
    site.run(*ORG, "--depth", "runs")
    site.github.repos.remove(repo)
    first, *later = polls(site, 8, HOUR) + polls(site, 20, DAY)
    assert (first.code, "has been deleted" in first.err, "/api/v3" in first.err) == (1, True, False)
    assert {(poll.code, poll.err) for poll in later} == {(0, "")}
    assert_whole_and_fresh(site)
    assert site.column("SELECT unread_reason FROM attempt_outcomes") == ["gone"]
    status = site.run("status").out
    assert ("deleted or moved" in status, "tried again" in status) == (True, False)
    site.github.repos.append(repo)
    polls(site, 1, DAY)
    assert site.causes(unread) == ["job_timeout"]
    assert "deleted or moved" not in site.run("status").out


def test_a_named_repository_that_vanishes_trips_the_alarm_before_it_counts_as_deleted(site):
    site.host()
    site.sync()
    site.github.repos.clear()
    assert [poll.code for poll in polls(site, 5, HOUR, "sync")] == [1, 1, 1, 3, 3]
    site.run("check", "--max-age", "2h", code=4)
    polls(site, 8, DAY, "sync")
    assert site.run("sync").err == ""
    assert "not found" in site.sync(code=1).err


@pytest.mark.parametrize("status", [403, 404, 451])
def test_a_member_that_cannot_be_read_is_told_of_ever_more_rarely(site, status):
    site.host()
    site.host(name="acme/b")
    site.fail("/b/actions", lambda: refusal(status, "Access blocked"))
    mails = [poll.err for poll in polls(site, 30, 30 * MINUTE) if poll.err]
    assert len(mails) == 3
    assert "acme/b" in mails[0]
    assert "Access blocked" in mails[0]
    assert sum(bool(poll.err) for poll in polls(site, 4, 12 * HOUR)) == 1
    assert "Access blocked" in site.run("status").out


def test_a_missing_permission_is_told_three_times_and_then_daily(site):
    site.host(run(timed_out(YESTERDAY)))
    site.fail("/annotations", lambda: refusal(403, "Not for you"))
    assert ["Not for you" in poll.err for poll in polls(site, 5, HOUR)] == [True, True, True, False, False]
    assert "Not for you" in polls(site, 1, DAY)[0].err


def test_a_failing_repository_starves_no_other_and_is_no_outage(site):
    site.host(*(run(failed(YESTERDAY - n * 600)) for n in range(60)), name="acme/a-bad")
    site.host(*greens(20, YESTERDAY, 60))
    site.fault = lambda request: refusal(502) if "a-bad" in request.url.path and "/jobs" in request.url.path else None
    result = site.run(*ORG, "--max-requests", 60, code=3)
    assert "out of reach" not in result.err
    assert site.column("SELECT count(*) FROM job_outcomes") == [20]
    assert site.run(*ORG, code=3).asked("/jobs") < 100


def test_polls_leave_part_of_a_small_budget_to_causes(site, monkeypatch):
    for n in range(12):
        site.host(run(timed_out(YESTERDAY)), name=f"acme/lib-{n}")
    site.run(*ORG, "--depth", "runs")
    for n in range(8):
        monkeypatch.setenv("GH_TOKEN", f"{TOKEN}-{n}")
        site.time.advance(MINUTE)
        site.run(*ORG, "--max-requests", 10, code=3)
    assert site.column("SELECT DISTINCT cause FROM attempt_outcomes") == ["job_timeout"]


def test_unfinished_runs_leave_part_of_a_small_budget_to_causes(site):
    stopped = run(timed_out(NOW + MINUTE))
    site.host(stopped, *(waiting(NOW - (40 + n) * DAY) for n in range(12)), *greens(1500, NOW - 60 * DAY, 30 * MINUTE))
    site.sync("--depth", "runs")
    site.time.advance(8 * DAY)
    site.sync("--max-requests", 7, code=3)
    assert site.causes(stopped) == ["job_timeout"]


def test_a_shallow_sync_keeps_the_failures_of_a_deeper_one(site):
    site.host(run(passed(YESTERDAY)))
    site.fail("/jobs", lambda: refusal(500))
    polls(site, 4, MINUTE)
    site.run(*ORG, "--depth", "causes")
    assert "Failed 4 times" in site.run("status").out
    assert site.run(*ORG, code=3).asked("/jobs") == 0


@pytest.mark.parametrize(("stopped", "code"), [(2, 0), (30, 3)])
def test_annotations_hidden_behind_a_404_are_filled_in_by_a_better_token(site, monkeypatch, stopped, code):
    site.host(*(run(timed_out(YESTERDAY + n)) for n in range(stopped)))
    site.fail("/annotations", lambda: refusal(404))
    assert site.sync(code=code).asked("/annotations") <= 5
    assert site.sync(code=code).asked("/annotations") <= 1
    site.mend()
    monkeypatch.setenv("GH_TOKEN", f"{TOKEN}-better")
    site.sync()
    assert site.report()["timeouts"]["attempts"] == stopped
