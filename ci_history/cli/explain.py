from typing import Annotated

from typer import Argument, Option

from ci_history.app.shared.references import Ref, RunRef, quotable
from ci_history.cli import names, options
from ci_history.cli.console import STDERR, showing_log
from ci_history.cli.output import output_to
from ci_history.clock import Clock
from ci_history.errors import UsageError
from ci_history.render.formats import DocumentFormat


def explain(
    run: Annotated[
        str | None,
        Argument(metavar="WHAT", help="The URL of a run, job, commit or pull request; a run's id; a SHA; or '#12'."),
    ] = None,
    commit: Annotated[str | None, Option(metavar="SHA", help="All the runs of this commit.")] = None,
    pull_request: Annotated[str | None, Option("--pr", metavar="N", help="All the runs of this pull request.")] = None,
    branch: Annotated[
        str | None,
        Option(metavar="NAME", help="Its newest commit that had a run cut short. A fork's branch is OWNER:BRANCH."),
    ] = None,
    repo: Annotated[
        str | None,
        options.repo_option("Where to look, if you give no URL. By default this clone's, or the only one stored."),
    ] = None,
    output_format: Annotated[DocumentFormat, options.FORMAT] = DocumentFormat.TABLE,
    output: options.Output = None,
    config: options.Config = None,
    no_graphql: options.NoGraphQL = False,
    verbose: options.Verbose = False,
    db: options.Db = None,
    api_url: options.ApiUrl = None,
) -> None:
    """Why a run stopped, or the runs of a commit or pull request. It fetches what it needs."""
    from ci_history.app.explain.bare_numbers import settle
    from ci_history.app.explain.many_runs import explain_runs
    from ci_history.app.explain.one_run import ExplainRequest, explain_run
    from ci_history.app.shared.settings_file import load_settings_file
    from ci_history.render.explain.many_runs import write_explanations
    from ci_history.render.explain.one_run import write_explanation

    settings, clock = options.parse_settings(db, api_url, no_graphql=no_graphql), Clock()
    typed, ref = _parse_subject(run, commit, pull_request, branch)
    named_repo = None if repo is None else options.parse_repo(settings, repo)
    if run is not None:
        ref = settle(settings, ref, typed, named_repo, STDERR)
    request = ExplainRequest(typed, named_repo, load_settings_file(config).mutes_at(clock.now()))
    with output_to(output, settings) as out, showing_log(verbose):
        if isinstance(ref, RunRef):
            write_explanation(explain_run(settings, ref, request, clock, STDERR), output_format, out)
        else:
            write_explanations(explain_runs(settings, ref, request, clock, STDERR), output_format, out)


def _parse_subject(
    run: str | None, commit: str | None, pull_request: str | None, branch: str | None
) -> tuple[str, Ref]:
    """Gives the one thing to explain, both as typed and parsed."""
    choices = (
        (run, names.parse_reference),
        (commit, names.parse_commit),
        (pull_request, names.parse_pull_request),
        (branch, names.parse_branch),
    )
    given = [(typed, parse) for typed, parse in choices if typed is not None]
    if not given:
        # A shell drops a bare #12 as a comment.
        raise UsageError(
            "say what to explain: a URL, a run's id, --commit SHA, --pr 12 (or '#12', in quotes) or --branch NAME"
        )
    if len(given) > 1:
        listed = " and ".join(f"'{quotable(typed)}'" for typed, _ in given)
        raise UsageError(f"explain takes one thing at a time, and was given {listed}")
    typed, parse = given[0]
    return typed, parse(typed)
