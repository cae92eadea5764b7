"""GitHub's JSON becomes values. Each model names the fields that matter, and pydantic checks them."""

import re
from typing import Annotated

from pydantic import BaseModel, Field, StrictBool

from ci_history.github import values
from ci_history.github.errors import InvalidResponse
from ci_history.github.validation import Integer, Text, Time, seconds, validate

MAX_ATTEMPTS = 1000  # GitHub allows 50 re-runs.


class _Identified(BaseModel):
    id: Integer


class _AccessToken(BaseModel):
    token: Text


class _User(BaseModel):
    login: Text | None = None


class _Repository(_Identified):
    full_name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+$")]  # The name goes into URLs.
    html_url: Text
    default_branch: Text | None = None
    archived: StrictBool | None = None
    private: StrictBool | None = None


class _RepositoryOfRun(BaseModel):
    id: Integer | None = None
    full_name: Text | None = None


class _Workflow(_Identified):
    name: Text | None = None
    path: Text | None = None


class _CalledWorkflow(BaseModel):
    path: Text
    sha: Text | None = None
    ref: Text | None = None


class _PullRequestOfRun(BaseModel):
    number: Integer


class _HeadCommit(BaseModel):
    timestamp: Time | None = None


class _Run(_Identified):
    workflow_id: Integer
    event: Text
    created_at: Time
    run_number: Integer | None = None
    name: Text | None = None
    path: Text | None = None
    referenced_workflows: list[_CalledWorkflow] | None = None
    display_title: Text | None = None
    repository: _RepositoryOfRun | None = None
    head_repository: _RepositoryOfRun | None = None
    head_branch: Text | None = None
    head_sha: Text | None = None
    head_commit: _HeadCommit | None = None
    actor: _User | None = None
    triggering_actor: _User | None = None
    pull_requests: list[_PullRequestOfRun] | None = None
    check_suite_id: Integer | None = None
    check_suite_node_id: Text | None = None
    run_attempt: Annotated[Integer, Field(ge=0, le=MAX_ATTEMPTS)] | None = None
    status: Text | None = None
    conclusion: Text | None = None
    run_started_at: Time | None = None
    updated_at: Time | None = None


class _Step(BaseModel):
    number: Integer
    name: Text
    conclusion: Text | None = None
    started_at: Time | None = None
    completed_at: Time | None = None


class _Job(_Identified):
    name: Text
    node_id: Text | None = None
    check_run_url: Text | None = None
    run_attempt: Integer | None = None
    labels: list[Text] | None = None
    runner_id: Integer | None = None
    runner_name: Text | None = None
    status: Text | None = None
    conclusion: Text | None = None
    created_at: Time | None = None
    started_at: Time | None = None
    completed_at: Time | None = None
    steps: list[_Step] | None = None


class _JobOfRun(BaseModel):
    run_id: Integer


class _Annotation(BaseModel):
    annotation_level: Text | None = None
    path: Text | None = None
    start_line: Integer | None = None
    end_line: Integer | None = None
    start_column: Integer | None = None
    end_column: Integer | None = None
    title: Text | None = None
    message: Text | None = None
    raw_details: Text | None = None


class _CheckRunOutput(BaseModel):
    annotations_count: Integer | None = None


class _CheckRun(_Identified):
    output: _CheckRunOutput


def parse_id(json: object) -> int:
    return validate(_Identified, json).id


def parse_token(json: object) -> str:
    try:
        return validate(_AccessToken, json).token
    except InvalidResponse:
        # The usual message would quote the value.
        raise InvalidResponse("the reply holds no token") from None


def parse_login(json: object) -> str | None:
    return validate(_User, json).login


def parse_run_id(json: object) -> int:
    return validate(_JobOfRun, json).run_id


def parse_repository(json: object) -> values.Repository:
    repo = validate(_Repository, json)
    return values.Repository(
        id=repo.id,
        name=repo.full_name,
        url=repo.html_url,
        default_branch=repo.default_branch,
        archived=bool(repo.archived),
        private=repo.private,
    )


def parse_workflow(json: object) -> values.Workflow:
    workflow = validate(_Workflow, json)
    return _workflow(workflow.id, workflow.name, workflow.path)


def parse_run(json: object) -> values.Run:
    run = validate(_Run, json)
    created_at = seconds(run.created_at)
    if created_at is None:
        raise InvalidResponse("'created_at' is missing from the reply")
    repo_id = run.repository.id if run.repository else None
    head = run.head_repository
    # A pull request with no head repository comes from a fork that was deleted.
    from_fork = head.id != repo_id if head else run.event.startswith("pull_request")
    status = run.status or ("completed" if run.conclusion else "queued")
    started_at = seconds(run.run_started_at) or created_at
    called = run.referenced_workflows or ()
    return values.Run(
        id=run.id,
        number=run.run_number,
        repo_id=repo_id,
        workflow=_workflow(run.workflow_id, run.name, run.path),
        workflow_path=run.path or "",
        called_workflows=tuple(values.CalledWorkflow(file.path, file.sha, file.ref) for file in called),
        title=run.display_title,
        event=run.event,
        branch=run.head_branch,
        from_fork=from_fork,
        fork=head.full_name if head and from_fork else None,
        head_sha=run.head_sha,
        committed_at=seconds(run.head_commit.timestamp) if run.head_commit else None,
        actor=run.actor.login if run.actor else None,
        pull_request=_pull_request_number(run),
        check_suite_id=run.check_suite_id,
        check_suite_node_id=run.check_suite_node_id,
        created_at=created_at,
        attempt=run.run_attempt or 1,
        triggering_actor=run.triggering_actor.login if run.triggering_actor else None,
        status=status,
        conclusion=(run.conclusion or None) if status == "completed" else None,
        started_at=started_at,
        updated_at=seconds(run.updated_at) or started_at,
    )


def parse_job(json: object) -> values.Job:
    job = validate(_Job, json)
    steps = tuple(_step(step) for step in job.steps or ())
    # GitHub fills in started_at even for a job that never left the queue.
    got_a_runner = job.runner_name or job.runner_id or any(step.started_at for step in steps)
    # The two ids are equal today, but only check_run_url is promised.
    check_run = re.search(r"/check-runs/(\d{1,18})$", job.check_run_url or "")
    return values.Job(
        id=job.id,
        check_run_id=int(check_run[1]) if check_run else job.id,
        node_id=job.node_id,
        attempt=job.run_attempt,
        name=job.name,
        runner=",".join(sorted(job.labels or ())),
        runner_name=job.runner_name or None,
        status=job.status or "queued",
        conclusion=job.conclusion,
        created_at=seconds(job.created_at),
        started_at=seconds(job.started_at) if got_a_runner else None,
        completed_at=seconds(job.completed_at),
        steps=steps,
    )


def parse_annotation(json: object) -> values.Annotation:
    annotation = validate(_Annotation, json)
    return values.Annotation(
        level=annotation.annotation_level,
        path=annotation.path,
        start_line=annotation.start_line,
        end_line=annotation.end_line,
        start_column=annotation.start_column,
        end_column=annotation.end_column,
        title=annotation.title,
        message=annotation.message,
        raw_details=annotation.raw_details,
    )


def parse_annotation_count(json: object) -> values.AnnotationCount:
    check_run = validate(_CheckRun, json)
    return values.AnnotationCount(check_run.id, check_run.output.annotations_count)


def _workflow(workflow_id: int, name: str | None, path: str | None) -> values.Workflow:
    # A run's path may start with a repository, and end with a ref.
    without_ref = (path or "").partition("@")[0]
    _, folder, file = without_ref.rpartition(".github/workflows/")
    return values.Workflow(workflow_id, name or without_ref, folder + file)


def _pull_request_number(run: _Run) -> int | None:
    if not run.event.startswith("pull_request"):
        return None
    for file in run.referenced_workflows or ():
        if merge_ref := re.fullmatch(r"refs/pull/(\d{1,9})/merge", file.ref or "", re.ASCII):
            return int(merge_ref[1])
    # GitHub lists all open pull requests of the branch, so several tell nothing.
    listed = run.pull_requests or []
    return listed[0].number if len(listed) == 1 else None


def _step(step: _Step) -> values.Step:
    started_at = seconds(step.started_at)
    run_seconds = values.seconds_between(started_at, seconds(step.completed_at))
    return values.Step(step.number, step.name, step.conclusion, started_at, run_seconds)
