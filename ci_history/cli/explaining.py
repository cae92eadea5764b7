"""Finds the run that `explain` is asked about, fetching it if it must, and prints why it stopped."""

import sys
from dataclasses import dataclass
from urllib.parse import urlsplit

import typer

from ci_history.cli import names
from ci_history.cli.console import complain
from ci_history.cli.names import RunRef
from ci_history.cli.options import Settings
from ci_history.errors import CihistError, UsageError
from ci_history.queries import explanation as stored
from ci_history.queries.explanation import Explanation
from ci_history.render import explanation as wording
from ci_history.render.data import write_json
from ci_history.render.formats import ExplainFormat
from ci_history.render.terminal import write_terminal
from ci_history.store import repositories
from ci_history.store.connection import transaction
from ci_history.store.database import open_database
from ci_history.sync.reading_order import lacks_evidence

MAX_REQUESTS = 100


@dataclass(frozen=True)
class _Known:
    explanation: Explanation | None = None
    lacks_evidence: bool = True
    only_repo: str | None = None


def print_explanation(settings: Settings, typed: str, typed_repo: str | None, output_format: ExplainFormat) -> None:
    ref = names.parse_run(typed)
    named = names.parse_repo(typed_repo, any_host=settings.server_is_named) if typed_repo is not None else None
    known = _look_up(settings, ref)
    explanation = known.explanation
    if not explanation or urlsplit(explanation.run.url).hostname != ref.host:
        names.check_host(ref.host, typed, any_host=settings.server_is_named)

    outdated = not explanation or len(explanation.attempts) < ref.attempt or explanation.attempts[-1].conclusion is None
    if outdated or known.lacks_evidence:
        repo = explanation.run.repo if explanation else ref.repo or named or known.only_repo
        if repo is None:
            raise UsageError(f"run '{typed}' is not stored; give its URL, or its repository with --repo")
        ref = RunRef(explanation.run.run_id, repo) if explanation else ref
        ref, problem = _fetch(settings, repo, ref, refresh=outdated)
        explanation = _look_up(settings, ref).explanation
        if problem and not explanation:
            complain(f"{repo}: {problem}")
            raise typer.Exit(problem.exit_code)
        if problem:
            complain(f"{repo}: showing what is stored; {problem}")
    assert explanation  # it was stored, or has just been

    if output_format is ExplainFormat.JSON:
        write_json(wording.explanation_json(explanation), sys.stdout)
    else:
        write_terminal(wording.outline(explanation), sys.stdout)


def _look_up(settings: Settings, ref: RunRef) -> _Known:
    if not settings.path.exists():
        return _Known()
    with open_database(settings.path) as db, transaction(db, write=False):
        is_job = ref.is_job or not (ref.repo or stored.find_run(db, ref.id))  # a bare id may be either
        run_id = stored.run_of_job(db, ref.id) if is_job else ref.id
        everything = repositories.everything(db)
        return _Known(
            stored.explain(db, run_id) if run_id else None,
            bool(run_id and lacks_evidence(db, run_id)),
            everything[0].name if len(everything) == 1 else None,
        )


def _fetch(settings: Settings, repo: str, ref: RunRef, *, refresh: bool) -> tuple[RunRef, CihistError | None]:
    """Returns the run that a job's URL led to, and what stopped the fetch, if anything did."""
    from ci_history.cli.fetching import connected
    from ci_history.github.budget import Limits
    from ci_history.sync import one_run

    try:
        with connected(settings, Limits(MAX_REQUESTS)) as (db, client):
            session = one_run.open_repository(db, client, repo)
            if refresh:
                ref = RunRef(one_run.fetch_run(session, ref.id, is_job=ref.is_job), repo)
            one_run.fetch_evidence(session, ref.id)
    except CihistError as problem:
        return ref, problem
    return ref, None
