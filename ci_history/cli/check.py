from typing import Annotated

from typer import Option

from ci_history.cli import options
from ci_history.cli.console import complain
from ci_history.cli.quantities import parse_duration, parse_rate
from ci_history.clock import Clock
from ci_history.render.text import visible


def check(
    repo: options.Repos = None,
    max_timeout_rate: Annotated[
        str | None, Option(metavar="PERCENT", help="The share of attempts that may time out: 2%.")
    ] = None,
    max_concurrency_rate: Annotated[
        str | None, Option(metavar="PERCENT", help="The share that concurrency may cancel: 30%.")
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        Option(metavar="KIND", help="A kind of finding that may not be active. Repeat for more."),
    ] = None,
    max_age: Annotated[str | None, Option(metavar="LENGTH", help="How long ago the last sync may be: 2h.")] = None,
    since: options.Since = None,
    until: options.Until = None,
    workflow: options.Workflow = None,
    branch: options.Branch = None,
    event: options.Event = None,
    ignore: options.Ignore = None,
    db: options.Db = None,
    api_url: options.ApiUrl = None,
) -> int:
    """For cron and CI: silent if all is well; exit 4 if not, and 3 if it cannot know yet."""
    from ci_history.analysis.alarms import Thresholds
    from ci_history.app.check import CheckRequest, run_check
    from ci_history.cli import filters

    def rate(option: str, typed: str | None) -> float | None:
        return None if typed is None else parse_rate(option, typed)

    settings = options.parse_settings(db, api_url)
    repos = options.parse_repos(settings, repo)
    thresholds = Thresholds(
        timeout_rate=rate("--max-timeout-rate", max_timeout_rate),
        concurrency_rate=rate("--max-concurrency-rate", max_concurrency_rate),
        age_seconds=None if max_age is None else parse_duration("--max-age", max_age),
        kinds=filters.parse_kinds("--fail-on", fail_on),
    )
    mutes = filters.parse_mutes(ignore)
    scope = filters.parse_scope(repos, since=since, until=until, workflow=workflow, branch=branch, event=event)

    result = run_check(settings, CheckRequest(scope, thresholds, mutes), Clock())
    for slip in result.slips:
        complain(slip.message)
    for name, checked in result.by_name.items():
        for alarm in checked.alarms:
            print(visible(f"{name}: {alarm}"))
        for doubt in checked.doubts:
            complain(f"{name}: cannot tell: {doubt}")
    return result.exit_code
