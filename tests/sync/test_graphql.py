"""GraphQL reads ahead, and REST stays the record."""

import pytest

from ci_history.demo import payloads, shop
from ci_history.demo.model import Job
from ci_history.times import DAY, HOUR, MINUTE
from tests.builders import ECHO, YESTERDAY, dropped, failed, hourly_timeouts, passed, replaced, rerun, run, timed_out
from tests.site import NOW, REPO, refusal
from tests.sync.test_unattended import Killed

pytestmark = pytest.mark.usefixtures("with_graphql")


def preview(site):
    """Syncs until the first job list is asked for, and is killed there."""

    def kill():
        raise Killed

    site.fail("/jobs", kill)
    with pytest.raises(Killed):
        site.sync()
    site.mend()


def matrix(width):
    return run(*(timed_out(YESTERDAY + n * MINUTE, name=f"shard {n}", steps=(("test", 9999),)) for n in range(width)))


@pytest.mark.parametrize("depth", ["jobs", "all"])
def test_it_ends_in_the_rows_of_rest_alone_for_fewer_requests(site, depth):
    repo = shop.build(NOW - DAY, days=3, pull_requests_a_day=3, seed=5)
    site.host(*repo.runs, run(passed(YESTERDAY, warnings=("old", "slow")), failed(YESTERDAY, warnings=("odd",))))
    expected = site.rows_by_rest("--depth", depth)
    by_rest = site.github.charged
    assert not site.batches("Suites") + site.batches("Jobs")
    assert site.sync("--depth", depth).charged < 0.8 * by_rest
    assert site.everything() == expected


def test_the_depth_causes_fetches_runners_but_no_green_run(site):
    site.host(*hourly_timeouts(3), run(passed(YESTERDAY)))
    result = site.sync("--depth", "causes")
    assert (result.queries, result.asked("/jobs"), result.asked("/annotations")) == (1, 3, 0)
    assert site.column("SELECT runner FROM job_outcomes") == ["ubuntu-latest"] * 3


def test_a_preview_has_causes_and_minutes_but_no_runner_and_a_kill_after_it_loses_nothing(site):
    stopped = run(passed(YESTERDAY, name="lint"), timed_out(YESTERDAY), timed_out(YESTERDAY, 5, name="docs"))
    queued = run(replaced(YESTERDAY - HOUR, gets_runner=False))
    site.host(stopped, queued)
    preview(site)
    assert site.causes(stopped) + site.causes(queued) == ["job_timeout", "concurrency"]
    assert site.rows("SELECT runner, run_seconds FROM job_outcomes ORDER BY 2") == [
        (None, 0),
        (None, 320),
        (None, 1220),
    ]
    assert site.column("SELECT run_seconds FROM attempt_outcomes") == [None, None]
    early = site.report()
    assert (early["coverage"]["complete"], early["coverage"]["jobs_complete"]) == (True, False)

    result = site.sync()
    assert (result.queries, result.asked("/annotations")) == (0, 0)
    # Only the job list names the runners, and so their prices.
    before, after = early["causes"]["job_timeout"], site.report()["causes"]["job_timeout"]
    assert (before["cost_usd"], before["unpriced_minutes"]) == (0, 27)
    assert after == before | {"cost_usd": 0.162, "unpriced_minutes": 0}
    assert site.everything() == site.rows_by_rest()


def test_the_job_list_drops_a_job_that_only_graphql_showed(site):
    stopped = run(replaced(YESTERDAY, 2000), timed_out(YESTERDAY, name="ghost"))
    site.host(stopped)
    preview(site)
    assert site.causes(stopped) == ["job_timeout"]
    del stopped.attempts[0].jobs[1]
    site.sync()
    assert site.causes(stopped) == ["concurrency"]
    assert site.everything() == site.rows_by_rest()


def test_a_preview_outlives_a_job_list_that_is_gone(site):
    [stopped] = site.host(*hourly_timeouts(1)).runs
    site.fail("/jobs", lambda: refusal(404))
    site.sync()
    assert site.causes(stopped) == ["job_timeout"]
    assert site.rows("SELECT runner, run_seconds FROM job_outcomes") == [(None, 1220)]
    assert site.sync().asked("/jobs") == 0


def test_a_rerun_takes_its_jobs_from_rest_and_their_annotations_from_one_query(site):
    again = rerun(matrix(3), replaced(YESTERDAY + HOUR), failed(YESTERDAY + HOUR, 500, name="lint"))
    site.host(again)
    assert site.sync().asked("/annotations") == 0
    assert (site.batches("Suites"), site.batches("Jobs")) == ([], [5])
    assert site.everything() == site.rows_by_rest()


@pytest.mark.parametrize("second_job", [passed, timed_out])
def test_a_run_that_is_run_again_between_listing_and_query_is_left_to_rest(site, second_job):
    again = rerun(run(replaced(YESTERDAY)), second_job(NOW + MINUTE))
    site.host(again)
    site.fault = lambda request: site.time.advance(HOUR) if request.url.path == "/graphql" else None
    site.sync("--max-requests", 4, code=3)
    assert site.batches("Suites") == [1]
    assert site.rows("SELECT job FROM job_outcomes WHERE runner IS NULL") == []
    site.mend()
    site.sync()
    site.sync()
    assert site.everything() == site.rows_by_rest()


def test_a_wide_matrix_goes_by_its_jobs_own_ids(site):
    site.host(matrix(60))
    assert site.sync().asked("/annotations") == 0
    assert site.batches("Jobs") == [40, 20]
    assert site.everything() == site.rows_by_rest()


def test_a_job_with_more_annotations_than_a_page_gets_them_all(site):
    site.host(run(timed_out(YESTERDAY, warnings=tuple(f"warning {n}" for n in range(30)))))
    site.sync()
    assert site.column("SELECT count(*) FROM job_annotations") == [32]


def test_a_run_without_a_node_id_goes_by_rest(site, monkeypatch):
    with_id = payloads.run
    monkeypatch.setattr(payloads, "run", lambda *arguments: with_id(*arguments) | {"check_suite_node_id": None})
    site.host(*hourly_timeouts(3))
    site.sync()
    assert site.batches("Suites") == []
    assert site.report()["timeouts"]["attempts"] == 3


@pytest.mark.parametrize(
    "make",
    [
        lambda: run(Job("build", YESTERDAY, 60, "cancelled", (ECHO,))),
        lambda: dropped(YESTERDAY, YESTERDAY + 60),
        lambda: run(failed(YESTERDAY, gets_runner=False)),
    ],
    ids=["no explanation", "no jobs and no successor", "failed without steps"],
)
def test_what_a_preview_cannot_settle_stays_unread_until_the_job_list_comes(site, make):
    [unclear] = site.host(make()).runs
    preview(site)
    assert (site.batches("Suites"), site.causes(unclear)) == ([1], ["unread"])
    assert site.sync().queries == 0
    assert site.everything() == site.rows_by_rest()


def test_a_run_that_has_just_ended_is_left_to_rest_in_case_its_message_is_late(site):
    site.host(run(replaced(NOW - 260), replaced(NOW - 260, name="lint")))
    assert site.sync().queries == 0


def test_batches_are_filled_across_pages_and_an_idle_poll_makes_no_query(site):
    site.host(*hourly_timeouts(70), *(run(passed(YESTERDAY - n * HOUR)) for n in range(70)))
    site.sync("--depth", "causes")
    assert site.batches("Suites") == [20, 20, 20, 10]
    site.time.advance(HOUR)
    assert site.sync("--depth", "causes").queries == 0


def test_queries_count_as_requests(site):
    site.host(*hourly_timeouts(90))
    assert site.sync("--max-requests", 5, code=3).charged == 5
    assert site.batches("Suites") == [20, 20]


def test_a_short_batch_is_sent_before_the_budget_ends(site):
    older = [rerun(run(failed(YESTERDAY - n * DAY)), passed(YESTERDAY - n * DAY + HOUR)) for n in range(1, 20)]
    newest = hourly_timeouts(3)
    site.host(*newest, *older)
    site.sync("--max-requests", 12, code=3)
    assert [site.causes(stopped) for stopped in newest] == [["job_timeout"]] * 3


@pytest.mark.parametrize(("options", "points"), [((), 30), (("--reserve", "60%"), 20)])
def test_points_have_their_own_quota_with_the_same_reserve(site, options, points):
    site.host(*hourly_timeouts(90))
    site.github.graphql.quota = 33
    site.sync(*options, "--max-requests", 20, code=3)
    assert site.github.graphql.charged == points
    assert site.rows("SELECT quota_limit, points_limit FROM server") == [(site.github.quota, 33)]
    assert site.sync(*options, "--max-requests", 5, code=3).queries == 0
    site.time.advance(HOUR + 1)
    assert site.sync(*options).queries


@pytest.mark.parametrize(("options", "queries", "single"), [((), 1, 0), (("--no-graphql",), 0, 6)])
def test_explain_reads_a_matrix_in_one_query(site, options, queries, single):
    [wide] = site.host(matrix(6)).runs
    result = site.run("explain", wide.id, "--repo", REPO, *options)
    assert (result.queries, result.asked("/annotations")) == (queries, single)


def test_explain_fetches_the_steps_of_a_previewed_run(site):
    [stopped] = site.host(run(timed_out(YESTERDAY, steps=(("Wait for the database", 9999),)))).runs
    preview(site)
    assert "Wait for the database" in site.run("explain", stopped.id, "--repo", REPO).out


@pytest.mark.parametrize(("options", "queries"), [((), 1), (("--no-graphql",), 0)])
def test_a_first_report_uses_it_unless_told_not_to(site, options, queries):
    site.host(*hourly_timeouts(3))
    assert site.report(*options)["timeouts"]["attempts"] == 3
    assert len(site.batches("Suites")) == queries
