from typing import Annotated

from typer import Option

from ci_history.analysis.kinds import Kind
from ci_history.cli import options
from ci_history.cli.console import complain, tell_a_terminal
from ci_history.cli.output import output_to
from ci_history.cli.quantities import parse_duration, parse_rate
from ci_history.clock import Clock
from ci_history.render.formats import CheckFormat

ANY = "any"


def check(
    repo: Annotated[
        list[str] | None, options.repo_option(f"{options.REPO_HELP} By default, all that are followed.")
    ] = None,
    org: options.Orgs = None,
    max_timeout_rate: Annotated[
        str | None, Option(metavar="PERCENT", help="Fail if more than this share timed out, as in 2%.")
    ] = None,
    max_concurrency_rate: Annotated[
        str | None, Option(metavar="PERCENT", help="Fail if concurrency cancelled more than this share, as in 30%.")
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        Option(
            metavar="KIND",
            help=f"Fail if this finding is present and not muted: {', '.join([ANY, *Kind])}. Repeat for more.",
        ),
    ] = None,
    max_age: Annotated[
        str | None, Option(metavar="LENGTH", help="Fail if the last sync is older than this, as in 2h.")
    ] = None,
    only_new: Annotated[bool, Option("--new", help="Tell each alarm once, and again only if it comes back.")] = False,
    since: options.Since = None,
    until: options.Until = None,
    workflow: options.Workflow = None,
    skip_workflow: options.SkipWorkflow = None,
    branch: options.Branch = None,
    event: options.Event = None,
    ignore: options.Ignore = None,
    config: options.Config = None,
    output_format: Annotated[CheckFormat, options.FORMAT] = CheckFormat.TABLE,
    output: options.Output = None,
    db: options.Db = None,
    api_url: options.ApiUrl = None,
) -> int:
    """Fail if a threshold is passed; for cron and CI.

    It prints nothing while all is well. It exits 4 for an alarm, and 3 if too little is fetched to tell.
    """
    from ci_history.analysis.alarms import MAX_CONCURRENCY_RATE, MAX_TIMEOUT_RATE, Thresholds
    from ci_history.app.check import CheckRequest, remember, run_check
    from ci_history.app.shared.default_repo import default_repo_if_nothing_stored
    from ci_history.app.shared.settings_file import load_settings_file
    from ci_history.cli import filters
    from ci_history.render.check import doubt_notices, muted_notice, write_check

    settings = options.parse_settings(db, api_url)
    scope = filters.parse_scope(settings, repo, since, until, workflow, branch, event, org, skip_workflow)
    rates = {MAX_TIMEOUT_RATE: max_timeout_rate, MAX_CONCURRENCY_RATE: max_concurrency_rate}
    kinds = options.split_commas(fail_on)
    named_kinds = [kind for kind in kinds if kind.strip().lower() != ANY]
    thresholds = Thresholds(
        rates={option: parse_rate(option, typed) for option, typed in rates.items() if typed is not None},
        age_seconds=None if max_age is None else parse_duration("--max-age", max_age),
        named_kinds=filters.parse_kinds("--fail-on", named_kinds, ANY),
        takes_any=named_kinds != kinds,
    )
    clock = Clock()
    mutes = filters.parse_mutes(ignore) + load_settings_file(config).mutes_at(clock.now())
    request = CheckRequest(default_repo_if_nothing_stored(settings, scope), thresholds, mutes, only_new)

    with output_to(output, settings) as out:
        result = run_check(settings, request, clock)
        written = write_check(result, output_format, out)
        out.flush()
    remember(settings, result, written)
    for notice in doubt_notices(result):
        complain(notice)
    for checked in result.by_repo.values():
        for muted in checked.muted:
            # A file that was only found in the clone must not turn an alarm off unnoticed.
            say = complain if muted.mute.file and config is None else tell_a_terminal
            say(muted_notice(muted))
    return result.exit_code
