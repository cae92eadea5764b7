from typing import Annotated

from typer import Option

from ci_history.cli import options


def forget(
    repo: Annotated[
        list[str] | None, options.repo_option("A repository to stop following. By default, this clone's.")
    ] = None,
    org: Annotated[list[str] | None, Option(metavar="NAME", help="An organisation or user to stop following.")] = None,
    delete: Annotated[
        bool, Option("--delete", help="Delete the stored history too. GitHub may no longer have it.")
    ] = False,
    db: options.Db = None,
    api_url: options.ApiUrl = None,
) -> None:
    """Stop following a repository. Its history stays unless you say --delete."""
    from ci_history.app.forget import stop_following
    from ci_history.app.shared.default_repo import repo_here

    settings = options.parse_settings(db, api_url)
    repos, owners = options.parse_repos(settings, repo), options.parse_owners(settings, org)
    # History may have no other copy, so what is deleted has to be named.
    if not (repos or owners or delete) and (here := repo_here(settings)):
        repos = (here,)
    for name in stop_following(settings, repos, owners, delete=delete):
        print(f"{name} is no longer followed; its history is {'deleted' if delete else 'kept'}.")
