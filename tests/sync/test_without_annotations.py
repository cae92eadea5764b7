"""With a token that may not read annotations, the workflow files tell timeouts and concurrency, and nothing else."""

import sqlite3
from contextlib import closing

import pytest

from ci_history.demo.model import Job
from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import YESTERDAY, failed, hourly_timeouts, passed, replaced, run, timed_out
from tests.file_builders import CI, workflow
from tests.site import NOW, refusal

CANCELS = "concurrency:\n  group: ci-${{ github.ref }}\n  cancel-in-progress: true\n"


def by_hand(at, seconds):
    return Job("build", at, seconds, "cancelled", ("The run was canceled by @someone.",))


def sync_without_annotations(site, *runs, top="", changed_at=0, options=()):
    repo = site.host(*runs)
    repo.files, repo.files_changed_at = {CI: workflow(20, on="pull_request", top=top).encode()}, changed_at
    site.fail("/annotations", lambda: refusal(403, "Resource not accessible by personal access token"))
    site.sync(*options, code=3)
    return repo


def verdict(site, one):
    [row] = site.rows("SELECT cause, basis FROM attempt_outcomes WHERE run_id = ?", one.id)
    return row


@pytest.mark.parametrize(
    ("seconds", "cause"), [(1199, "unread"), (1200, "job_timeout"), (1560, "job_timeout"), (1561, "unread")]
)
def test_a_job_that_ends_within_six_minutes_after_its_limit_timed_out(site, seconds, cause):
    stopped, failure = run(by_hand(YESTERDAY, seconds)), run(failed(YESTERDAY, seconds))
    sync_without_annotations(site, stopped, failure)
    assert (site.causes(stopped), site.causes(failure)) == ([cause], ["unread"])


@pytest.mark.parametrize(
    ("top", "branch", "expected"),
    [
        (CANCELS, "topic", ("concurrency", "inferred")),
        (CANCELS, "another", ("unread", None)),
        (CANCELS.replace("true", "false"), "topic", ("unread", None)),
        ("", "topic", ("unread", None)),
    ],
)
def test_a_run_was_replaced_if_one_with_its_key_arrived_and_could_cancel_it(site, top, branch, expected):
    victim, successor = run(replaced(YESTERDAY, 200)), run(passed(YESTERDAY + 190), branch=branch)
    sync_without_annotations(site, victim, successor, top=top)
    assert verdict(site, victim) == expected
    assert site.column("SELECT replaced_by FROM attempt_outcomes WHERE replaced_by") == [successor.id] * bool(
        expected[1]
    )


def test_a_limit_explains_no_run_from_before_its_files_commit(site):
    before, after = run(timed_out(NOW - 3 * DAY)), run(timed_out(YESTERDAY))
    sync_without_annotations(site, before, after, changed_at=NOW - 2 * DAY)
    assert (site.causes(before), site.causes(after)) == (["unread"], ["job_timeout"])
    assert site.sync(code=3).asked("/commits") == 1


@pytest.mark.parametrize(("status", "code"), [(403, 3), (404, 0)])
def test_a_newer_commit_of_another_file_does_not_hide_the_limit(site, status, code):
    stopped = run(timed_out(NOW - 3 * DAY))
    repo = site.host(stopped)
    repo.files = {CI: workflow(20).encode()}

    def fault(request):
        repo.files_changed_at = 1 if request.url.params.get("path") == CI else YESTERDAY
        return refusal(status) if "/annotations" in request.url.path else None

    site.fault = fault
    site.sync(code=code)
    assert site.causes(stopped) == ["job_timeout"]


@pytest.mark.parametrize("first_depth", ["causes", "jobs"])
def test_a_later_run_that_outlasted_the_limit_takes_the_inference_back(site, first_depth):
    earlier, later = run(timed_out(NOW - 3 * DAY)), run(timed_out(YESTERDAY))
    longer = run(passed(NOW - 2 * DAY, 30 * MINUTE))
    sync_without_annotations(site, earlier, longer, later, options=("--depth", first_depth))
    site.sync(code=3)
    assert (site.causes(earlier), site.causes(later)) == (["unread"], ["job_timeout"])


def test_the_files_come_first_so_that_a_small_budget_tells_causes(site):
    sync_without_annotations(site, *hourly_timeouts(30), options=("--max-requests", 15))
    assert site.report()["causes"]["job_timeout"]["inferred"] >= 5


def test_the_report_says_so_once_and_a_better_token_replaces_every_inference(site):
    coincidence, true = run(by_hand(YESTERDAY, 1210)), run(timed_out(YESTERDAY + HOUR))
    sync_without_annotations(site, coincidence, true)
    printed = site.run("report").out
    assert (printed.count("inferred from the workflow files"), "classic token" in printed) == (1, True)
    site.mend()
    site.sync()
    assert (verdict(site, coincidence), verdict(site, true)) == (
        ("manual", "annotation"),
        ("job_timeout", "annotation"),
    )
    assert "inferred" not in site.run("report").out


def test_annotations_that_are_gone_are_inferred_too_and_those_that_only_wait_are_not(site):
    stopped = run(timed_out(YESTERDAY))
    site.host(stopped).files = {CI: workflow(20).encode()}
    site.fail("/annotations", lambda: refusal(500))
    site.sync(code=3)
    assert site.causes(stopped) == ["unread"]
    site.fail("/annotations", lambda: refusal(404))
    site.sync()
    assert verdict(site, stopped) == ("job_timeout", "inferred")


def test_one_annotation_outweighs_what_was_inferred_for_its_siblings(site):
    stopped = run(by_hand(YESTERDAY + 1000, 200), by_hand(YESTERDAY, 1210))
    sync_without_annotations(site, stopped)
    assert site.causes(stopped) == ["job_timeout"]
    site.mend()
    assert (site.sync("--depth", "causes").asked("/annotations"), site.causes(stopped)) == (1, ["manual"])


def test_a_push_does_not_explain_away_what_may_be_a_timeout_under_an_older_file(site):
    stopped = run(timed_out(YESTERDAY))
    sync_without_annotations(site, stopped, run(passed(YESTERDAY + 1210)), top=CANCELS, changed_at=NOW - HOUR)
    assert site.causes(stopped) == ["unread"]


def test_files_that_an_earlier_format_left_undated_serve_once_they_are_dated(site):
    stopped = run(timed_out(YESTERDAY))
    repo = sync_without_annotations(site, stopped, changed_at=NOW - HOUR)
    with closing(sqlite3.connect(site.db)) as db:
        db.executescript("UPDATE workflow_files SET changed_at = NULL; DELETE FROM etags WHERE key LIKE 'files/%'")
    repo.files_changed_at = 1
    site.sync(code=3)
    assert site.causes(stopped) == ["job_timeout"]
