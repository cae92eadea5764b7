import pytest

from ci_history.times import HOUR, MINUTE
from tests.builders import YESTERDAY, dropped, failed, passed, replaced, rerun, run, timed_out
from tests.site import NOW, REPO, refusal

STEPS = (("Install", 60), ("Test", 9999))


def url(stopped):
    return f"https://github.com/{REPO}/actions/runs/{stopped.id}"


def test_jobs_cancelled_together_are_one_line_and_one_request(site):
    legs = [replaced(YESTERDAY, 300, f"leg {n}", steps=STEPS) for n in range(45)]
    victim, successor = run(failed(YESTERDAY, 90, "lint", steps=STEPS), *legs), run(passed(YESTERDAY + 295))
    site.host(victim, successor)
    result = site.run("explain", url(victim))
    assert '45 jobs, concurrency (44 unread, but cancelled with it): 45 in "Test"' in result.out
    assert '1 job, failed before the cancel:\n    lint: after 90 s, in "Test"' in result.out
    assert f"Replaced by run {successor.id}" in result.out
    assert result.asked("/annotations") == 2
    assert site.run("explain", victim.id).paths == []


def test_a_gate_that_failed_after_the_cancel_did_not_fail_before_it(site):
    victim = run(failed(YESTERDAY, 90, "lint"), replaced(YESTERDAY, 300), failed(YESTERDAY + 310, 3, "gate"))
    site.host(victim)
    lines = [line.strip() for line in site.run("explain", url(victim)).out.splitlines() if line.endswith(":")]
    assert lines == ["1 job, failed before the cancel:", "1 job, concurrency:", "1 job, failed:"]


def test_each_attempt_has_githubs_message_and_every_job_that_timed_out(site):
    hidden = rerun(
        run(timed_out(YESTERDAY, 10, "a", steps=STEPS), timed_out(YESTERDAY, 20, "b")), passed(YESTERDAY + HOUR)
    )
    site.host(hidden)
    first, second = site.run("explain", hidden.id, "--repo", REPO, "--format", "json").json["attempts"]
    assert first["message"] == "The job has exceeded the maximum execution time of 10m0s"
    assert [(job["job"], job["limit_seconds"], job["step"]) for job in first["jobs"]] == [
        ("a", 600, "Test"),
        ("b", 1200, None),
    ]
    assert (second["conclusion"], second["cause"]) == ("success", None)


def test_an_inference_is_called_one_even_for_a_run_never_synced(site):
    victim = dropped(YESTERDAY, YESTERDAY + 100)
    site.host(victim, run(passed(YESTERDAY + 99)))
    assert "inferred from timing" in site.run("explain", url(victim)).out


def test_a_url_that_names_only_a_job(site):
    job = timed_out(YESTERDAY)
    site.host(run(job))
    assert "timed out" in site.run("explain", f"https://github.com/{REPO}/runs/{job.id}").out
    assert site.run("explain", job.id).paths == []


def test_an_unfinished_run_is_asked_for_again_and_shown_as_stored_when_offline(site):
    slow = run(timed_out(NOW - MINUTE))
    site.host(slow)
    site.sync()
    site.fail("/", lambda: refusal(503))
    result = site.run("explain", slow.id)
    assert ("has not ended" in result.out, "showing what is stored" in result.err) == (True, True)
    site.mend()
    site.time.advance(HOUR)
    assert "timed out" in site.run("explain", slow.id).out


@pytest.mark.parametrize("path", ["actions/runs/5", "runs/5"])
def test_a_run_that_github_does_not_have(site, path):
    site.host()
    assert f"{REPO}: GitHub has no " in site.run("explain", f"https://github.com/{REPO}/{path}", code=1).err
