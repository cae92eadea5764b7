"""The database and the server that a use case works on."""

from dataclasses import dataclass, field
from pathlib import Path

from ci_history.github.server import Server
from ci_history.sync.depth import Depth as Depth  # This lets `--help` offer the depths without loading httpx.

SIMULATED_API_URL = "https://api.github.example"


@dataclass(frozen=True)
class Settings:
    path: Path
    server: Server = field(default_factory=Server)
    server_is_named: bool = False
    flags: str = ""  # A suggested command needs these options in order to reach the same database and server.
    use_graphql: bool = True
    token_file: str | None = field(default=None, repr=False)  # People paste the token itself here by mistake.
