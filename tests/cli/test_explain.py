import json

import pytest

from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import YESTERDAY, dropped, failed, greens, hourly_timeouts, passed, replaced, rerun, run, timed_out
from tests.site import NOW, REPO, refusal

STEPS = (("Install", 60), ("Test", 9999))


def url(stopped):
    return f"https://github.com/{REPO}/actions/runs/{stopped.id}"


def test_jobs_cancelled_together_are_one_line_and_one_request(site):
    legs = [replaced(YESTERDAY, 300, f"leg {n}", steps=STEPS) for n in range(45)]
    victim, successor = run(failed(YESTERDAY, 90, "lint", steps=STEPS), *legs), run(passed(YESTERDAY + 295))
    site.host(victim, successor)
    result = site.run("explain", url(victim))
    assert '45 jobs cancelled by concurrency (44 inferred, as they stopped together): 45 in "Test"' in result.out
    assert 'lint: failed, after 90 s, in "Test"' in result.out
    assert f"Replaced by example-dev's run {successor.id} for commit {successor.sha[:7]}," in result.out
    assert "That run: passed." in result.out
    assert result.asked("/annotations") == 2
    assert site.run("explain", victim.id).paths == []


def test_a_gate_that_failed_because_of_the_cancel_is_not_news(site):
    victim = run(failed(YESTERDAY, 90, "lint"), replaced(YESTERDAY, 300), failed(YESTERDAY + 310, 3, "gate"))
    site.host(victim)
    told = site.run("explain", url(victim)).out
    assert ("lint: failed" in told, "gate" in told) == (True, False)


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
    assert "inferred, as no job started" in site.run("explain", url(victim)).out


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


def test_a_small_number_may_be_a_pull_requests(site):
    site.host()
    complaint = site.run("explain", 105, "-R", REPO, code=1).err
    assert ("--pr 105" in complaint, "deleted" in complaint) == (True, False)


def test_it_says_when_the_run_stopped_and_not_when_its_last_job_did(site):
    hung = run(timed_out(YESTERDAY, 10), passed(YESTERDAY, HOUR, "slow"))
    site.host(hung)
    assert "timed out, after 10.3 min." in site.run("explain", url(hung)).out


def test_a_successor_that_had_not_ended_is_asked_for_again(site):
    victim, successor = run(replaced(NOW - 300)), run(failed(NOW - 105, 600), actor="ada", title="Try again")
    site.host(victim, successor)
    told = site.run("explain", url(victim)).out
    assert f"""ada's run {successor.id} for commit {successor.sha[:7]} ("Try again"),""" in told
    assert "That run: running." in told
    site.time.advance(HOUR)
    assert "That run: failed." in site.run("explain", victim.id).out
    assert site.run("explain", victim.id).paths == []


def test_a_finding_is_told_only_for_a_case_of_it_and_unless_muted(site, tmp_path):
    hung, other_job = hourly_timeouts(5), run(timed_out(YESTERDAY, name="docs"))
    site.host(*hung, other_job, *greens(20, YESTERDAY - 3 * DAY, HOUR, 240))
    site.sync()
    assert site.run("explain", hung[0].id).out.count("Part of a pattern: CI / build") == 1
    assert "Part of a pattern: CI / build" in site.run("explain", "--commit", hung[0].sha).out
    assert "pattern" not in site.run("explain", other_job.id).out
    (tmp_path / "team.toml").write_text('[[ignore]]\nkind = "hang"\n')
    assert "pattern" not in site.run("explain", hung[0].id, "--config", tmp_path / "team.toml").out


def test_only_sync_suggests_waiting(site):
    hung = run(timed_out(YESTERDAY))
    site.host(hung)
    site.github.quota = 2
    complaint = site.run("explain", url(hung), code=None).err
    assert ("quota is renewed" in complaint, "--wait" in complaint) == (True, False)


def test_the_repository_here_and_an_output_file(site, monkeypatch, tmp_path):
    hung = run(timed_out(YESTERDAY))
    site.host(hung)
    monkeypatch.setenv("GH_REPO", REPO)
    assert site.run("explain", hung.id, "--format", "json", "--output", tmp_path / "run.json").out == ""
    assert json.loads((tmp_path / "run.json").read_text())["run_id"] == hung.id


def test_a_finding_that_is_over_is_not_told(site):
    hung = [run(timed_out(YESTERDAY - 10 * DAY - n * HOUR)) for n in range(5)]
    site.host(*hung, *greens(20, YESTERDAY - 14 * DAY, HOUR, 240), *greens(100, YESTERDAY - 5 * DAY, HOUR, 240))
    site.sync()
    assert [finding["active"] for finding in site.report("--all")["findings"]] == [False]
    assert "pattern" not in site.run("explain", hung[0].id).out


MAIN = {"event": "push", "branch": "main"}


@pytest.mark.parametrize(
    ("victim", "later", "answer"),
    [
        (
            {},
            lambda: run(passed(YESTERDAY + 195)),
            "Nothing is wrong: a newer commit was pushed, and the newest commit passed.",
        ),
        (
            {},
            lambda: run(failed(YESTERDAY + 195)),
            "A newer commit replaced this run, which is routine. The newest one: failed.",
        ),
        (
            {},
            lambda: run(passed(YESTERDAY + 195), branch="b"),
            "The pull request from b cancelled this run: re-run it.",
        ),
        ({"sha": "a"}, lambda: run(passed(YESTERDAY + 195), sha="a"), "but a later run of this commit passed."),
        (MAIN, lambda: run(passed(YESTERDAY + 195), **MAIN), "so this commit has no result. The newest one: passed."),
        ({}, lambda: run(passed(YESTERDAY - DAY)), "cancelled it, and it is not known which."),
    ],
)
def test_it_opens_with_the_answer(site, victim, later, answer):
    stopped = run(replaced(YESTERDAY), **victim)
    site.host(stopped, later())
    site.sync()
    first_line = site.run("explain", stopped.id).out.splitlines()[0]
    assert first_line.endswith(answer)
    assert site.run("explain", stopped.id, "--format", "json").json["answer"] == first_line
    assert site.run("explain", stopped.id, "--format", "markdown").out.startswith(f"**{first_line}**\n")


def test_a_hang_behind_a_routine_cancel_is_the_answer_and_the_json_names_its_finding(site):
    hung = run(replaced(YESTERDAY, HOUR))
    site.host(*greens(10, YESTERDAY - DAY, HOUR), hung, run(passed(YESTERDAY + HOUR - 5, 30)))
    site.sync()
    told = site.run("explain", hung.id, "--format", "json").json
    assert told["answer"].startswith("build hung")
    assert told["findings"] == [{"id": site.report()["findings"][0]["id"], "kind": "hang"}]
    assert told["attempts"][0]["jobs"][0]["reading"] == "stuck"


def test_it_says_what_an_unfinished_run_waits_for(site):
    unserved = run(passed(NOW + DAY, name="mac", runner="macos-13", queued_at=NOW - HOUR), passed(NOW - HOUR))
    site.host(unserved)
    assert "It has not ended: mac is waiting for a runner labelled macos-13." in site.run("explain", url(unserved)).out


def test_a_runs_id_is_looked_for_here_and_then_in_the_only_repository_stored(site, monkeypatch):
    ours, theirs = run(timed_out(NOW + HOUR)), run(timed_out(NOW + HOUR))
    site.host(ours)
    site.host(theirs, name="acme/lib")
    site.sync()
    site.time.advance(DAY)
    monkeypatch.setenv("GH_REPO", "acme/lib")
    results = [site.run("explain", one.id, "--format", "json") for one in (theirs, ours)]
    assert [(result.json["repo"], result.err) for result in results] == [("acme/lib", ""), (REPO, "")]
