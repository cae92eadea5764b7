"""What releases have offered. Add to these lists; never remove from them."""

from pathlib import Path

import pytest
import typer

from ci_history.analysis.kinds import Kind
from ci_history.analysis.life import State
from ci_history.causes.vocabulary import Cause
from ci_history.cli.main import app
from ci_history.errors import Exit
from ci_history.times import DAY, HOUR
from tests.builders import YESTERDAY, greens, run, timed_out
from tests.site import NOW

FILTERS = "--repo -R --since --until --workflow --branch --event --ignore --config --output --db --api-url"
FLAGS = {
    "report": f"{FILTERS} --org --by --format --all --sync --verbose --no-graphql --skip-workflow",
    "limits": "--repo -R --org --output --since --until --workflow --branch --event --format --db --api-url"
    " --verbose --no-graphql",
    "review": "--repo -R --since --until --workflow --branch --event --format --output --db --api-url"
    " --verbose --no-graphql",
    "doctor": "--repo -R --format --output --db --api-url --verbose --no-graphql",
    "check": f"{FILTERS} --org --format --max-timeout-rate --max-concurrency-rate --fail-on --max-age --new"
    " --skip-workflow",
    "sync": "--repo --org --since --depth --max-requests --reserve --wait --every --verbose --db --api-url"
    " --token-file --no-graphql -R --metrics --config --max-time",
    "explain": "--commit --pr --branch -R --output --config --no-graphql --repo --format --verbose --db --api-url",
    "fix": f"{FILTERS} --kind --write --finding --all --default --format",
    "status": "--format --output --db",
    "forget": "--repo -R --org --delete --db --api-url",
    "sql": "--format --output --db",
    "runs": "--repo -R --org --since --until --workflow --branch --event --cause --commit --pr --limit --format"
    " --output --db --api-url --verbose --no-graphql",
    "demo": "--output --by --format --all --db",
}
VIEWS = {
    "run_outcomes": "repo run_id workflow workflow_id workflow_path title actor event branch head_repo head_sha"
    " created_at attempts final_conclusion final_cause ever_timed_out ever_concurrency url",
    "attempt_outcomes": "repo run_id attempt workflow workflow_id workflow_path event branch head_repo head_sha"
    " created_at started_at ended_at status conclusion cause basis unread_reason concurrency_group replaced_by"
    " run_seconds url pull_request replacement",
    "job_outcomes": "repo run_id attempt job_id workflow workflow_id workflow_path event branch head_repo created_at"
    " job runner runner_name queued_at started_at ended_at conclusion cause basis unread_reason limit_seconds"
    " concurrency_group run_seconds url queue_seconds head_sha",
    "step_outcomes": "repo run_id attempt job_id workflow created_at job number step started_at conclusion run_seconds",
    "job_annotations": "repo run_id attempt job_id level path start_line title message",
    "job_definitions": "repo workflow job path job_key line timeout_minutes workflow_id",
    "coverage": "repo followed listed_from last_sync_at unread_attempts unfetched_attempts last_error",
}
CAUSES = "concurrency job_timeout step_timeout fail_fast manual no_runner runner_lost blocked platform unknown unread"
KINDS = "tight_limit hang starved_branch lost_run stuck_group shared_group same_commit no_cancel runner_trouble"
KINDS += " always_times_out blocked near_limit dropped_waiters"
REPORT = {
    "": "since until runs attempts not_run running causes timeouts replacements before coverage by groups findings"
    " not_judged time_limits list_prices_date unexplained",
    "causes": CAUSES,
    "causes.manual": "attempts inferred jobs minutes cost_usd unpriced_minutes",
    "timeouts": "attempts shown_as_cancelled hidden_by_rerun",
    "replacements": "routine default_branch same_commit other_run unclear",
    "before": "attempts causes",
    "before.causes.manual": "attempts",
    "coverage": "complete jobs_complete unread unfetched_attempts repos",
    "coverage.unread": "pending forbidden gone",
    "coverage.repos": "repo last_sync_at stale missing missing_runs maybe_deleted_before",
    "groups": "repo key attempts jobs causes",
    "groups.causes.manual": "attempts inferred jobs minutes cost_usd unpriced_minutes",
    "findings": "kind active repo workflow job step suggested_limit_minutes sightings last_seen_at summary fix yaml"
    " url path line fixed clean_runs clean_runs_needed cost_usd unpriced_minutes"
    " id state first_seen_at suggested_step_limit_minutes",
    "not_judged": "kinds repo workflow reason",
    "time_limits": "repo workflow job cause step limit_seconds timeouts green_runs median_seconds p95_seconds verdict"
    " active url",
    "unexplained": "repo workflow job cause attempts last_seen_at url",
}
EXPLANATION = {
    "": "repo run_id workflow event branch head_sha url attempts answer findings",
    "attempts": "attempt conclusion cause basis unread_reason message concurrency_group url replaced_by jobs",
    "attempts.jobs": "job_id job conclusion cause basis limit_seconds run_seconds message step failed_steps url"
    " reading",
    "findings": "id kind",
}
STATUS = {
    "": "db size_bytes api_url quota graphql_quota seconds_left owners unreached_repos repos",
    "quota": "remaining limit reset_at",
    "repos": "repo followed finished runs last_sync_at listed missing unread requests_left problems"
    " graphql_disagreements",
}
CHECK = {
    "": "exit_code repos unlisted_owners notices",
    "repos": "repo alarms doubts muted",
    "repos.alarms": "option message kind url id workflow job",
    "repos.muted": "kind url muted_by reason",
}
LIMITS = (
    "repo workflow job job_key path line limit_minutes green_runs median_seconds p95_seconds max_seconds timeouts"
    " suggested_limit_minutes verdict growth room_seconds effective_limit_minutes step_timeouts"
)
FIX = {"": "patch changes skipped", "changes": "finding path line summary", "skipped": "finding path line summary"}
REVIEW = "path line job_key step setting verdict summary judged would_stop would_lose would_spare examples"
DOCTOR = "name result detail"
STATES = "open contained quiet fixed"
CSV = "repo,key,cause,attempts,inferred,jobs,minutes,share,complete,cost_usd,unpriced_minutes"


def documented(page, words):
    text = (Path(__file__).parent.parent / "docs" / page).read_text("utf-8")
    return [word for word in words if f"`{word}`" in text]


def fields_at(document, path):
    for key in filter(None, path.split(".")):
        document = document[key][0] if isinstance(document[key], list) else document[key]
    return sorted(document)


@pytest.fixture
def hung(site):
    stopped = run(timed_out(YESTERDAY))
    site.host(stopped, run(timed_out(YESTERDAY, name="new")), *greens(10, NOW - 3 * DAY, HOUR))
    site.sync()
    return stopped


def test_exit_codes():
    assert {code.name: code.value for code in Exit} == {"DONE": 0, "ERROR": 1, "USAGE": 2, "UNFINISHED": 3, "ALARM": 4}


def test_flags():
    commands = typer.main.get_command(app).commands
    offered = {
        name: {flag for option in command.params for flag in option.opts if flag[0] == "-"}
        for name, command in commands.items()
    }
    assert offered == {name: set(flags.split()) for name, flags in FLAGS.items()}


def test_causes_and_kinds():
    assert list(Cause) == CAUSES.split() == documented("causes.md", Cause)
    assert list(Kind) == KINDS.split() == documented("findings.md", Kind)


def test_states():
    assert list(State) == STATES.split() == documented("findings.md", State)


def test_view_columns(site, hung):
    assert set(site.column("SELECT name FROM sqlite_master WHERE type = 'view'")) == set(VIEWS)
    for view, columns in VIEWS.items():
        actual = site.column("SELECT name FROM pragma_table_info(?)", view)
        assert actual == columns.split() == documented("sql.md", actual)


def test_fields_of_status_and_check(site, hung):
    status = site.run("status", "--format", "json").json
    muting = ("--fail-on", "hang", "--ignore", "hang")
    check = site.run("check", "--max-timeout-rate", "1%", *muting, "--format", "json", code=4).json
    for document, pinned in ((status, STATUS), (check, CHECK)):
        for path, fields in pinned.items():
            assert fields_at(document, path) == sorted(fields.split())
            assert documented("output.md", fields.split()) == fields.split()


def test_fields_of_limits(site, hung):
    assert (
        list(site.run("limits", "--format", "json").json[0])
        == LIMITS.split()
        == documented("output.md", LIMITS.split())
    )
    assert site.run("limits", "--format", "csv").out.splitlines()[0] == LIMITS.replace(" ", ",")


def test_fields_of_fix(demo):
    document = demo.run("fix", "--format", "json").json
    for path, fields in FIX.items():
        assert fields_at(document, path) == sorted(fields.split())
        assert documented("output.md", fields.split()) == fields.split()


def test_json_fields_and_csv_columns(site, hung):
    report, explanation = site.report("--by", "workflow"), site.run("explain", hung.id, "--format", "json").json
    for document, pinned in ((report, REPORT), (explanation, EXPLANATION)):
        for path, fields in pinned.items():
            assert fields_at(document, path) == sorted(fields.split())
            assert path == "causes" or documented("output.md", fields.split()) == fields.split()
    assert site.run("report", "--format", "csv").out.splitlines()[0] == CSV
    assert documented("output.md", CSV.split(",")) == CSV.split(",")


def test_fields_of_review(demo, monkeypatch):
    monkeypatch.delenv("GITHUB_API_URL")
    [change, *_] = demo.run("review", "--format", "json", code=4).json["changes"]
    assert list(change) == REVIEW.split() == documented("output.md", change)


def test_fields_of_doctor(site, hung):
    [check, *_] = site.run("doctor", "--format", "json").json["checks"]
    assert list(check) == DOCTOR.split() == documented("output.md", check)
