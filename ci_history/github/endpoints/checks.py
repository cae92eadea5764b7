"""Many check suites or check runs in one GraphQL query. Each parser gives None for anything doubtful."""

from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from ci_history.github.errors import InvalidResponse
from ci_history.github.graphql import NodeQuery
from ci_history.github.validation import Integer, Text, Time, seconds, validate
from ci_history.github.values import Annotation, JobPreview, SuitePreview

T = TypeVar("T")

_ANNOTATIONS = """
fragment Annotations on CheckAnnotationConnection {
  totalCount
  nodes { annotationLevel path title message rawDetails location { start { line column } end { line column } } }
}
"""
# These name no field that an older Enterprise Server lacks. A full batch of suites costs 10 points, and of jobs 1.
# Only one page of each list is asked for, so a longer list is left to REST.
_SUITES = """
query Suites($ids: [ID!]!) {
  nodes(ids: $ids) {
    ... on CheckSuite {
      databaseId conclusion
      all: checkRuns(filterBy: {checkType: ALL}) { totalCount }
      stopped: checkRuns(first: 25, filterBy: {checkType: ALL, conclusions: [CANCELLED, FAILURE, TIMED_OUT]}) {
        totalCount
        nodes {
          id databaseId name conclusion startedAt completedAt
          steps { totalCount }
          annotations(first: 20) { ...Annotations }
        }
      }
    }
  }
}
"""
_JOBS = """
query Jobs($ids: [ID!]!) {
  nodes(ids: $ids) { ... on CheckRun { databaseId annotations(first: 50) { ...Annotations } } }
}
"""
SUITES = NodeQuery(_SUITES + _ANNOTATIONS, largest_batch=20, smallest_batch=1)
JOBS = NodeQuery(_JOBS + _ANNOTATIONS, largest_batch=40, smallest_batch=2)  # One job costs the same by REST.


class _Node(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Count(_Node):
    total_count: Integer


class _List(_Count, Generic[T]):
    nodes: list[T | None] | None

    def whole(self) -> list[T] | None:
        rows = [row for row in self.nodes or () if row is not None]
        return rows if self.nodes is not None and len(rows) == self.total_count else None


class _Position(_Node):
    line: Integer | None
    column: Integer | None


class _Location(_Node):
    start: _Position
    end: _Position


class _Annotation(_Node):
    annotation_level: Text | None
    path: Text
    title: Text | None
    message: Text
    raw_details: Text | None
    location: _Location


class _AnnotatedJob(_Node):
    database_id: Integer
    annotations: _List[_Annotation] | None


class _StoppedJob(_AnnotatedJob):
    id: Text
    name: Text
    conclusion: Text
    started_at: Time | None
    completed_at: Time
    steps: _Count


class _Suite(_Node):
    database_id: Integer
    conclusion: Text | None
    all: _Count
    stopped: _List[_StoppedJob]


def parse_suite(json: object, suite_id: int) -> SuitePreview | None:
    try:
        suite = validate(_Suite, json)
    except InvalidResponse:
        return None
    jobs = suite.stopped.whole()
    if suite.database_id != suite_id or jobs is None or len({job.database_id for job in jobs}) < len(jobs):
        return None
    previews = [
        JobPreview(
            check_run_id=job.database_id,
            node_id=job.id,
            name=job.name,
            conclusion=job.conclusion.lower(),
            started_at=seconds(job.started_at) if job.steps.total_count else None,
            completed_at=completed_at,
            annotations=_annotations(job),
        )
        for job in jobs
        if (completed_at := seconds(job.completed_at))
    ]
    conclusion = suite.conclusion and suite.conclusion.lower()
    return SuitePreview(conclusion, suite.all.total_count > 0, previews) if len(previews) == len(jobs) else None


def parse_annotations(json: object, check_run_id: int) -> list[Annotation] | None:
    try:
        job = validate(_AnnotatedJob, json)
    except InvalidResponse:
        return None
    return _annotations(job) if job.database_id == check_run_id else None


def _annotations(job: _AnnotatedJob) -> list[Annotation] | None:
    notes = job.annotations.whole() if job.annotations else None
    return None if notes is None else list(map(_annotation, notes))


def _annotation(note: _Annotation) -> Annotation:
    """Spells an annotation as REST does, so that a row does not depend on how it came."""
    return Annotation(
        level=note.annotation_level and note.annotation_level.lower(),
        path=note.path,
        start_line=note.location.start.line,
        end_line=note.location.end.line,
        start_column=note.location.start.column,
        end_column=note.location.end.column,
        title=note.title or "",
        message=note.message,
        raw_details=note.raw_details or "",
    )
