from typing import Annotated

from typer import Option

from ci_history.cli import options
from ci_history.errors import UsageError


def forget(
    repo: Annotated[list[str] | None, Option(metavar="OWNER/NAME", help="A repository to stop following.")] = None,
    org: Annotated[list[str] | None, Option(metavar="NAME", help="An organisation or user to stop following.")] = None,
    delete: Annotated[
        bool, Option("--delete", help="Delete the stored history too. GitHub may no longer have it.")
    ] = False,
    db: options.Db = None,
    api_url: options.ApiUrl = None,
) -> None:
    """Stop following a repository. Its history stays unless you say --delete."""
    from ci_history.store import forgetting
    from ci_history.store.database import open_database
    from ci_history.store.lock import fetch_lock

    settings = options.Settings.of(db, api_url)
    repos, owners = settings.repos(repo), settings.owners(org)
    if not repos and not owners:
        raise UsageError("name what to forget, with --repo OWNER/NAME or --org NAME")
    with open_database(settings.path) as connection, fetch_lock(settings.path):
        forgotten = forgetting.forget(connection, repos, owners, delete=delete)
    for name in forgotten:
        print(f"{name} is no longer followed; its history is {'deleted' if delete else 'kept'}.")
