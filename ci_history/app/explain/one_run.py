"""Says why one run stopped, fetching it if it must."""

from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from ci_history.analysis.mutes import Mute
from ci_history.app.explain.context import RunContext, read_context
from ci_history.app.shared.default_repo import likely_repos
from ci_history.app.shared.feedback import SILENT, Feedback
from ci_history.app.shared.reading import snapshot
from ci_history.app.shared.references import RunRef, check_host
from ci_history.app.shared.settings import Settings
from ci_history.clock import Clock
from ci_history.errors import AlreadyReported, Busy, CihistError, UsageError
from ci_history.queries import explanation as stored
from ci_history.queries.explanation import Explanation
from ci_history.store import backlog
from ci_history.sync.reading_order import lacks_evidence


@dataclass(frozen=True)
class ExplainRequest:
    typed: str  # A message quotes the subject as it was typed.
    repo: str | None = None  # This is used where the subject names no repository itself.
    mutes: tuple[Mute, ...] = ()


@dataclass(frozen=True)
class ExplainedRun:
    explanation: Explanation
    context: RunContext


@dataclass(frozen=True)
class _Known:
    explanation: Explanation | None = None
    has_evidence_to_fetch: bool = True


def explain_run(
    settings: Settings, ref: RunRef, request: ExplainRequest, clock: Clock, feedback: Feedback = SILENT
) -> ExplainedRun:
    explanation = _explanation(settings, ref, request, clock, feedback)
    with snapshot(settings) as db:
        return ExplainedRun(explanation, read_context(db, [explanation], request.mutes, clock))


def tell_problem(repo: str, problem: CihistError, feedback: Feedback, *, has_any: bool) -> None:
    """Complains of a failed fetch, and raises if nothing is stored to show in its place."""
    if has_any:
        feedback.complain(f"{repo}: showing what is stored; {problem}")
        return
    if isinstance(problem, Busy):
        feedback.complain(f"{repo}: that is not stored yet, and {problem}. Try again when it has ended")
    else:
        feedback.complain(f"{repo}: {problem}")
    raise AlreadyReported(problem.exit_code)


def _explanation(
    settings: Settings, ref: RunRef, request: ExplainRequest, clock: Clock, feedback: Feedback
) -> Explanation:
    known = _look_up(settings, ref)
    explanation = known.explanation
    if not explanation or urlsplit(explanation.run.url).hostname != ref.host:
        check_host(ref.host, request.typed, any_host=settings.server_is_named)

    if explanation is None:
        named = ref.repo or request.repo
        likely = [named] if named else likely_repos(settings)
        if not likely:
            raise UsageError(f"run '{request.typed}' is not stored; give its URL, or its repository with --repo")
        for repo in likely[:-1]:  # A run's id is one repository's only, so the wrong one cannot answer for it.
            with suppress(AlreadyReported):
                return _fetch(settings, repo, ref, clock, SILENT, refresh=True)
        return _fetch(settings, likely[-1], ref, clock, feedback, refresh=True)
    is_outdated = len(explanation.attempts) < ref.attempt or explanation.attempts[-1].conclusion is None
    if is_outdated or known.has_evidence_to_fetch:
        run = explanation.run
        return _fetch(settings, run.repo, RunRef(run.run_id, run.repo), clock, feedback, refresh=is_outdated)
    return explanation


def _look_up(settings: Settings, ref: RunRef) -> _Known:
    if not settings.path.exists():
        return _Known()
    with snapshot(settings) as db:
        # A bare id may be a run's or a job's.
        is_job = ref.is_job or not (ref.repo or stored.find_run(db, ref.id))
        run_id = stored.run_of_job(db, ref.id) if is_job else ref.id
        if not run_id:
            return _Known()
        has_more = lacks_evidence(db, run_id) or bool(backlog.unfinished_successors(db, run_id))
        return _Known(stored.explain(db, run_id), has_more)


def _fetch(
    settings: Settings, repo: str, ref: RunRef, clock: Clock, feedback: Feedback, *, refresh: bool
) -> Explanation:
    from ci_history.app.shared.fetching import fetch_run

    fetched = fetch_run(settings, repo, ref, clock, refresh=refresh)
    explanation = _look_up(settings, fetched.ref).explanation
    if fetched.problem:
        tell_problem(repo, fetched.problem, feedback, has_any=explanation is not None)
    assert explanation  # A fetch with no problem has stored the run.
    return explanation
