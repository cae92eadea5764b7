"""Finds the token. It lives in memory only, and is never part of a message."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from ci_history.errors import CihistError
from ci_history.github.server import Server

Ask = Callable[[str, str, str], Any]  # method, path and bearer token in; JSON out


class Credentials(Protocol):
    anonymous: bool
    is_app: bool
    remedy: str

    def token_for(self, path: str, now: int, ask: Ask) -> str | None: ...

    def renew(self) -> bool:
        """After a refusal: whether a second try, with a fresh token, is worth it."""


class Token:
    is_app = False

    def __init__(self, token: str | None, source: str = "GH_TOKEN") -> None:
        if token and not (token.isascii() and token.isprintable() and " " not in token):
            raise CihistError(f"{source} does not hold a token: it has spaces or other stray characters")
        self._token = token
        self.anonymous = not token
        self.remedy = (
            f"GitHub refused the token from {source}. It may have expired: make a new one"
            if token
            else "This server needs a token: set GH_TOKEN"
        )

    def token_for(self, path: str, now: int, ask: Ask) -> str | None:
        return self._token

    def renew(self) -> bool:
        return False


def find_credentials(server: Server) -> Credentials:
    if app_id := _variable("CIHIST_APP_ID"):
        try:
            from ci_history.github.app_tokens import AppTokens
        except ImportError:
            raise CihistError("a GitHub App needs cihist's 'app' extra: pip install '.[app]'") from None
        return AppTokens(app_id, _secret_file("CIHIST_APP_KEY_FILE"))
    for name in ("GH_TOKEN", "GITHUB_TOKEN"):
        if token := _variable(name):
            return Token(token, name)
    if _variable("CIHIST_TOKEN_FILE"):
        return Token(_secret_file("CIHIST_TOKEN_FILE"), "CIHIST_TOKEN_FILE")
    return Token(_ask_gh(server), "`gh auth token`")


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _secret_file(variable: str) -> str:
    # Neither the path nor the content is quoted back: people paste the secret itself into the variable.
    try:
        secret = Path(_variable(variable)).expanduser().read_text("utf-8-sig").strip()
    except OSError as problem:
        raise CihistError(f"{variable} must name a file that can be read ({problem.strerror})") from None
    except UnicodeError:
        raise CihistError(f"the file that {variable} names is not UTF-8 text") from None
    if not secret:
        raise CihistError(f"the file that {variable} names is empty")
    return secret


def _ask_gh(server: Server) -> str | None:
    command = ["gh", "auth", "token", "--hostname", server.web_host]
    try:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return (result.stdout.strip() or None) if result.returncode == 0 else None
