"""Says what became of all the runs of a commit or a pull request, or of a branch's last commit in trouble."""

import sqlite3
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from ci_history.analysis.nearest import nearest
from ci_history.app.explain.context import RunContext, read_context
from ci_history.app.explain.one_run import ExplainRequest, tell_problem
from ci_history.app.shared.default_repo import likely_repos
from ci_history.app.shared.feedback import SILENT, Feedback
from ci_history.app.shared.pull_requests import find_pull_request
from ci_history.app.shared.reading import is_demo, snapshot
from ci_history.app.shared.references import BranchRef, CommitRef, ManyRef, PullRequestRef, check_host, quotable
from ci_history.app.shared.settings import Settings
from ci_history.clock import Clock
from ci_history.errors import Busy, CihistError, UsageError
from ci_history.queries import explanation as stored
from ci_history.queries import stored_names
from ci_history.queries.explanation import Explanation
from ci_history.queries.selection import Selection
from ci_history.store import pull_requests, repositories, searches
from ci_history.store.repositories import Repository


@dataclass(frozen=True)
class ExplainedRuns:
    repo: str
    ref: ManyRef
    runs: list[Explanation] = field(default_factory=list)  # The newest comes first.
    title: str | None = None  # This is a pull request's.
    context: RunContext = field(default_factory=RunContext)
    is_up_to_date: bool = True  # The fetch got to its end.
    runs_on_branch: int = 0
    unread_on_branch: int = 0  # So many newer runs of the branch may have been cut short too.
    branch_meant: str | None = None  # The branch has no runs, and this stored one has a name like its.


def explain_runs(
    settings: Settings, ref: ManyRef, request: ExplainRequest, clock: Clock, feedback: Feedback = SILENT
) -> ExplainedRuns:
    repo = ref.repo or request.repo or _default_repo(settings, ref, request.typed)
    if not _is_stored_from(settings, repo, ref.host):
        check_host(ref.host, request.typed, any_host=settings.server_is_named)
    problem = _fetch(settings, repo, ref, clock, feedback)
    found = ExplainedRuns(repo, ref)
    if settings.path.exists():
        with snapshot(settings) as db:
            found = _read(db, repo, ref)
            found = replace(found, context=read_context(db, found.runs, request.mutes, clock))
    if problem:
        tell_problem(repo, problem, feedback, has_any=bool(found.runs or found.runs_on_branch))
    return replace(found, is_up_to_date=problem is None)


def _default_repo(settings: Settings, ref: ManyRef, typed: str) -> str:
    with_commit: list[str] = []
    if settings.path.exists() and isinstance(ref, CommitRef):
        with snapshot(settings) as db:
            with_commit = searches.repos_with_commit(db, ref.sha)
    repo = with_commit[0] if len(with_commit) == 1 else next(iter(likely_repos(settings)), None)
    if repo is None:
        raise UsageError(f"which repository is '{quotable(typed)}' in? Add --repo OWNER/NAME, or paste its URL")
    return repo


def _is_stored_from(settings: Settings, repo: str, host: str | None) -> bool:
    if not settings.path.exists():
        return False
    with snapshot(settings) as db:
        found = repositories.find(db, repo)
    return found is not None and urlsplit(found.url).hostname == host


def _fetch(settings: Settings, repo: str, ref: ManyRef, clock: Clock, feedback: Feedback) -> CihistError | None:
    """Gives what stopped the fetch, if anything. It always asks, as a push can come at any time; no change is free."""
    if is_demo(settings):
        if isinstance(ref, PullRequestRef):
            find_pull_request(settings, repo, ref.number, clock)  # This refuses a number that the demo lacks.
        return None
    from ci_history.app.shared.fetching import fetch_runs

    problem = fetch_runs(settings, repo, ref, clock)
    if isinstance(problem, Busy) and isinstance(ref, PullRequestRef):
        find_pull_request(settings, repo, ref.number, clock, feedback)  # Its stored runs cannot be found without this.
    return problem


def _read(db: sqlite3.Connection, name: str, ref: ManyRef) -> ExplainedRuns:
    repo = repositories.find(db, name)
    if repo is None:
        return ExplainedRuns(name, ref)
    found = ExplainedRuns(repo.name, ref)
    run_ids: list[int] = []
    match ref:
        case CommitRef():
            sha = searches.full_sha(db, repo.id, ref.sha)
            run_ids = searches.runs_of_commit(db, repo.id, sha) if sha else []
        case PullRequestRef():
            if pull_request := pull_requests.find(db, repo.id, ref.number):
                found, run_ids = replace(found, title=pull_request.pull.title), pull_requests.run_ids(db, pull_request)
        case BranchRef():
            found, run_ids = _read_branch(db, repo, ref)
    return replace(found, runs=[one for run_id in run_ids if (one := stored.explain(db, run_id))])


def _read_branch(db: sqlite3.Connection, repo: Repository, ref: BranchRef) -> tuple[ExplainedRuns, list[int]]:
    """Gives what is known of the branch, and the runs of its newest commit that had one cut short."""
    branch = searches.Branch(db, repo.id, ref.name, ref.fork_owner)
    on_branch = branch.run_ids()
    if not on_branch:
        labels = stored_names.values_of(db, Selection((repo.name,), since=0, until=0), "branch")
        return ExplainedRuns(repo.name, ref, branch_meant=nearest(ref.label, labels)), []
    newer, run_ids = on_branch, []
    if cut_short := branch.cut_short():
        run_ids = searches.runs_of_commit(db, repo.id, branch.commit_of(cut_short[0]))
        newer = on_branch[: on_branch.index(cut_short[0])]
    unread = set(branch.unread()).intersection(newer).difference(run_ids)
    return ExplainedRuns(repo.name, ref, runs_on_branch=len(on_branch), unread_on_branch=len(unread)), run_ids
