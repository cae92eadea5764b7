"""Finds the run that `explain` is asked about, fetching it if it must, and prints why it stopped."""

import sys
from dataclasses import dataclass
from urllib.parse import urlsplit

from ci_history.cli import names
from ci_history.cli.console import complain
from ci_history.cli.names import RunRef
from ci_history.cli.options import Place
from ci_history.errors import CihistError, UsageError
from ci_history.queries import explanation as stored
from ci_history.queries.explanation import Explanation
from ci_history.render import explanation as wording
from ci_history.render.data import write_json
from ci_history.render.formats import ExplainFormat
from ci_history.render.terminal import write_terminal
from ci_history.store import repositories
from ci_history.store.database import open_database, transaction

MAX_REQUESTS = 100


@dataclass(frozen=True)
class _Known:
    explanation: Explanation | None = None
    lacks_evidence: bool = True
    only_repo: str | None = None


def print_explanation(place: Place, typed: str, typed_repo: str | None, output_format: ExplainFormat) -> None:
    ref = names.parse_run(typed)
    named = names.parse_repo(typed_repo, any_host=place.server_is_named) if typed_repo is not None else None
    known = _look_up(place, ref)
    story = known.explanation
    if not story or urlsplit(story.run.url).hostname != ref.host:
        names.check_host(ref.host, typed, any_host=place.server_is_named)

    outdated = not story or len(story.attempts) < ref.attempt or story.attempts[-1].conclusion is None
    if outdated or known.lacks_evidence:
        repo = story.run.repo if story else ref.repo or named or known.only_repo
        if repo is None:
            raise UsageError(f"run '{typed}' is not stored; give its URL, or its repository with --repo")
        try:
            _fetch(place, repo, story.run.run_id if story else ref.id, refresh=outdated)
        except CihistError as problem:
            if not _look_up(place, ref).explanation:
                problem.args = (f"{repo}: {problem}",)
                raise
            complain(f"{repo}: showing what is stored; {problem}")
        story = _look_up(place, ref).explanation
    assert story  # it was stored, or has just been

    if output_format is ExplainFormat.JSON:
        write_json(wording.explanation_json(story), sys.stdout)
    else:
        write_terminal(wording.outline(story), sys.stdout)


def _look_up(place: Place, ref: RunRef) -> _Known:
    if not place.path.exists():
        return _Known()
    with open_database(place.path) as db, transaction(db, write=False):
        # A bare id may be a stored job's.
        run_id = ref.id if ref.repo or stored.find_run(db, ref.id) else stored.run_of_job(db, ref.id)
        everything = repositories.everything(db)
        return _Known(
            stored.explain(db, run_id) if run_id else None,
            bool(run_id and stored.lacks_evidence(db, run_id)),
            everything[0].name if len(everything) == 1 else None,
        )


def _fetch(place: Place, repo: str, run_id: int, *, refresh: bool) -> None:
    from ci_history.cli.fetching import connected
    from ci_history.github.allowance import Limits
    from ci_history.sync.one_run import fetch_run

    with connected(place, Limits(MAX_REQUESTS)) as (db, client):
        fetch_run(db, client, repo, run_id, refresh=refresh)
