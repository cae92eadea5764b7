"""What cihist keeps of GitHub's replies, as plain values. Times are Unix seconds."""

from dataclasses import dataclass

from ci_history.github.budget import Quota


@dataclass(frozen=True)
class ETag:
    """What to keep of a reply in order to ask for it again for free."""

    value: str
    has_next: bool  # A 304 has no Link header, so this has to be remembered.


@dataclass(frozen=True, slots=True)
class Repository:
    id: int
    name: str
    url: str
    default_branch: str | None
    archived: bool
    private: bool | None


@dataclass(frozen=True, slots=True)
class Workflow:
    id: int
    name: str
    path: str


@dataclass(frozen=True, slots=True)
class CalledWorkflow:
    """A reusable workflow that a run called."""

    path: str
    sha: str | None
    ref: str | None


@dataclass(frozen=True, slots=True)
class Run:
    """A run, with the state of one of its attempts."""

    id: int
    number: int | None
    repo_id: int | None
    workflow: Workflow  # It has the run's name, which need not be the workflow's.
    workflow_path: str  # This one may start with a repository and end with a ref.
    called_workflows: tuple[CalledWorkflow, ...]
    title: str | None
    event: str
    branch: str | None
    from_fork: bool
    fork: str | None  # It is also None where the fork was deleted.
    head_sha: str | None
    committed_at: int | None
    actor: str | None
    pull_request: int | None
    check_suite_id: int | None
    check_suite_node_id: str | None
    created_at: int
    attempt: int
    triggering_actor: str | None
    status: str
    conclusion: str | None
    started_at: int
    updated_at: int


@dataclass(frozen=True, slots=True)
class RunSearch:
    """Which runs to list. A part that is None matches any."""

    head_sha: str | None = None
    branch: str | None = None  # It matches the forks' branches of that name too.
    event: str | None = None
    first: int | None = None  # This and the next bound the time of creation, and both are included.
    last: int | None = None
    status: str | None = None  # It may also be a conclusion.


@dataclass(frozen=True, slots=True)
class PullRequest:
    number: int
    title: str | None
    author: str | None
    branch: str
    from_fork: bool
    fork_owner: str | None
    head_sha: str
    opened_at: int
    closed_at: int | None


@dataclass(frozen=True, slots=True)
class Step:
    number: int
    name: str
    conclusion: str | None
    started_at: int | None
    run_seconds: int | None


@dataclass(frozen=True, slots=True)
class Job:
    id: int
    check_run_id: int
    node_id: str | None
    attempt: int | None
    name: str
    runner: str
    runner_name: str | None
    status: str
    conclusion: str | None
    created_at: int | None
    started_at: int | None  # It is None if the job never got a runner.
    completed_at: int | None
    steps: tuple[Step, ...]

    @property
    def run_seconds(self) -> int | None:
        return 0 if self.started_at is None else seconds_between(self.started_at, self.completed_at)


@dataclass(frozen=True, slots=True)
class Annotation:
    level: str | None
    path: str | None
    start_line: int | None
    end_line: int | None
    start_column: int | None
    end_column: int | None
    title: str | None
    message: str | None
    raw_details: str | None


@dataclass(frozen=True, slots=True)
class AnnotationCount:
    check_run_id: int
    annotations: int | None


@dataclass(frozen=True, slots=True)
class JobPreview:
    """What GraphQL shows of a cancelled or failed job. It has no runner, steps or attempt."""

    check_run_id: int
    node_id: str
    name: str
    conclusion: str
    started_at: int | None  # It is None if the job has no steps, and so seems never to have got a runner.
    completed_at: int
    annotations: list[Annotation] | None  # It is None unless they all came.


@dataclass(frozen=True, slots=True)
class SuitePreview:
    conclusion: str | None
    has_jobs: bool
    stopped_jobs: list[JobPreview]


@dataclass
class GraphQLState:
    """What is remembered about GraphQL from one sync to the next."""

    points: Quota | None = None
    failures: int = 0  # So many queries in a row have brought nothing, with no smaller one left to try.
    off_until: int | None = None


def errors_in(annotations: list[Annotation]) -> list[str]:
    return [note.message for note in annotations if note.level in ("failure", None) and note.message]


def seconds_between(start: int | None, end: int | None) -> int | None:
    if start is None or end is None:
        return None
    # The clocks of runners differ, so an end can come before its start.
    return max(0, end - start)


@dataclass(frozen=True, slots=True)
class Commit:
    sha: str
    made_at: int | None


@dataclass(frozen=True, slots=True)
class FolderEntry:
    path: str
    blob_sha: str
    size: int
