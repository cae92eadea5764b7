"""The options that several commands share, defined once."""

import os
import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ci_history.app.shared.settings import Settings
from ci_history.cli import names
from ci_history.errors import UsageError
from ci_history.github.server import Server
from ci_history.render.formats import StatusFormat

Db = Annotated[
    Path | None,
    Option(envvar="CIHIST_DB", metavar="FILE", help="The database. By default it is in your data folder."),
]
ApiUrl = Annotated[
    str | None,
    Option(envvar="GITHUB_API_URL", metavar="URL", help="The server, if not github.com: https://HOST/api/v3."),
]


def repo_option(what: str) -> Any:
    return Option("--repo", "-R", metavar="OWNER/NAME", help=what)


REPO_HELP = "A repository, its URL, or . for this clone's. Repeat for more."
Repos = Annotated[list[str] | None, repo_option(f"{REPO_HELP} By default, all that are stored.")]
ReposHereFirst = Annotated[list[str] | None, repo_option(f"{REPO_HELP} By default this clone's, or else all.")]
OneRepo = Annotated[list[str] | None, repo_option("The repository, or its URL. By default, this clone's.")]
Orgs = Annotated[
    list[str] | None,
    Option("--org", metavar="NAME", help="Every stored repository of this organisation or user. Repeat for more."),
]
Output = Annotated[
    str | None, Option("--output", metavar="FILE", help="Save to this file. It is replaced whole, or not at all.")
]
Config = Annotated[
    Path | None,
    Option(
        "--config",
        envvar="CIHIST_CONFIG",
        metavar="FILE",
        readable=False,
        help="The settings file, with mutes and prices. By default, this clone's .github/cihist.toml.",
    ),
]
FORMAT = Option("--format", case_sensitive=False, help="How to write it.")
TextOrJson = Annotated[StatusFormat, FORMAT]
Since = Annotated[
    str | None,
    Option(metavar="TIME", help="Start here: an age (7d, 24h, 2w) or a date (2026-03-04). By default, 30 days back."),
]
Until = Annotated[str | None, Option(metavar="TIME", help="Stop just before this age or date. By default, now.")]
Workflow = Annotated[
    list[str] | None, Option(metavar="NAME", help="Only this workflow, by name or file name. Repeat for more.")
]
SkipWorkflow = Annotated[
    list[str] | None, Option(metavar="NAME", help="Leave this workflow's runs out. Repeat for more.")
]
Branch = Annotated[
    list[str] | None, Option(metavar="NAME", help="Only this branch; a fork's is OWNER:BRANCH. Repeat for more.")
]
Event = Annotated[list[str] | None, Option(metavar="NAME", help="Only this event, such as push. Repeat for more.")]
Ignore = Annotated[
    list[str] | None,
    Option(
        metavar="KIND[:WORKFLOW]",
        help="Leave out a finding by its id, or a kind, as in hang or hang:CI. Repeat for more.",
    ),
]
ShowAll = Annotated[bool, Option("--all", help="Show every finding and row, not only the top few.")]
NoGraphQL = Annotated[bool, Option("--no-graphql", help="Fetch without GraphQL: the same data, for more requests.")]
Verbose = Annotated[bool, Option("--verbose", help="Show each request and retry on stderr.")]


def parse_settings(db: Path | None, api_url: str | None = None, *, no_graphql: bool = False) -> Settings:
    import platformdirs

    try:
        path = db.expanduser() if db else platformdirs.user_data_path("cihist", appauthor=False) / "history.db"
    except RuntimeError:
        raise UsageError(f"--db '{db}' starts with a home folder that does not exist") from None
    if path.is_dir():
        raise UsageError(f"--db '{path}' is a folder; name a file, like {path / 'history.db'}")
    server = Server.parse(api_url) if api_url else Server()
    # A suggested command need not repeat what the environment already says.
    flags = ""
    if db and db != Path(os.environ.get("CIHIST_DB", "")):
        flags += f" --db {shlex.quote(str(db))}"
    if api_url and api_url != os.environ.get("GITHUB_API_URL"):
        flags += f" --api-url {server.api_url}"
    return Settings(path, server, server_is_named=bool(api_url), flags=flags, use_graphql=not no_graphql)


def parse_repos(settings: Settings, typed: list[str] | None) -> tuple[str, ...]:
    return _distinct([parse_repo(settings, name) for name in split_commas(typed)])


def parse_repo(settings: Settings, typed: str) -> str:
    if typed.strip() not in (".", "./"):
        return names.parse_repo(typed, any_host=settings.server_is_named)
    from ci_history.app.shared.clone import NoClone
    from ci_history.app.shared.default_repo import repo_of_clone

    try:
        return repo_of_clone(settings)
    except NoClone as reason:
        raise UsageError(f"--repo '.' means this clone's repository, but {reason}. Use --repo OWNER/NAME") from None


def parse_owners(settings: Settings, typed: list[str] | None) -> tuple[str, ...]:
    return _distinct([names.parse_owner(name, any_host=settings.server_is_named) for name in split_commas(typed)])


def split_commas(typed: list[str] | None) -> list[str]:
    """Splits each value at its commas. A blank value is kept, so that it is refused and not ignored."""
    parts = []
    for value in typed or ():
        parts += [part for part in value.split(",") if part.strip()] or [value]
    return parts


def _distinct(parsed: list[str]) -> tuple[str, ...]:
    return tuple({name.lower(): name for name in parsed}.values())
