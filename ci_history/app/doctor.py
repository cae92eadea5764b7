"""Holds a sample of a real repository against what cihist assumes of GitHub."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from ci_history.app.shared.default_repo import likely_repos
from ci_history.app.shared.fetching import new_client
from ci_history.app.shared.settings import Settings
from ci_history.causes.messages import ECHOES, EXIT_CODE, most_telling, read_message
from ci_history.causes.vocabulary import STOPPED, Cause
from ci_history.clock import Clock
from ci_history.errors import UsageError
from ci_history.github.budget import Limits
from ci_history.github.values import errors_in
from ci_history.sync.sample import Resource as Resource
from ci_history.sync.sample import Sample, take_sample
from ci_history.times import MINUTE
from ci_history.workflows.tracing import Tracer

MOST_REQUESTS = 40
LEAST_TRACED_SHARE = 0.5  # A branch's own jobs, and those of other repositories' files, are never traced.


class Result(StrEnum):
    OK = "ok"
    DIFFERS = "differs"
    NOT_TESTED = "not_tested"


@dataclass(frozen=True)
class Score:
    tested: int
    wrong: int

    @classmethod
    def of(cls, passes: Iterable[bool]) -> "Score":
        outcomes = list(passes)
        return cls(len(outcomes), outcomes.count(False))

    @property
    def result(self) -> Result:
        return Result.DIFFERS if self.wrong else Result.OK if self.tested else Result.NOT_TESTED


@dataclass(frozen=True)
class Diagnosis:
    sample: Sample
    requests: int
    etags: Score
    graphql: Score
    wordings: Score
    names: Score
    limits: Score

    @property
    def results(self) -> dict[str, Result]:
        is_mostly_traced = self.names.wrong <= (1 - LEAST_TRACED_SHARE) * self.names.tested
        files = Score(self.names.tested, self.limits.wrong + (not is_mostly_traced))
        access = Score(len(self.sample.readable), len(self.sample.refused) + len(self.sample.failed))
        scores = {"access": access, "etags": self.etags, "graphql": self.graphql, "wordings": self.wordings}
        return {name: score.result for name, score in (scores | {"files": files}).items()}


def run_doctor(settings: Settings, repos: tuple[str, ...], clock: Clock) -> Diagnosis:
    if len(repos) > 1:
        raise UsageError("doctor tries one repository; give --repo once")
    name = next(iter(repos or likely_repos(settings)), None)
    if name is None:
        raise UsageError("name a repository to try, with --repo OWNER/NAME")
    with new_client(settings, Limits(MOST_REQUESTS, reserve=0), clock) as client:
        sample = take_sample(client, name, use_graphql=settings.use_graphql)
    names, limits = _files(sample)
    etags = Score.of([] if sample.repeat_was_free is None else [sample.repeat_was_free])
    graphql, wordings = Score.of(_previews_agree(sample)), Score.of(_wordings_are_known(sample))
    return Diagnosis(sample, client.budget.charged, etags, graphql, wordings, names, limits)


def _previews_agree(sample: Sample) -> Iterator[bool]:
    """A preview that is in doubt is left to REST, and so can do no harm."""
    for run, preview in (sample.previews or {}).items():
        if preview is None:
            continue
        by_rest = {job.check_run_id: job for job in sample.jobs[run] if job.conclusion in STOPPED}
        by_graphql = {job.check_run_id: job for job in preview.stopped_jobs}
        agrees = by_rest.keys() == by_graphql.keys()
        for check_run_id, job in by_rest.items() if agrees else ():
            other = by_graphql[check_run_id]
            agrees &= (job.name, job.conclusion) == (other.name, other.conclusion)
            if sample.annotations.get(job.id) and other.annotations:  # A sync doubts an empty list from either.
                agrees &= sorted(errors_in(sample.annotations[job.id])) == sorted(errors_in(other.annotations))
        yield agrees


def _wordings_are_known(sample: Sample) -> Iterator[bool]:
    """A job that is cancelled before it starts may have no message at all."""
    for job in (job for jobs in sample.jobs.values() for job in jobs):
        if job.conclusion == "cancelled" and job.id in sample.annotations:
            errors = errors_in(sample.annotations[job.id])
            yield bool(most_telling(errors)) or all(one in ECHOES or one.startswith(EXIT_CODE) for one in errors)


def _files(sample: Sample) -> tuple[Score, Score]:
    """Scores the names that the files explain, and the limits that agree with GitHub's messages."""
    tracer, is_traced, limits_agree = Tracer(sample.files, sample.repo), {}, []
    for run, jobs in sample.jobs.items():
        path = run.workflow.path
        for job in jobs if path in sample.files.changed_at else ():
            trace = tracer.trace(path, job.name)
            ran_under_these_files = sample.files.was_in_force(path, run.created_at)
            if job.started_at and (trace or ran_under_these_files):
                is_traced[path, job.name] = tracer.route(path, job.name) is not None
            said = read_message(most_telling(errors_in(sample.annotations.get(job.id, []))) or "")
            if said and said.cause is Cause.JOB_TIMEOUT and trace and trace.timeout_minutes and ran_under_these_files:
                limits_agree.append(said.limit_seconds in (None, trace.timeout_minutes * MINUTE))
    return Score.of(is_traced.values()), Score.of(limits_agree)
