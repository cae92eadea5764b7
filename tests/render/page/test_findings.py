"""The cards of what to fix, and the verdict on each job."""

import re

from ci_history.demo.model import Job
from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import YESTERDAY, greens, hourly_timeouts, passed, run
from tests.file_builders import synced, taking, workflow
from tests.pages import links_to_runs, page_of, text_of
from tests.site import NOW

MATRIX = "    strategy:\n      matrix:\n        part: [a, b]\n"


def test_the_legs_of_a_matrix_share_one_patch_and_one_chart(site):
    hanging = [*taking(2, name="build (a)"), *hourly_timeouts(2, name="build (a)")]
    too_slow = [*taking(19, name="build (b)"), *hourly_timeouts(3, name="build (b)")]
    synced(site, workflow(20, MATRIX), *hanging, *too_slow)
    page = page_of(site)
    [written] = re.findall(r"^\+ +timeout-minutes: \d+", site.run("fix").out, re.MULTILINE)
    assert re.findall(r'<span class="added">(.*timeout-minutes.*)\n', page) == [written]
    assert page.count("<figcaption>") == 1
    assert {len(urls) for _, urls in links_to_runs(page, section="jobs")} == {5}


def test_a_job_whose_finding_is_muted_still_hangs(site):
    synced(site, workflow(20), *taking(2), *hourly_timeouts(2))
    assert "CI / build hangs" in text_of(page_of(site, "--ignore", "hang"), "jobs")


def test_a_billing_block_leads_to_the_runs_that_it_stopped(site):
    message = "The job was not started because your account is locked due to a billing issue."
    stopped = [run(Job("build", YESTERDAY + n * HOUR, 0, "failure", (message,), gets_runner=False)) for n in range(3)]
    site.host(*stopped, *greens(3, NOW - 5 * DAY, HOUR))
    site.sync()
    page = page_of(site)
    [(_, urls)] = links_to_runs(page, section="fix")
    assert sorted(int(url.split("/")[-3]) for url in urls) == [one.id for one in stopped]


def test_runs_that_went_on_after_a_newer_push_are_linked_newest_first(site):
    pushes = [run(passed(YESTERDAY + n * 5 * MINUTE, 2 * HOUR)) for n in range(4)]
    site.host(*pushes)
    site.sync()
    [links] = re.findall(r'<summary>Its latest 3 runs</summary>\s*<ul class="runs">(.*?)</ul>', page_of(site))
    assert [int(run_id) for run_id in re.findall(r"/runs/(\d+)/", links)] == [one.id for one in pushes[2::-1]]


def test_a_hang_leads_to_the_attempts_that_timed_out(site):
    hung = hourly_timeouts(2)
    synced(site, workflow(20), *taking(2), *hung)
    [(_, urls)] = links_to_runs(page_of(site), section="fix")
    assert {int(url.split("/")[-3]) for url in urls} == {one.id for one in hung}
