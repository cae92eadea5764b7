"""Fetches what it takes to explain the runs of a commit, a pull request or a branch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from ci_history.errors import CihistError, Unfinished
from ci_history.github.errors import RequestFailed
from ci_history.github.pages import PAGE_SIZE
from ci_history.github.values import RunSearch
from ci_history.store import pull_requests, searches
from ci_history.sync import one_run
from ci_history.sync.repo_session import RepoSession
from ci_history.sync.tasks.annotations import ChecksForbidden
from ci_history.sync.tasks.pull_requests import FetchPullRequest
from ci_history.sync.tasks.searches import CompleteSha, SearchRuns

MOST_PAGES = 10  # GitHub lists no more for one search.
MOST_FAILURES = 3
_FULL_SHA_LENGTH = 40


class TooManyRuns(Unfinished):
    def __init__(self) -> None:
        super().__init__(f"GitHub lists only the newest {MOST_PAGES * PAGE_SIZE:,} runs, so older ones may be missing")


class ManyRuns:
    """One bad run or page does not stop the others. What went wrong is raised at the end."""

    def __init__(self, session: RepoSession) -> None:
        self._session = session
        self._db = session.db
        self._repo_id = session.repo_id
        self._problems: list[CihistError] = []
        self._failed_runs: set[int] = set()

    def fetch_commit(self, sha: str) -> None:
        if len(sha) < _FULL_SHA_LENGTH:
            sha = searches.full_sha(self._db, self._repo_id, sha) or self._ask_for_full_sha(sha)
        self._list(RunSearch(head_sha=sha))
        self._explain(searches.runs_of_commit(self._db, self._repo_id, sha))

    def fetch_pull_request(self, number: int) -> None:
        self._session.run(FetchPullRequest(self._db, self._repo_id, number))
        stored = pull_requests.find(self._db, self._repo_id, number)
        assert stored  # The task has either saved it or found it unchanged.
        search = RunSearch(branch=stored.pull.branch, first=stored.first_run_at, last=stored.last_run_at)
        self._list(search)
        if any(isinstance(problem, TooManyRuns) for problem in self._problems):
            # A fork's `main` is crowded out by the pushes to the repository's own.
            self._list(replace(search, event="pull_request"))
        self._explain(pull_requests.run_ids(self._db, stored))

    def fetch_branch(self, name: str, fork_owner: str | None) -> None:
        branch = searches.Branch(self._db, self._repo_id, name, fork_owner)
        for run_id in self._newest_first(branch):
            with self._tolerating_failure(run_id):
                one_run.fetch_causes(self._session, run_id)
            if run_id in branch.cut_short():
                self.fetch_commit(branch.commit_of(run_id))
                return
        self._raise_first_problem()

    def _newest_first(self, branch: searches.Branch) -> Iterator[int]:
        """Yields the runs that were or may have been cut short, and lists a page only once it is needed."""
        seen: set[int] = set()
        for listed in self._pages(RunSearch(branch=branch.name)):
            # Beyond what is listed so far, the stored runs may have gaps.
            in_listing = branch.run_ids_with_its_name()[:listed]
            suspects = {*branch.unread(), *branch.cut_short()} - seen
            yield from (run_id for run_id in in_listing if run_id in suspects)
            seen.update(in_listing)

    def _ask_for_full_sha(self, short_sha: str) -> str:
        task = CompleteSha(short_sha)
        self._session.run(task)
        return task.sha

    def _list(self, search: RunSearch) -> None:
        for _ in self._pages(search):
            pass

    def _pages(self, search: RunSearch) -> Iterator[int | None]:
        """After each page it yields how many runs are listed so far, or None if that is all of them."""
        for number in range(1, MOST_PAGES + 1):
            task = SearchRuns(self._db, self._repo_id, search, number)
            self._session.run(task)
            if invalid := task.page.invalid_rows:
                self._problems.append(RequestFailed(f"a run in GitHub's list could not be read: {invalid[0]}"))
            if not task.page.has_next:
                yield None
                return
            yield number * PAGE_SIZE
        self._problems.append(TooManyRuns())

    def _explain(self, run_ids: list[int]) -> None:
        """Every run gets its cause before any gets its details, in case the requests run out."""
        one_run.name_workflows(self._session)
        stages: tuple[Callable[[RepoSession, int], None], ...] = (one_run.fetch_causes, one_run.fetch_details)
        for fetch in stages:
            for run_id in run_ids:
                if run_id not in self._failed_runs:
                    with self._tolerating_failure(run_id):
                        fetch(self._session, run_id)
        self._raise_first_problem()

    @contextmanager
    def _tolerating_failure(self, run_id: int) -> Iterator[None]:
        try:
            yield
        except ChecksForbidden as refusal:
            self._problems.append(refusal)
        except RequestFailed as failure:
            self._failed_runs.add(run_id)
            self._problems.append(RequestFailed(f"run {run_id} could not be fetched: {failure}"))
            if len(self._failed_runs) >= MOST_FAILURES:
                self._raise_first_problem()

    def _raise_first_problem(self) -> None:
        if self._problems:
            raise self._problems[0]
