import pytest
from hypothesis import given
from hypothesis import strategies as st

from ci_history.github.errors import InvalidResponse
from ci_history.github.payloads import parse_job, parse_run

OLD_RUN = {"id": 1, "workflow_id": 2, "event": "push", "status": "completed", "created_at": "2021-01-01T00:00:00Z"}
JOB = {"id": 5, "name": "a", "started_at": "2026-01-01T00:00:10Z", "completed_at": "2026-01-01T00:01:00Z"}


def test_a_run_from_before_attempts_is_its_own_first_attempt():
    run = parse_run(OLD_RUN)
    assert (run.attempt, run.started_at, run.from_fork) == (1, 1_609_459_200, False)


def test_a_pull_request_from_a_deleted_fork_is_still_from_a_fork():
    run = parse_run(OLD_RUN | {"event": "pull_request", "head_repository": None})
    assert (run.from_fork, run.fork) == (True, None)


def test_a_workflows_path_loses_its_repository_and_ref():
    assert (
        parse_run(OLD_RUN | {"path": "o/r/.github/workflows/ci.yml@main"}).workflow.path == ".github/workflows/ci.yml"
    )


def test_half_a_surrogate_pair_becomes_storable():
    assert parse_run(OLD_RUN | {"display_title": "fix \ud83d"}).title == "fix ?"


@pytest.mark.parametrize(
    ("fields", "seconds"),
    [
        ({"runner_id": 7}, 50),
        ({"runner_id": 0, "runner_name": "", "steps": []}, 0),
        ({"steps": [{"number": 1, "name": "s", "started_at": "2026-01-01T00:00:10Z"}]}, 50),
        ({"runner_id": 7, "completed_at": "2026-01-01T00:00:09Z"}, 0),
        ({"runner_id": 7, "completed_at": None}, None),
    ],
)
def test_a_job_runs_only_on_a_runner_and_never_for_less_than_no_time(fields, seconds):
    assert parse_job(JOB | fields).run_seconds == seconds


def test_labels_are_sorted_and_the_check_run_is_read_from_its_url():
    job = parse_job(JOB | {"labels": ["self-hosted", "gpu"], "check_run_url": "https://x/check-runs/9"})
    assert (job.runner, job.check_run_id) == ("gpu,self-hosted", 9)


@given(
    st.sampled_from([*OLD_RUN, "run_attempt", "head_repository", "actor", "path", "updated_at"]),
    st.one_of(st.none(), st.integers(), st.text(), st.floats(), st.lists(st.integers()), st.just({"id": []})),
)
def test_any_odd_field_is_refused_as_odd_or_gives_a_storable_run(field, value):
    try:
        run = parse_run(OLD_RUN | {field: value})
    except InvalidResponse as oddity:
        named = str(oddity)
    else:
        named = f"'{field}'" if abs(run.id) < 2**63 and 1 <= run.attempt <= 1000 else ""
    assert f"'{field}'" in named or f"'{field}." in named


@pytest.mark.parametrize(
    ("fields", "number"),
    [
        ({"referenced_workflows": [{"path": "o/r/x.yml@a", "ref": "refs/pull/7/merge"}]}, 7),
        ({"pull_requests": [{"number": 8}]}, 8),
        ({"pull_requests": [{"number": 8}, {"number": 9}]}, None),
        ({"pull_requests": [{"number": 8}], "event": "push"}, None),
    ],
)
def test_a_pull_requests_number_is_kept_only_where_it_is_certain(fields, number):
    assert parse_run(OLD_RUN | {"event": "pull_request"} | fields).pull_request == number
