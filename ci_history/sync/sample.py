"""Reads a small sample of one repository through each API that cihist relies on. It stores nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Literal

from ci_history.causes.vocabulary import STOPPED
from ci_history.errors import Paused
from ci_history.github.client import Client
from ci_history.github.endpoints import checks
from ci_history.github.endpoints.files import get_blob, list_files, list_last_commit
from ci_history.github.endpoints.jobs import list_annotations, list_jobs_of_attempt
from ci_history.github.endpoints.runs import search_runs
from ci_history.github.errors import Conflict, Forbidden, NotFound, RequestFailed
from ci_history.github.graphql import GraphQL
from ci_history.github.pages import PAGE_SIZE
from ci_history.github.values import Annotation, ETag, GraphQLState, Job, Run, RunSearch, SuitePreview
from ci_history.sync.source import describe
from ci_history.workflows.files import ParsedFiles, with_callees
from ci_history.workflows.model import FOLDER, Unreadable

MOST_RUNS, MOST_JOBS, MOST_FILES = 6, 14, 8

Resource = Literal["runs", "annotations", "files"]


@dataclass
class Sample:
    repo: str = ""
    readable: set[Resource] = field(default_factory=set)
    refused: dict[Resource, str | None] = field(default_factory=dict)  # Each has the permissions that GitHub asks for.
    failed: set[Resource] = field(default_factory=set)
    jobs: dict[Run, list[Job]] = field(default_factory=dict)
    annotations: dict[int, list[Annotation]] = field(default_factory=dict)  # These are by the id of their job.
    repeat_was_free: bool | None = None
    previews: dict[Run, SuitePreview | None] | None = None  # None means that GraphQL was not asked.
    files: ParsedFiles = field(default_factory=lambda: ParsedFiles({}, lambda path: b""))
    is_cut_short: bool = False


def take_sample(client: Client, name: str, *, use_graphql: bool) -> Sample:
    repo = describe(client, name).value
    assert repo is not None  # No ETag was sent.
    sampler = _Sampler(client, Sample(repo.name))
    try:
        sampler.read_jobs()
        sampler.read_annotations()
        if use_graphql and not client.credentials.anonymous and "annotations" not in sampler.sample.refused:
            sampler.read_previews()
        sampler.read_files()
    except Paused:
        sampler.sample.is_cut_short = True
    return sampler.sample


class _Sampler:
    def __init__(self, client: Client, sample: Sample) -> None:
        self._client, self._repo, self.sample = client, sample.repo, sample

    def read_jobs(self) -> None:
        runs: list[Run] = []
        for search in (RunSearch(status="cancelled"), RunSearch()):
            if not runs:
                with self._reading("runs"):
                    runs = search_runs(self._client, self._repo, search, 1, None).rows
        runs = [run for run in runs if run.attempt == 1 and run.conclusion]
        runs = [run for run in runs if run.conclusion in STOPPED] or runs
        # The longest are the likeliest timeouts, and the newest show today's wordings.
        longest = sorted(runs, key=lambda run: run.started_at - run.updated_at)[: MOST_RUNS // 2]
        for run in list(dict.fromkeys([*longest, *runs]))[:MOST_RUNS]:
            with self._reading("runs"):
                page = list_jobs_of_attempt(self._client, self._repo, run.id, 1, 1, PAGE_SIZE)
                if not page.has_next:
                    self.sample.jobs[run] = page.every_row()
                if self.sample.repeat_was_free is None:
                    # Another user of the token may spend a request in between, so it gets two tries.
                    self.sample.repeat_was_free = any(self._is_free(run, page.etag) for _ in range(2))

    def _is_free(self, run: Run, etag: ETag | None) -> bool:
        before = self._client.budget.quota
        is_unchanged = etag and list_jobs_of_attempt(self._client, self._repo, run.id, 1, 1, PAGE_SIZE, etag).unchanged
        return bool(is_unchanged) and (self._client.credentials.anonymous or self._client.budget.quota == before)

    def read_annotations(self) -> None:
        """The runs take turns, so that one large matrix does not use up the sample."""
        stopped = [[job for job in jobs if job.conclusion in STOPPED] or jobs[:1] for jobs in self.sample.jobs.values()]
        for job in [job for turn in zip_longest(*stopped) for job in turn if job][:MOST_JOBS]:
            if "annotations" not in (*self.sample.refused, *self.sample.failed):
                with self._reading("annotations"):
                    page = list_annotations(self._client, self._repo, job.check_run_id, 1, None)
                    self.sample.annotations[job.id] = page.every_row()

    def read_previews(self) -> None:
        runs = [run for run in self.sample.jobs if run.check_suite_node_id and run.check_suite_id]
        if runs:
            node_ids = [run.check_suite_node_id or "" for run in runs]
            found = GraphQL(self._client, GraphQLState()).nodes(self._repo, checks.SUITES, node_ids).found
            self.sample.previews = {
                run: checks.parse_suite(found.get(position), run.check_suite_id or 0)
                for position, run in enumerate(runs)
            }

    def read_files(self) -> None:
        shas, changed_at = {}, None
        contents: dict[str, bytes] = {}
        with self._reading("files"):
            for commit in list_last_commit(self._client, self._repo, FOLDER, None).every_row():
                changed_at = commit.made_at
                shas = {one.path: one.blob_sha for one in list_files(self._client, self._repo, FOLDER, commit.sha)}

        def read(path: str) -> bytes:
            if path not in contents and len(contents) < MOST_FILES:
                with self._reading("files"):
                    contents[path] = get_blob(self._client, self._repo, shas[path])
            if path not in contents:
                raise Unreadable("it is not fetched")
            return contents[path]

        paths = [run.workflow.path for run in self.sample.jobs]
        with_callees(ParsedFiles(dict.fromkeys(shas), read), paths, self._repo)  # Following the calls fetches them.
        self.sample.files = ParsedFiles(dict.fromkeys(contents, changed_at), contents.__getitem__)

    @contextmanager
    def _reading(self, resource: Resource) -> Iterator[None]:
        try:
            yield
        except Forbidden as refusal:
            self.sample.refused[resource] = refusal.permissions
        except NotFound:
            # GitHub deletes old runs, so a 404 after a success is no refusal.
            if resource not in self.sample.readable:
                self.sample.refused[resource] = None
        except Conflict:  # The repository has no commits.
            pass
        except RequestFailed:
            self.sample.failed.add(resource)
        else:
            self.sample.readable.add(resource)
