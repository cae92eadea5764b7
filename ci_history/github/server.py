"""Which GitHub to talk to."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from ci_history.errors import UsageError

_DEFAULT_PORTS = {"https": 443, "http": 80}


@dataclass(frozen=True)
class Server:
    api_url: str = "https://api.github.com"

    @classmethod
    def parse(cls, typed: str) -> "Server":
        text = typed.strip()
        if any(mark in text for mark in "@?#"):  # not quoted back: it may hold a token
            raise UsageError("--api-url takes a plain URL, with no user, password or query")
        try:
            url = urlsplit(text if "://" in text else f"https://{text}")
            usable = url.scheme in _DEFAULT_PORTS and url.hostname and url.port != 0
        except ValueError:
            usable = False
        if not usable or not text.isprintable() or " " in text:
            raise UsageError(f"--api-url '{typed}' is not a URL like https://github.example.com/api/v3")
        host = url.netloc.lower().removesuffix(f":{_DEFAULT_PORTS[url.scheme]}")
        if _is_cloud(host):
            return cls(f"https://api.{host.removeprefix('www.').removeprefix('api.')}")
        return cls(f"{url.scheme}://{host}{url.path.rstrip('/')}")

    @property
    def is_cloud(self) -> bool:
        """github.com or ghe.com, as opposed to an Enterprise Server."""
        return _is_cloud(urlsplit(self.api_url).netloc)

    @property
    def graphql_url(self) -> str:
        """An Enterprise Server has it beside /api/v3, not under it."""
        return f"{self.api_url.removesuffix('/v3')}/graphql"

    @property
    def web_host(self) -> str:
        host = urlsplit(self.api_url).netloc
        return host.removeprefix("api.") if self.is_cloud else host


def _is_cloud(host: str) -> bool:
    return host in ("github.com", "www.github.com", "api.github.com") or host.endswith(".ghe.com")
