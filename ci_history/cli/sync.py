from typing import Annotated

from typer import Option

from ci_history.cli import options
from ci_history.cli.quantities import parse_count, parse_duration, parse_moment, parse_rate
from ci_history.clock import Clock
from ci_history.errors import UsageError
from ci_history.sync.depth import Depth


def sync(
    repo: Annotated[
        list[str] | None,
        Option(metavar="OWNER/NAME", help="A repository to fetch and follow. Repeat for more."),
    ] = None,
    org: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="An organisation or user: all its repositories, new ones too."),
    ] = None,
    since: Annotated[
        str | None, Option(metavar="TIME", help="How far back to go. By default, 90d for what is named.")
    ] = None,
    depth: Annotated[Depth, Option(case_sensitive=False, help="How much evidence to fetch.")] = Depth.JOBS,
    max_requests: Annotated[str | None, Option(metavar="N", help="Stop after this many charged requests.")] = None,
    reserve: Annotated[
        str,
        Option(metavar="PERCENT", help="The share of the hourly quota to leave to the token's other users."),
    ] = "10%",
    wait: Annotated[bool, Option("--wait", help="When the quota is spent, sleep until it resets.")] = False,
    every: Annotated[str | None, Option(metavar="LENGTH", help="Stay running, and sync this often: 15m.")] = None,
    db: options.Db = None,
    api_url: options.ApiUrl = None,
) -> int:
    """Fetch runs, jobs and annotations. With nothing named: all that is followed."""
    from ci_history.cli import service
    from ci_history.github.budget import Limits
    from ci_history.sync.targets import SyncRequest

    settings = options.Settings.of(db, api_url)
    request = SyncRequest(
        settings.repos(repo), settings.owners(org), None if since is None else parse_moment("--since", since), depth
    )
    budget = None if max_requests is None else parse_count("--max-requests", max_requests)
    limits = Limits(max_requests=budget, reserve=parse_rate("--reserve", reserve), wait=wait)
    if request.since and not request.since.is_age and request.since.seconds > Clock().now():
        raise UsageError(f"--since '{since}' is in the future")
    if limits.reserve == 1:
        raise UsageError(f"--reserve '{reserve}' would leave nothing to sync with")
    interval = None if every is None else parse_duration("--every", every)
    if request.is_for_everything and not settings.path.exists():
        raise UsageError(
            f"nothing is followed in {settings.path} yet; name something with --repo OWNER/NAME or --org NAME"
        )
    return (
        service.sync_once(settings, request, limits)
        if interval is None
        else service.sync_every(settings, request, limits, interval)
    )
