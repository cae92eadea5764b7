"""Says what became of all the runs of a commit or a pull request, or of a branch's last commit in trouble."""

import sqlite3
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from ci_history.analysis.finding import Finding
from ci_history.app.explain import MAX_REQUESTS, ExplainRequest, tell_problem
from ci_history.app.explain_findings import findings_about
from ci_history.app.feedback import SILENT, Feedback
from ci_history.app.here import repo_here
from ci_history.app.pull_requests import find_pull_request, stored_pull_request
from ci_history.app.reading import snapshot
from ci_history.app.references import BranchRef, CommitRef, ManyRef, PullRequestRef, check_host, quotable
from ci_history.app.settings import SIMULATED_API_URL, Settings
from ci_history.clock import Clock
from ci_history.errors import Busy, CihistError, UsageError
from ci_history.github.server import Server
from ci_history.queries import explanation as stored
from ci_history.queries import repos
from ci_history.queries.explanation import Explanation
from ci_history.store import pull_requests, repositories, searches, servers


@dataclass(frozen=True)
class ExplainedRuns:
    repo: str
    ref: ManyRef
    runs: list[Explanation] = field(default_factory=list)  # The newest comes first.
    title: str | None = None  # This is a pull request's.
    findings: list[Finding] = field(default_factory=list)
    flags: str = ""  # A suggested command needs these options in order to reach the same database and server.
    is_up_to_date: bool = True  # The fetch got to its end.
    runs_on_branch: int = 0
    unread_on_branch: int = 0  # So many newer runs of the branch may have been cut short too.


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
            found = replace(found, findings=findings_about(db, settings, found.runs, request.mutes, clock))
    if problem:
        tell_problem(repo, problem, feedback, has_any=bool(found.runs or found.runs_on_branch))
    return replace(found, flags=settings.flags, is_up_to_date=problem is None)


def _default_repo(settings: Settings, ref: ManyRef, typed: str) -> str:
    with_commit: list[str] = []
    sole = None
    if settings.path.exists():
        with snapshot(settings) as db:
            with_commit = searches.repos_with_commit(db, ref.sha) if isinstance(ref, CommitRef) else []
            sole = repos.sole_repository(db)
    repo = with_commit[0] if len(with_commit) == 1 else repo_here(settings) or sole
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
    """A new push or a re-run can come at any time, so this always asks. Where nothing has changed, that is free."""
    if _is_demo(settings):
        return _missing_from_demo(settings, repo, ref.number) if isinstance(ref, PullRequestRef) else None
    from ci_history.app.fetching import fetch_runs

    problem = fetch_runs(settings, repo, ref, MAX_REQUESTS, clock)
    if isinstance(problem, Busy) and isinstance(ref, PullRequestRef):
        find_pull_request(settings, repo, ref.number, clock, feedback)  # Its stored runs cannot be found without this.
    return problem


def _missing_from_demo(settings: Settings, repo: str, number: int) -> CihistError | None:
    with snapshot(settings) as db:
        is_stored = stored_pull_request(db, repo, number) is not None
    return None if is_stored else CihistError(f"the demo has no pull request #{number}")


def _is_demo(settings: Settings) -> bool:
    """The demo's GitHub is gone once the demo has ended."""
    simulated = Server(SIMULATED_API_URL)
    if settings.server == simulated or not settings.path.exists():
        return False
    with snapshot(settings) as db:
        return servers.stored(db) == simulated


def _read(db: sqlite3.Connection, name: str, ref: ManyRef) -> ExplainedRuns:
    repo = repositories.find(db, name)
    if repo is None:
        return ExplainedRuns(name, ref)
    found, run_ids = ExplainedRuns(repo.name, ref), []
    match ref:
        case CommitRef():
            sha = searches.full_sha(db, repo.id, ref.sha)
            run_ids = searches.runs_of_commit(db, repo.id, sha) if sha else []
        case PullRequestRef():
            if pull_request := pull_requests.find(db, repo.id, ref.number):
                found, run_ids = replace(found, title=pull_request.pull.title), pull_requests.run_ids(db, pull_request)
        case BranchRef():
            branch = searches.Branch(db, repo.id, ref.name, ref.fork_owner)
            newer = on_branch = branch.run_ids()
            if cut_short := branch.cut_short():
                run_ids = searches.runs_of_commit(db, repo.id, branch.commit_of(cut_short[0]))
                newer = on_branch[: on_branch.index(cut_short[0])]
            unread = set(branch.unread()).intersection(newer).difference(run_ids)
            found = replace(found, runs_on_branch=len(on_branch), unread_on_branch=len(unread))
    return replace(found, runs=[one for run_id in run_ids if (one := stored.explain(db, run_id))])
