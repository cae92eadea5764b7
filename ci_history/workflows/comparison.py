"""Two copies of the workflow files, and what each file, job and step of the first has become in the second."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cache
from typing import NamedTuple, TypeVar

from ci_history.workflows.budget import TooMuchWork
from ci_history.workflows.files import ParsedFiles, with_callees
from ci_history.workflows.keys import Site
from ci_history.workflows.model import FOLDER, JobDefinition, Unreadable, WorkflowFile
from ci_history.workflows.names import Fit, Origin
from ci_history.workflows.routes import routes_from
from ci_history.workflows.tracing import Route, Tracer

_Name = TypeVar("_Name")
_Thing = TypeVar("_Thing")
Traits = frozenset[Hashable]  # These tell a leg from its job's others: its callers, and the values of each matrix.


class _NewLeg(NamedTuple):
    route: Route
    traits: Traits
    best_likeness: int  # It shares so many traits with the old leg that is most like it.


class FileComparison:
    """Raises Unreadable, with the file's path in the reason, if the jobs of a file are too many to list."""

    def __init__(self, before: ParsedFiles, after: ParsedFiles, edited: Iterable[str], repo: str) -> None:
        self.before, self.after, self.edited, self._repo = before, after, sorted(edited), repo
        # These are the edited files, those that call them, and those that any of these call.
        self.old_files, self.new_files = self._involved(before), self._involved(after)
        for path in {*self.old_files, *self.new_files}:
            self.old_files |= with_callees(before, [path], repo)
            self.new_files |= with_callees(after, [path], repo)
        self.old_routes, self.new_routes = self._routes(self.old_files), self._routes(self.new_files)
        self.paths = _paired(
            self.old_files,
            self.new_files,
            lambda path, file: path,
            lambda path, file: file.name,
            lambda path, file: tuple((job.key, _labels(job)) for job in file.jobs.values()),
        )
        self.sites = {Site(old): Site(new) for old, new in self.paths.items()} | self._paired_jobs()
        self.old_paths = {new: old for old, new in self.paths.items()}
        self.old_sites = {new: old for old, new in self.sites.items()}
        self.old_route, self._new_route = Tracer(before, repo).route, Tracer(after, repo).route
        self.route_after = cache(self._route_after)
        self._counterparts, self._legs = cache(self._find_counterparts), cache(self._find_legs)

    def job_before(self, site: Site) -> JobDefinition:
        return self.old_files[site.path].jobs[site.job_key or ""]

    def counterparts(self, route: Route) -> list[Route]:
        """Finds what one leg of a job has become. Several may be as likely, and there is none if it was dropped."""
        return self._counterparts(end_of(route), self._traits(route, is_old=True))

    def _find_counterparts(self, site: Site, traits: Traits) -> list[Route]:
        old_legs, new_legs = self._legs(site)
        best = max((len(traits & leg.traits) for leg in new_legs), default=0)
        likeliest = [leg for leg in new_legs if len(traits & leg.traits) == best]
        # A leg that left the matrix before this edit stands for today's. Any other gives way to a closer match.
        return [leg.route for leg in likeliest if traits not in old_legs or leg.best_likeness == best]

    def _find_legs(self, site: Site) -> tuple[set[Traits], list[_NewLeg]]:
        old_legs = {self._traits(route, is_old=True) for route in self.old_routes.get(site, ())}
        new_legs = []
        for route in self.new_routes.get(self.sites.get(site), ()):
            traits = self._traits(route)
            new_legs.append(_NewLeg(route, traits, max((len(traits & old) for old in old_legs), default=0)))
        return old_legs, new_legs

    def _route_after(self, path: str, job_name: str) -> Route | None:
        """Traces a stored name under the new files, even where its job has a new name or place."""
        old = self.old_route(path, job_name) if path in self.old_files else None
        new = self._new_route(self.paths.get(path, path), job_name)
        if old is None:
            return new
        if new and end_of(new) == self.sites.get(end_of(old)) and all(fit.origin is Origin.CURRENT for _, fit in new):
            return new
        if not (others := self.counterparts(old)):
            return None
        *callers, (new_path, fit) = others[0]
        return [*callers, (new_path, Fit(job_name, fit.job, fit.contexts, fit.origin, 0))]

    def _traits(self, route: Route, *, is_old: bool = False) -> Traits:
        sites = [Site(path, fit.job.key) for path, fit in route]
        traits: set[Hashable] = {self.sites.get(site) if is_old else site for site in sites}
        for _, fit in route:
            matrix = fit.contexts.get("matrix")
            traits |= {(name, repr(value)) for name, value in matrix.items()} if isinstance(matrix, dict) else set()
        return frozenset(traits)

    def _involved(self, files: ParsedFiles) -> dict[str, WorkflowFile]:
        may_call = [path for path in files.changed_at if files.mentions(path, f"{FOLDER}/".encode())]
        callers = [path for path in may_call if with_callees(files, [path], self._repo).keys() & self.edited]
        return with_callees(files, [*self.edited, *callers], self._repo)

    def _routes(self, files: Mapping[str, WorkflowFile]) -> dict[Site | None, list[Route]]:
        """A file that is only ever called is listed by itself only if nothing here calls it."""
        routes, called = defaultdict(list), set()
        for path in sorted(files, key=lambda path: _is_only_called(files[path])):
            try:
                found = [] if path in called and _is_only_called(files[path]) else routes_from(files, path, self._repo)
            except TooMuchWork:
                raise Unreadable(f"{path} has too many jobs and matrix legs to follow") from None
            for route in found:
                routes[end_of(route)].append(route)
                called |= {path for path, _ in route[1:]}
        return dict(routes.items())

    def _paired_jobs(self) -> dict[Site, Site]:
        def jobs(files: Mapping[str, WorkflowFile]) -> dict[Site, JobDefinition]:
            return {Site(path, key): job for path, file in files.items() for key, job in file.jobs.items()}

        old, new = jobs(self.old_files), jobs(self.new_files)

        def file_of(site: Site, job: JobDefinition) -> str:
            return self.paths.get(site.path, site.path) if old.get(site) is job else site.path

        return _paired(
            old,
            new,
            lambda site, job: (file_of(site, job), job.key, job.uses is None),
            lambda site, job: (job.uses, *((step.uses, step.run) for step in job.steps)),
            lambda site, job: job.name and (job.name, job.uses is None),
            lambda site, job: (job.key, _labels(job)[-1:]),
            lambda site, job: _labels(job),
            lambda site, job: (file_of(site, job), job.key),
        )


def end_of(route: Route) -> Site:
    path, fit = route[-1]
    return Site(path, fit.job.key)


def paired_steps(old: JobDefinition, new: JobDefinition) -> dict[int, int]:
    """Gives each step's new index, by its old one."""
    return _paired(
        dict(enumerate(old.steps)),
        dict(enumerate(new.steps)),
        lambda index, step: (step.name, step.uses, step.run),
        lambda index, step: step.name,
        lambda index, step: step.run or (step.uses or "").partition("@")[0],
        lambda index, step: (index, step.name, step.uses, step.run),
    )


def sources(written: str, routes: Iterable[Route], files: Mapping[str, WorkflowFile]) -> set[str]:
    """Gives what an expression draws on, so that a change shows even where its value cannot be worked out."""
    found = set()
    for route in routes:
        path, fit = route[-1]
        if "matrix" in written:
            found.add(repr(fit.job.matrix))
        if "inputs" in written:
            declared = files[path].inputs("workflow_call") | files[path].inputs("workflow_dispatch")
            passed = [item for _, caller in route[:-1] for item in caller.job.inputs.items()]
            found |= {repr(item) for item in (*declared.items(), *passed) if item[0].lower() in written.lower()}
    return found


def _labels(job: JobDefinition) -> tuple[str | None, ...]:
    return tuple(step.name or step.uses or step.run for step in job.steps)


def _is_only_called(file: WorkflowFile) -> bool:
    return list(file.triggers) == ["workflow_call"]


def _paired(
    old: Mapping[_Name, _Thing], new: Mapping[_Name, _Thing], *tests: Callable[[_Name, _Thing], Hashable]
) -> dict[_Name, _Name]:
    """Pairs those that are alike, and like no other, by the first test. What is left goes on to the next."""
    pairs: dict[_Name, _Name] = {}
    for test in tests:
        alike: dict[Hashable, tuple[list[_Name], list[_Name]]] = defaultdict(lambda: ([], []))
        for side, (things, taken) in enumerate([(old, set(pairs)), (new, set(pairs.values()))]):
            for name, thing in things.items():
                if name not in taken and (mark := test(name, thing)):
                    alike[mark][side].append(name)
        pairs |= {olds[0]: news[0] for olds, news in alike.values() if len(olds) == len(news) == 1}
    return pairs
