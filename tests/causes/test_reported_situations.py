"""Situations that people report, from the sync to the stored cause and its explanation."""

import pytest

from ci_history.demo.model import Attempt, Job, Run
from ci_history.times import DAY, HOUR
from tests.builders import YESTERDAY, dropped, failed, passed, replaced, run

T = YESTERDAY
MAIN = {"event": "push", "branch": "main"}


def outcome(site, of, columns="cause, basis"):
    [row] = site.rows(f"SELECT {columns} FROM attempt_outcomes WHERE run_id = ?", of.id)
    return row


def successor(site, victim):
    return outcome(site, victim, "replaced_by")[0]


def unstarted(*errors, conclusion="failure", **options):
    return Job("gpu", T, 0, conclusion, errors, gets_runner=False, **options)


@pytest.mark.parametrize(
    ("jobs", "verdict"),
    [
        ([unstarted("Some new reason")], ("blocked", "inferred")),
        ([unstarted("Some new reason"), Job("b", T, 500, "cancelled")], ("blocked", "inferred")),
        ([unstarted("Some new reason"), replaced(T, 500)], ("concurrency", "annotation")),
        ([unstarted("Required runner group 'big' not found", runner="")], ("blocked", "annotation")),
        ([unstarted("Some new reason", conclusion="cancelled")], ("unknown", None)),
        ([unstarted(warnings=("Only a warning",))], (None, None)),
        ([unstarted("Process completed with exit code 1.")], (None, None)),
        ([Job("ran", T, 90, "failure", ("Some new reason",))], (None, None)),
    ],
)
def test_a_failed_job_that_never_got_a_runner_was_refused(site, jobs, verdict):
    refused = run(*jobs)
    site.host(refused)
    site.sync()
    assert outcome(site, refused) == verdict
    if verdict == ("blocked", "inferred"):
        assert "GitHub says: Some new reason" in site.run("explain", refused.id).out


def test_a_test_reporters_check_run_gives_no_cause_and_no_time(site):
    report = Job("JUnit", T + DAY // 2, 1, "failure", ("The action has timed out.",), runner="", gets_runner=False)
    reported = run(failed(T, 120), report)
    site.host(reported)
    site.sync()
    assert outcome(site, reported, "cause, strftime('%s', ended_at) + 0") == (None, T + 120)
    assert site.column("SELECT DISTINCT cause FROM job_outcomes") == [None]


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (Attempt(T, T + HOUR, "failure"), "failed, and no job ran"),
        (Attempt(T, T + HOUR, "failure", [unstarted()]), "failed, and no job ran"),
        (Attempt(T, T + HOUR, "failure", [passed(T)]), "before one of its jobs could start"),
        (Attempt(T, T + 1, "action_required"), "approval"),
        (Attempt(T, T + 1, "startup_failure"), "could not start it"),
    ],
)
def test_explain_says_that_no_job_ran_and_where_to_read_why(site, attempt, words):
    unrun = Run("CI", [attempt])
    site.host(unrun)
    site.sync()
    text = " ".join(site.run("explain", unrun.id).out.split())
    assert words in text
    assert f"/runs/{unrun.id}" in text
    assert "Nothing was cut short" not in text


def test_a_deleted_forks_main_is_not_the_repositorys_own(site):
    victim = dropped(T, T + 100, branch="main", fork="")
    site.host(victim, run(passed(T + 70), **MAIN))
    site.sync()
    assert outcome(site, victim) == ("unknown", None)


@pytest.mark.parametrize("bystander", [{"workflow": "Triage"}, {"workflow": "CI"}])
def test_a_job_level_group_is_traced_to_the_run_whose_job_joined_it(site, bystander):
    end = T + HOUR
    victim = run(replaced(T, HOUR, "bench"), branch="a")
    culprit = run(passed(end - 400, 390), passed(end + 5, name="bench", queued_at=end - 1), branch="a")
    site.host(victim, culprit, run(passed(end - 30, name="label"), **bystander, **MAIN))
    site.sync("--depth", "causes")
    assert successor(site, victim) is None
    site.sync()
    assert successor(site, victim) == culprit.id


def test_a_job_from_another_branch_can_be_the_successor(site):
    end = T + HOUR
    victim = run(replaced(T, HOUR, "bench"), branch="a")
    culprit = run(passed(end - 300, 290), passed(end + 5, name="bench", queued_at=end - 1), branch="b")
    site.host(victim, culprit)
    site.sync()
    assert successor(site, victim) == culprit.id


@pytest.mark.parametrize(("group", "is_named"), [("LAB", True), ("other", False)])
@pytest.mark.parametrize("when", [-DAY, HOUR])
def test_another_workflow_on_another_branch_is_blamed_only_if_it_was_seen_in_the_group(site, group, is_named, when):
    victim, rival = run(replaced(T, 200, group="lab")), run(passed(T + 190), workflow="Nightly", **MAIN)
    site.host(victim, rival, run(replaced(T + when, group=group), workflow="Nightly", **MAIN))
    site.sync()
    assert successor(site, victim) == (rival.id if is_named else None)


def test_workflows_that_replace_each_other_while_pending_are_told(site):
    victim = dropped(T, T + 3, "Web", sha="a" * 40, **MAIN)
    last = run(passed(T + 2), workflow="Tool", sha="a" * 40, **MAIN)
    site.host(victim, last)
    site.sync()
    assert outcome(site, victim, "cause, basis, replaced_by") == ("concurrency", "inferred", last.id)
