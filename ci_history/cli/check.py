from typing import Annotated

from typer import Option

from ci_history.cli import options
from ci_history.cli.console import complain
from ci_history.cli.quantities import parse_duration, parse_rate
from ci_history.errors import Exit, UsageError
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
    from ci_history.cli import scope
    from ci_history.findings import alarms
    from ci_history.store.connection import transaction
    from ci_history.store.database import open_database

    def rate(option: str, typed: str | None) -> float | None:
        return None if typed is None else parse_rate(option, typed)

    settings = options.Settings.of(db, api_url)
    repos = settings.repos(repo)
    thresholds = alarms.Thresholds(
        timeout_rate=rate("--max-timeout-rate", max_timeout_rate),
        concurrency_rate=rate("--max-concurrency-rate", max_concurrency_rate),
        age_seconds=None if max_age is None else parse_duration("--max-age", max_age),
        kinds=frozenset(scope.parse_kind("--fail-on", kind) for one in fail_on or () for kind in one.split(",")),
        mutes=scope.parse_mutes(ignore),
    )
    if thresholds == alarms.Thresholds(mutes=thresholds.mutes):
        raise UsageError("give a threshold: --max-timeout-rate, --max-concurrency-rate, --fail-on or --max-age")

    with open_database(settings.path) as connection, transaction(connection, write=False):
        now = scope.current_time(connection)
        selection = scope.parse_selection(now, since, until, workflow, branch, event)
        selection = scope.with_repos(connection, selection, repos or scope.followed(connection))
        results = {name: alarms.check(connection, selection.only(name), thresholds, now) for name in selection.repos}
    for name, result in results.items():
        for alarm in result.alarms:
            print(visible(f"{name}: {alarm}"))
        for doubt in result.doubts:
            complain(f"{name}: cannot tell: {doubt}")
    if any(result.alarms for result in results.values()):
        return Exit.ALARM
    return Exit.UNFINISHED if any(result.doubts for result in results.values()) else Exit.DONE
