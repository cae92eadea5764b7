"""What signs a request. A token lives in memory only, and is never part of a message."""

from collections.abc import Generator

import httpx

from ci_history.errors import CihistError

AuthFlow = Generator[httpx.Request, httpx.Response, None]
ABOUT_REPO = "cihist_repo"  # A request whose address names no repository can name one under this extension.


class Credentials(httpx.Auth):
    anonymous = False
    is_app = False
    remedy: str  # The user is told this when GitHub refuses them.
    settles_at = float("-inf")  # Until this monotonic time, the token sent last is so new that it may be refused.

    def installation_for(self, request: httpx.Request) -> int | None:
        """Gives the installation of an App whose quota pays for the request, if that is known yet."""
        return None

    def doubt_installation(self) -> bool:
        """Called after a 403 or a 404. Returns whether another installation may be the right one."""
        return False

    def renew(self) -> bool:
        """Called after a repeated 401. Returns whether there is a new token to try."""
        return False


class Token(Credentials):
    def __init__(self, token: str | None, source: str = "GH_TOKEN", *, variable: str = "GH_TOKEN") -> None:
        if token and not (token.isascii() and token.isprintable() and " " not in token):
            raise CihistError(f"{source} does not hold a token: it has spaces or other stray characters")
        self._token = token
        self.anonymous = not token
        if token:
            self.remedy = f"GitHub refused the token from {source}. It may have expired: make a new one"
        else:
            self.remedy = f"This server needs a token: set {variable}"

    def auth_flow(self, request: httpx.Request) -> AuthFlow:
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}"
        yield request
