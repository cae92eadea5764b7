"""Replies that are well formed, and would mislead if they were believed."""

import pytest

from ci_history.times import DAY, HOUR, MINUTE, iso
from tests.builders import YESTERDAY, greens, rerun, run, timed_out
from tests.site import NOW


def backdate_last_run(site, page):
    """GitHub orders a listing by id, so a run with a far earlier creation time can end a page."""

    def backdate(body):
        if site.requests[-1].url.params["page"] == str(page):
            body["workflow_runs"][-1]["created_at"] = iso(NOW - 20 * DAY)

    site.tamper("/actions/runs", backdate)


@pytest.mark.parametrize("left_out", [1, 2])
def test_an_attempt_left_out_of_its_runs_jobs_is_asked_for_by_itself(site, left_out):
    retried = rerun(run(timed_out(YESTERDAY)), timed_out(YESTERDAY + HOUR))
    site.host(retried)

    def leave_out(body):
        body["jobs"] = [job for job in body["jobs"] if job["run_attempt"] != left_out]
        body["total_count"] = len(body["jobs"])

    all_jobs = f"/runs/{retried.id}/jobs"
    site.tamper(all_jobs, leave_out)
    assert site.sync().asked(all_jobs)
    assert site.column("SELECT attempt FROM job_outcomes ORDER BY attempt") == [1, 2]
    assert site.causes(retried) == ["job_timeout", "job_timeout"]


def test_a_stray_creation_time_does_not_make_unlisted_days_look_listed(site):
    site.host(*greens(250, YESTERDAY, MINUTE))
    backdate_last_run(site, page=1)
    site.sync("--depth", "runs", "--max-requests", 2, code=3)
    assert site.column("SELECT count(*) FROM run_outcomes") == [100]
    coverage = site.report("--since", "7d")["coverage"]
    assert not coverage["complete"]
    [missing] = coverage["repos"][0]["missing"]
    newest_unlisted = YESTERDAY + 149 * MINUTE
    assert missing["until"] > iso(newest_unlisted)


def test_a_stray_creation_time_at_the_cap_of_a_listing_loses_no_run(site):
    site.host(*greens(1200, YESTERDAY, MINUTE))
    backdate_last_run(site, page=10)
    site.sync("--depth", "runs")
    assert site.column("SELECT count(*) FROM run_outcomes") == [1200]
