"""The options that several commands share, defined once."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from ci_history.cli import names
from ci_history.errors import UsageError
from ci_history.github.server import Server

Db = Annotated[
    Path | None,
    Option(envvar="CIHIST_DB", metavar="FILE", help="The database. By default it is in your data folder."),
]
ApiUrl = Annotated[
    str | None,
    Option(envvar="GITHUB_API_URL", metavar="URL", help="The server, if not github.com: https://HOST/api/v3."),
]
Repos = Annotated[
    list[str] | None,
    Option("--repo", metavar="OWNER/NAME", help="A repository, or its URL. Repeat for more. By default, all."),
]
Since = Annotated[
    str | None,
    Option(metavar="TIME", help="An age (7d, 24h, 2w) or an ISO time. By default, 30 days before the end."),
]
Until = Annotated[str | None, Option(metavar="TIME", help="The end, exclusive. By default, now.")]
Workflow = Annotated[str | None, Option(metavar="NAME", help="Only this workflow, by name or file name.")]
Branch = Annotated[str | None, Option(metavar="NAME", help="Only this branch; a fork's is OWNER:BRANCH.")]
Event = Annotated[str | None, Option(metavar="NAME", help="Only this event, such as push.")]
Ignore = Annotated[
    list[str] | None,
    Option(metavar="KIND[:WORKFLOW]", help="Mute a kind of finding, everywhere or in one workflow."),
]
ShowAll = Annotated[bool, Option("--all", help="Every finding and row, not only the top few.")]


@dataclass(frozen=True)
class Settings:
    """The database and the server that a command works on."""

    path: Path
    server: Server = Server()  # noqa: RUF009 (it is frozen)
    server_is_named: bool = False
    flags: str = ""  # what another command needs in order to get here too

    @classmethod
    def of(cls, db: Path | None, api_url: str | None = None) -> "Settings":
        import platformdirs

        try:
            path = db.expanduser() if db else platformdirs.user_data_path("cihist", appauthor=False) / "history.db"
        except RuntimeError:
            raise UsageError(f"--db '{db}' starts with a home folder that does not exist") from None
        if path.is_dir():
            raise UsageError(f"--db '{path}' is a folder; name a file, like {path / 'history.db'}")
        server = Server.parse(api_url) if api_url else Server()
        flags = f" --db {shlex.quote(str(db))}" if db and db != Path(os.environ.get("CIHIST_DB", "")) else ""
        flags += f" --api-url {server.api_url}" if api_url and api_url != os.environ.get("GITHUB_API_URL") else ""
        return cls(path, server, bool(api_url), flags)

    def repos(self, typed: list[str] | None) -> tuple[str, ...]:
        return _distinct([names.parse_repo(one, any_host=self.server_is_named) for one in _split(typed)])

    def owners(self, typed: list[str] | None) -> tuple[str, ...]:
        return _distinct([names.parse_owner(one, any_host=self.server_is_named) for one in _split(typed)])


def _split(typed: list[str] | None) -> list[str]:
    return [part for one in typed or () for part in [piece for piece in one.split(",") if piece.strip()] or [one]]


def _distinct(parsed: list[str]) -> tuple[str, ...]:
    return tuple({name.lower(): name for name in parsed}.values())
