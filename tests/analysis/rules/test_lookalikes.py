"""Situations that look like another, whose advice would be wrong for them."""

import sqlite3
from contextlib import closing

import pytest

from ci_history.demo import payloads
from ci_history.demo.model import Attempt, Job, Run
from ci_history.queries.pools import pool_of
from ci_history.times import DAY, HOUR
from tests.analysis.rules.test_rules import ON_MAIN, SICK, START, active, cancel, lost_runner, overlapping, times
from tests.builders import dropped, failed, greens, passed, replaced, run, timed_out
from tests.site import NOW

BILLING = "The job was not started because your account is locked due to a billing issue."


def findings(site, runs, *sync_options):
    site.host(*runs)
    site.sync(*sync_options)
    return site.report()["findings"]


def timeouts(how_many):
    return [run(timed_out(START + n * HOUR), **ON_MAIN) for n in range(how_many)]


def refused(how_many, **options):
    jobs = [Job("build", START + n * HOUR, 0, "failure", (BILLING,), gets_runner=False) for n in range(how_many)]
    return [run(job, **options) for job in jobs]


def test_a_job_that_always_times_out_gets_the_commits_to_compare(site):
    good, bad = [run(passed(NOW - 40 * DAY + n * HOUR), **ON_MAIN) for n in range(10)], timeouts(5)
    [finding] = findings(site, [*good, run(failed(START - HOUR)), *bad, run(replaced(NOW - DAY))])
    assert (finding["last_good_sha"], finding["first_bad_sha"]) == (good[-1].sha, bad[0].sha)
    assert finding["compare_url"].endswith(f"/compare/{good[-1].sha}...{bad[0].sha}")
    for kind in ("hang", "tight_limit"):
        site.run("check", "--fail-on", kind, code=4)
    site.run("check", "--fail-on", "hang", "--ignore", "hang:CI", code=0)


def test_a_block_that_came_back_is_not_called_fixed(site):
    again = Job("build", NOW - HOUR, 0, "failure", (BILLING,), gets_runner=False)
    assert findings(site, [*refused(3), run(passed(NOW - DAY)), run(again, workflow="Docs")]) == []


def test_a_green_run_whose_jobs_are_not_fetched_makes_no_streak(site):
    assert findings(site, [*timeouts(5), run(passed(START + 2 * HOUR + 9), **ON_MAIN)], "--depth", "causes") == []
    site.run("check", "--fail-on", "always_times_out", code=3)


def test_a_hang_after_the_last_step_names_the_runner(site):
    steps = (("Test", 20),)
    runs = [run(passed(START + n * HOUR, 30, steps=steps)) for n in range(10)]
    [finding] = findings(site, [*runs, run(timed_out(NOW - DAY, steps=steps))])
    assert finding["step"] is None
    assert "look at the runner" in finding["fix"]


def test_one_message_is_one_finding(site):
    [finding] = findings(site, refused(3) + refused(3, workflow="Docs"))
    assert (finding["kind"], finding["workflows"], finding["message"]) == ("blocked", ["CI", "Docs"], BILLING)
    assert site.report("--ignore", "blocked:CI")["findings"] == [finding]
    assert site.report("--ignore", "blocked:CI", "--ignore", "blocked:Docs")["findings"] == []


@pytest.mark.parametrize(("docs_runs", "found"), [(0, [False]), (2, [False]), (3, [False])])
def test_a_block_on_the_account_ends_when_any_workflow_that_it_stopped_passes(site, docs_runs, found):
    runs = [*refused(3), *refused(docs_runs, workflow="Docs"), run(passed(NOW - DAY))]
    assert [finding["active"] for finding in findings(site, runs)] == found


@pytest.mark.parametrize("got_past", [False, True])
def test_a_stranded_job_is_a_stuck_group_until_a_later_run_starts_it(site, got_past):
    runs = [Run("CI", [Attempt(START, NOW + DAY, "success")], **ON_MAIN)]
    for at in range(START + HOUR, START + 12 * HOUR, HOUR):
        runs.append(run(passed(at), replaced(at + 310, 3600, "pages", gets_runner=False), **ON_MAIN))
    if got_past:
        runs.append(run(passed(NOW - DAY, name="pages"), **ON_MAIN))
    kinds = [kind for kind, _ in active(site, runs)]
    assert "stuck_group" not in kinds if got_past else kinds == ["stuck_group"]


@pytest.mark.parametrize(("victim", "successor"), [({}, ON_MAIN), (ON_MAIN, {})])
def test_a_pull_request_and_the_default_branch_share_a_group(site, victim, successor):
    assert active(site, times(2, lambda at, n: cancel(at, victim, successor))) == [("shared_group", "CI")]


@pytest.mark.parametrize("scenario", ["lost_run", "no_cancel", "stuck_group from before the period"])
def test_a_workflow_without_a_file_gets_no_yaml(site, monkeypatch, scenario):
    real = payloads.workflow
    monkeypatch.setattr(payloads, "workflow", lambda name: real(name) | {"path": f"dynamic/{name}"})
    [finding] = findings(site, SICK[scenario]())
    assert finding["yaml"] is None
    assert "no file to edit" in finding["fix"]


def test_two_deleted_forks_are_not_taken_for_one_pull_request(site, monkeypatch):
    real = payloads.run
    monkeypatch.setattr(payloads, "run", lambda *args: real(*args) | {"head_repository": None})
    assert findings(site, times(2, overlapping) + cancel(NOW - DAY, {"branch": "main"}, {"branch": "main"})) == []
    assert site.report()["replacements"]["unclear"] == 1


@pytest.mark.parametrize(
    ("labels", "pool"),
    [("build-5001-2", "build-*-*"), ("job=7001,attempt=2", "job=*,attempt=*"), ("5001-2cpu,x-9999", "*-2cpu,x-9999")],
)
def test_only_a_jobs_own_ids_are_taken_out_of_its_labels(labels, pool):
    assert pool_of(labels, run_id=5001, attempt=2, job_id=7001) == pool


@pytest.mark.parametrize("clean_runs", [9, 10])
def test_labels_that_hold_the_run_are_one_pool(site, clean_runs):
    runs = [lost_runner(START + n * DAY) for n in range(3)] + greens(clean_runs, NOW - DAY, HOUR)
    for one in runs:
        one.attempts[0].jobs[0].runner = f"spot-{one.id}"
    [finding] = findings(site, runs)
    assert (finding["runner"], finding["active"]) == ("spot-*", clean_runs < 10)
    for labels in ("spot-*", f"spot-{runs[-1].id}"):
        site.run("check", "--fail-on", "runner_trouble", "--ignore", f"runner_trouble:{labels}", code=0)


@pytest.mark.parametrize(("rivals_commit", "found"), [("a", ["shared_group"]), ("b", [])])
def test_a_pending_run_replaced_by_one_of_two_workflows_on_its_commit(site, rivals_commit, found):
    def push(at, n):
        rivals = [run(passed(at + 2), workflow=name, sha=f"{rivals_commit}{n}", **ON_MAIN) for name in ("A", "B")]
        return [dropped(at, at + 3, sha=f"a{n}", **ON_MAIN), *rivals]

    site.host(*times(2, push))
    site.sync()
    # Both cases get the same cause, so that only the rule can tell them apart.
    with closing(sqlite3.connect(site.db)) as db, db:
        db.execute("UPDATE attempts SET cause = 'concurrency', basis = 'inferred' WHERE conclusion = 'cancelled'")
    assert [finding["kind"] for finding in site.report()["findings"]] == found
