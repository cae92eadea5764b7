import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Annotated

from typer import Option

from ci_history.app.shared.settings import Depth
from ci_history.cli import options
from ci_history.cli.console import STDERR, showing_log
from ci_history.cli.quantities import parse_count, parse_duration, parse_moment, parse_rate
from ci_history.clock import Clock
from ci_history.errors import Exit, UsageError


def sync(
    repo: Annotated[
        list[str] | None,
        options.repo_option("A repository to fetch and follow, its URL, or . for this clone's. Repeat for more."),
    ] = None,
    org: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Follow every repository of this organisation or user, new ones too."),
    ] = None,
    since: Annotated[
        str | None, Option(metavar="TIME", help="How far back to fetch: 30d, or a date. A new repository gets 90d.")
    ] = None,
    depth: Annotated[
        Depth,
        Option(
            case_sensitive=False,
            help="How much to fetch: the list of runs, why they stopped, their jobs too, or all annotations too.",
        ),
    ] = Depth.JOBS,
    max_requests: Annotated[
        str | None, Option(metavar="N", help="Stop after this many requests. The next sync goes on from there.")
    ] = None,
    max_time: Annotated[
        str | None, Option(metavar="LENGTH", help="Stop after this long, as in 20m. The next sync goes on from there.")
    ] = None,
    reserve: Annotated[
        str, Option(metavar="PERCENT", help="Stop when only this much of the token's hourly quota is left.")
    ] = "10%",
    wait: Annotated[bool, Option("--wait", help="When the quota runs out, wait for more and go on.")] = False,
    every: Annotated[str | None, Option(metavar="LENGTH", help="Keep running, and sync this often: 15m.")] = None,
    metrics: Annotated[
        str | None, Option(metavar="FILE", help="After each sync, save the last 30 days here for Prometheus.")
    ] = None,
    config: options.Config = None,
    token_file: Annotated[
        str | None, Option(metavar="FILE", help="Read the token from this file, not from the environment.")
    ] = None,
    no_graphql: options.NoGraphQL = False,
    verbose: options.Verbose = False,
    db: options.Db = None,
    api_url: options.ApiUrl = None,
) -> int:
    """Fetch new runs from GitHub. With no --repo or --org, sync all that you synced before."""
    from ci_history.app.shared.fetching import SyncRequest
    from ci_history.app.sync import sync_every, sync_once
    from ci_history.github.budget import Limits

    settings = replace(options.parse_settings(db, api_url, no_graphql=no_graphql), token_file=token_file)
    clock = Clock()
    asked = SyncRequest(
        repos=options.parse_repos(settings, repo),
        owners=options.parse_owners(settings, org),
        since=None if since is None else parse_moment("--since", since),
        depth=depth,
    )
    limits = Limits(
        max_requests=None if max_requests is None else parse_count("--max-requests", max_requests),
        max_seconds=None if max_time is None else parse_duration("--max-time", max_time),
        reserve=parse_rate("--reserve", reserve),
        wait=wait,
    )
    if asked.since and not asked.since.is_age and asked.since.seconds > clock.now():
        raise UsageError(f"--since '{since}' is in the future")
    if limits.reserve == 1:
        raise UsageError(f"--reserve '{reserve}' keeps the whole quota back, so nothing could be fetched. Try 50%")
    after_round = None
    if metrics is not None:
        from ci_history.cli.metrics import MetricsFile

        after_round = MetricsFile(metrics, config, settings, clock).refresh
    with showing_log(verbose):
        if every is None:
            return sync_once(settings, asked, limits, clock, STDERR, after_round)
        interval_seconds = parse_duration("--every", every)
        with _until_stopped():
            return sync_every(settings, asked, limits, interval_seconds, clock, STDERR, after_round)
    return Exit.DONE


@contextmanager
def _until_stopped() -> Iterator[None]:
    """Ctrl-C and SIGTERM are how a service is meant to end, so either leaves the block quietly."""
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
