from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ci_history.app.shared.references import CommitRef, PullRequestRef, check_host, quotable
from ci_history.app.shared.settings import Settings
from ci_history.causes.vocabulary import TIMEOUTS, Cause
from ci_history.cli import names, options
from ci_history.cli.console import STDERR, complain, showing_log
from ci_history.cli.output import output_to
from ci_history.cli.quantities import parse_count
from ci_history.clock import Clock
from ci_history.errors import UsageError
from ci_history.render.formats import RowsFormat

if TYPE_CHECKING:
    from ci_history.app.runs import RunList
    from ci_history.app.shared.scope import Scope

TABLE_ROWS = 20
_CAUSES = {"timeout": TIMEOUTS} | {cause.value: frozenset({cause}) for cause in Cause}

Causes = Annotated[
    list[str] | None,
    Option("--cause", metavar="CAUSE", help=f"Only this cause: {', '.join(_CAUSES)}. Repeat for more."),
]
Commit = Annotated[str | None, Option(metavar="SHA", help="Only this commit, by its SHA or URL.")]
PullRequest = Annotated[str | None, Option("--pr", metavar="N", help="Only this pull request, by its number or URL.")]
Limit = Annotated[
    str | None,
    Option(metavar="N", help=f"Only the newest N. By default {TABLE_ROWS} in a table, and all in other formats."),
]


def runs(
    repo: options.ReposHereFirst = None,
    org: options.Orgs = None,
    since: options.Since = None,
    until: options.Until = None,
    workflow: options.Workflow = None,
    branch: options.Branch = None,
    event: options.Event = None,
    cause: Causes = None,
    commit: Commit = None,
    pull_request: PullRequest = None,
    limit: Limit = None,
    output_format: Annotated[RowsFormat, options.FORMAT] = RowsFormat.TABLE,
    output: options.Output = None,
    no_graphql: options.NoGraphQL = False,
    verbose: options.Verbose = False,
    db: options.Db = None,
    api_url: options.ApiUrl = None,
) -> None:
    """List the runs behind a count, newest first, with why each stopped and its link."""
    from ci_history.app.runs import RunsRequest, list_runs
    from ci_history.app.shared.default_repo import default_repo_first
    from ci_history.cli import filters
    from ci_history.render.runs import runs_notices, write_runs
    from ci_history.render.words.notices import as_text

    settings = options.parse_settings(db, api_url, no_graphql=no_graphql)
    scope = filters.parse_scope(settings, repo, since, until, workflow, branch, event, org)
    sha = number = None
    if commit is not None:
        commit_ref = names.parse_commit(commit)
        sha, scope = commit_ref.sha, _in_repo_of(commit_ref, commit, scope, settings)
    if pull_request is not None:
        pull_ref = names.parse_pull_request(pull_request)
        number, scope = pull_ref.number, _in_repo_of(pull_ref, pull_request, scope, settings)
    causes, most = _parse_causes(cause), _parse_limit(limit, output_format)
    request = RunsRequest(default_repo_first(settings, scope), causes, sha, number, most)
    with output_to(output, settings) as out, showing_log(verbose):

        def show(listed: "RunList") -> None:
            if output_format in (RowsFormat.CSV, RowsFormat.JSON):  # Rows have no place for what is missing.
                for notice in runs_notices(listed):
                    complain(as_text(notice))
            write_runs(listed, output_format, out)

        list_runs(settings, request, Clock(), STDERR, show)


def _in_repo_of(ref: CommitRef | PullRequestRef, typed: str, scope: "Scope", settings: Settings) -> "Scope":
    """Narrows the scope to a URL's repository, which the other options must not contradict."""
    if ref.repo is None:
        return scope
    check_host(ref.host, typed, any_host=settings.server_is_named)
    named = [*scope.repos, *scope.owners]
    if named and not {ref.repo.lower(), ref.repo.lower().partition("/")[0]} & {name.lower() for name in named}:
        raise UsageError(f"'{quotable(typed)}' is in {ref.repo}, not in {' or '.join(named)}. Leave one of them out")
    return replace(scope, repos=(ref.repo,), owners=())


def _parse_causes(typed: list[str] | None) -> frozenset[Cause]:
    causes: set[Cause] = set()
    for value in options.split_commas(typed):
        name = "_".join(value.lower().replace("-", " ").split())  # People type a space or a hyphen for the underscore.
        if name not in _CAUSES:
            raise UsageError(f"--cause '{value}' is not a cause. Choose from {', '.join(_CAUSES)}")
        causes |= _CAUSES[name]
    return frozenset(causes)


def _parse_limit(typed: str | None, output_format: RowsFormat) -> int | None:
    if typed is None:
        return TABLE_ROWS if output_format is RowsFormat.TABLE else None
    limit = parse_count("--limit", typed)
    if not limit:
        raise UsageError(f"--limit '{typed}' would list nothing; give 1 or more")
    return limit
